//! Files that are no longer what was recorded.

use crate::*;

#[test]
fn a_rebuilt_binary_is_not_used_and_is_named_once() {
    for id in ["", "-Wl,--build-id=none"] {
        let scratch = Scratch::new();
        scratch.sh(&format!("{} {id} && {RECORD} sh -c './app; ./app'", named("before", "app")));
        scratch.sh(&format!("{} {id} && mv new app", named("after", "new")));
        let warning =
            format!("{} is not the file that was recorded", scratch.path("app").display());
        Report::of(&scratch, "dso,sym", "").lacks("before").lacks("after").says_once(&warning);
    }
}

#[test]
fn a_binary_that_is_replaced_while_recording_is_told_from_its_successor() {
    let scratch = Scratch::new();
    scratch.sh(&format!("{} && {}", named("before", "app"), named("after", "new")));
    scratch.sh(&format!("{RECORD} sh -c './app; mv new app; cp app second; ./second'"));
    Report::of(&scratch, "dso,sym", "").has("second after").lacks("app after");
}

#[test]
fn a_binary_with_no_build_id_that_is_overwritten_in_place_is_not_used() {
    let scratch = Scratch::new();
    let [before, after] = [("before", "old"), ("after", "new")]
        .map(|(name, file)| format!("{} -Wl,--build-id=none", named(name, file)));
    scratch.sh(&format!("{before} && {after}"));
    // With no `-k`, the time of a mapping is known only as well as that of the recording's end.
    let later = "sleep 1";
    for (recording, change) in [
        (format!("{RECORD} -k mono sh -c './app; cp new app; ./app'"), "true"),
        (format!("{RECORD} sh -c './app; {later}; cp -p new app; ./app'"), "true"),
        (format!("{RECORD} -M ./app"), "cat new > app"),
        (format!("{PERF_RECORD} -N --no-bpf-event ./app"), "cp -p new app"),
    ] {
        scratch.sh(&format!("cp old app && {recording} && {change}"));
        Report::of(&scratch, "dso,sym", "")
            .lacks("before")
            .lacks("after")
            .says_once("app is not the file that was recorded: it has changed since it was mapped");
    }
    Report::of(&scratch, "dso,sym", "--symfs /").has("app after");
}

#[test]
fn a_binary_with_no_build_id_that_is_written_just_before_it_runs_is_used() {
    let scratch = Scratch::new();
    scratch.sh(&format!("{} -Wl,--build-id=none", named("hot", "new")));
    for flags in ["", "-k mono", "-M"] {
        scratch.sh(&format!("{RECORD} {flags} sh -c 'cp new app; ./app'"));
        Report::of(&scratch, "dso,sym", "").has("app hot");
    }
}

#[test]
fn a_binary_whose_build_id_was_not_recorded_is_used_after_it_gets_another_link() {
    let scratch = Scratch::new();
    let build = named("hot", "app");
    scratch
        .sh(&format!("{build} && {PERF_RECORD} -B -N --no-bpf-event ./app; sleep 1; ln app link"));
    Report::of(&scratch, "dso,sym", "").has("app hot");
}

#[test]
fn a_file_that_takes_over_an_inode_number_is_told_apart_in_a_copy_of_the_recording() {
    let scratch = Scratch::new();
    let [before, after] = [("before", "old"), ("after", "new")]
        .map(|(name, file)| format!("{} -Wl,--build-id=none", named(name, file)));
    scratch.sh(&format!("{before} && {after} && cp old app && {RECORD} -o original ./app"));
    // Which number a new file gets is not ours to choose, so the recording gets the number.
    scratch.sh("mv app gone; cp new app");
    let [old, new] = ["gone", "app"].map(|name| {
        std::os::unix::fs::MetadataExt::ino(&scratch.path(name).metadata().unwrap()).to_le_bytes()
    });
    let mut bytes = std::fs::read(scratch.path("original")).unwrap();
    let path = scratch.path("app").into_os_string().into_encoded_bytes();
    // In a mapping's record: the inode, its generation, two words of flags, and the path.
    let is_mapping = |record: &[u8]| record[..8] == old && record[24..] == path;
    let at = bytes.windows(24 + path.len()).position(is_mapping).unwrap();
    bytes[at..at + 8].copy_from_slice(&new);
    std::fs::write(scratch.path("perf.data"), bytes).unwrap();
    // ext4, XFS and btrfs tell a file's generation. Overlays do not.
    if scratch.run("lsattr -v app").code == Some(0) {
        Report::of(&scratch, "dso,sym", "").lacks("after").says_once("it has another inode");
    } else {
        Report::of(&scratch, "dso,sym", "").has("app after");
    }
}

#[test]
fn a_deleted_or_replaced_binary_is_read_through_its_process() {
    let none = "-Wl,--build-id=none";
    for (id, change) in
        [("", "rm app"), ("", "mv new app"), (none, "mv new app"), (none, "mv app b")]
    {
        let scratch = Scratch::new();
        scratch.sh(&format!("{} {id} && {} {id}", named("before", "app"), named("after", "new")));
        let _alive = record_and_keep_alive(&scratch, "./app done");
        scratch.sh(change);
        Report::of(&scratch, "sym,srcline", "")
            .has(&format!("before {}", hot_line()))
            .lacks("after");
    }
}

#[test]
fn a_missing_binary_or_a_fifo_in_its_place_is_reported() {
    let scratch = Scratch::new();
    scratch.sh(&format!("{} && {RECORD} ./app && rm app", named("hot", "app")));
    Report::of(&scratch, "dso", "").has("app");
    Report::of(&scratch, "sym", "").lacks("hot").says_once("app: not found");
    scratch.sh("mkfifo app");
    Report::of(&scratch, "sym", "").lacks("hot").says_once("not a regular file");
}

#[test]
fn an_export_in_the_same_run_names_files_that_are_gone_but_not_one_that_was_overwritten() {
    let container = "unshare -mpf --kill-child sh -c \
        'mount -t tmpfs none bin && cp app bin && exec bin/app done'";
    for id in ["", "-Wl,--build-id=none"] {
        let scratch = Scratch::new();
        scratch.sh(&format!(
            "mkdir bin; {} {id} && {} {id}",
            named("before", "old"),
            named("after", "new")
        ));
        for (start, change, is_named) in [
            ("./app done", "rm app", true),
            ("./app done", "cp new next; mv next app", true),
            ("exec 3< app; rm app; /proc/self/fd/3 done", "", true),
            (container, "", true),
            ("./app done", "cp -p new app", false),
        ] {
            let script = format!(
                "{start} &
                until [ -e done ] && ls -l /proc/$PPID/fd | grep -q /app; do sleep 0.02; done
                kill -9 $!; wait; rm done; {change}"
            );
            std::fs::write(scratch.path("script"), script).unwrap();
            let ended = scratch
                .run(&format!(
                    "cp old app; {RECORD} --export out.folded sh script && cat out.folded"
                ))
                .success();
            let found = ["before;mix ", "after;mix "].map(|name| ended.stdout.contains(name));
            assert_eq!(found, [is_named, false], "{id} {start} {change}: {ended:?}");
        }
    }
}
