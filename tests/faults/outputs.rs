//! Several commands want one output, or an output's path holds a recording.

use rustix::process::Signal;

use crate::harness::*;
use crate::puppet::*;
use crate::support::{AS_NOBODY, Scratch, wait_until};

/// Every way to write something other than a recording. `{}` stands for the path.
const OTHER_WRITERS: [&str; 5] = [
    "stat -e task-clock -o {} true",
    "stat -e task-clock --append -o {} true",
    "export -i input --format folded -o {}",
    "bolt -i input -b puppet -o {}",
    "optimize puppet -i input -o {}",
];
const RECORDING_WRITERS: [&str; 4] =
    ["-o {} true", "-o ./{}/ true", "convert -i input -o {}", "archive -i input -o {}"];

/// Holds a puppet, and a recording of it called `input`.
fn with_input() -> Scratch {
    let scratch = with_puppet();
    scratch.sh(&format!("prec {FAULTS} -o input ./puppet touch 2000"));
    scratch
}

fn names_and_inodes(scratch: &Scratch) -> String {
    scratch.sh("find . -path ./.cache -prune -o -printf '%p %i\\n' | sort")
}

#[track_caller]
fn assert_refused(scratch: &Scratch, writer: &str, path: &str, cause: &str) {
    let ended = scratch.run(&format!("prec {}", writer.replace("{}", path)));
    let ended = ended.says(cause).says("fix:");
    assert!(matches!(ended.code, Some(1 | 2)), "{ended:?}");
}

#[test]
fn a_live_recording_belongs_to_its_recorder() {
    let scratch = with_input();
    for flags in ["-o out", "-o out/", "-o out --switch-output"] {
        let puppet = start_puppet(&scratch, "wait touch 500 wait");
        let recorder = start_recorder(&scratch, &format!("{FAULTS} {flags} -p {}", puppet.pid()));
        let before = names_and_inodes(&scratch);
        for writer in RECORDING_WRITERS.iter().chain(&OTHER_WRITERS) {
            // A directory is refused as such, whoever writes it.
            let is_directory = flags.ends_with('/') && OTHER_WRITERS.contains(writer);
            let cause = if is_directory { "out" } else { "another prec is writing" };
            let ended = scratch.run(&format!("prec {}", writer.replace("{}", "out"))).says(cause);
            assert!(matches!(ended.code, Some(1 | 2)), "{ended:?}");
        }
        assert_eq!(names_and_inodes(&scratch), before);
        advance(&puppet);
        recorder.signal(Signal::INT);
        recorder.wait().success();
        assert_eq!(touches(&samples(&scratch, "-i out*"))["puppet"], 500);
        scratch.sh("prec -o out true && rm -r out*");
    }
}

#[test]
fn a_live_recording_is_safe_under_any_name_until_its_recorder_dies() {
    let scratch = with_input();
    let puppet = start_puppet(&scratch, "wait");
    let recorder = start_recorder(&scratch, &format!("{FAULTS} -o out -p {}", puppet.pid()));
    scratch.sh("mv out input.old");
    for path in ["input", "input.old"] {
        assert_refused(&scratch, "-o {} true", path, "still being written");
    }
    recorder.signal(Signal::KILL);
    recorder.wait();
    scratch.sh("prec -o input true && prec -o out true");
}

#[test]
fn other_outputs_belong_to_their_writers_too() {
    let scratch = with_input();
    let waits = "sh -c 'echo; exec sleep 1000'";
    for holder in ["stat -e task-clock -o out.folded", "-e cpu-clock --export out.folded"] {
        let holder = scratch.spawn(&format!("exec prec {holder} {waits}"));
        wait_until("the command", || !holder.stdout_so_far().is_empty());
        for writer in RECORDING_WRITERS.iter().chain(&OTHER_WRITERS) {
            assert_refused(&scratch, writer, "out.folded", "another prec is writing");
        }
    }
    let appends = "prec stat -x, -e task-clock --append -o log";
    assert_eq!(scratch.sh(&format!("{appends} {appends} true; grep -c task-clock log")), "2\n");
}

#[test]
fn a_recording_stays_its_recorders_until_it_is_exported() {
    let scratch = with_puppet();
    // The command is ended after the recording is complete, and before the export.
    scratch.sh(r#"cat > command <<'END'
        trap 'prec -o out true 2> said; exit' TERM
        ./puppet touch 500; kill -TERM $PPID
        while true; do sleep 0.01; done
END"#);
    scratch.run(&format!("prec {FAULTS} -o out --export out.folded sh command"));
    assert!(scratch.sh("cat said").contains("another prec is writing out"));
    assert!(scratch.sh("cat out.folded").contains("touch_pages 500\n"));
}

#[test]
fn only_a_recording_replaces_a_recording() {
    let scratch = with_input();
    scratch.sh("cp input file; gzip -k file; prec convert -i input -o directory/");
    let state = || scratch.sh("cksum file* directory/*");
    let before = state();
    for path in ["file", "file.gz", "directory/perf.header", "directory/data.0"] {
        for writer in OTHER_WRITERS {
            assert_refused(&scratch, writer, path, "a recording");
        }
    }
    for writer in ["-o {} true", "convert -i input -o {}"] {
        assert_refused(&scratch, writer, "directory/data.9", "part of a recording");
    }
    scratch.sh("ln -s file link");
    assert_refused(&scratch, OTHER_WRITERS[0], "link", "a recording");
    assert_refused(&scratch, "service run --store {}", "directory", "not a store");
    assert_eq!(state(), before);

    // This recording appears only after the export's path has been checked.
    assert_refused(&scratch, "--export {} cp input late.svg", "late.svg", "a recording");
    scratch.sh("cmp input late.svg");
}

#[test]
fn a_replaced_file_keeps_its_permissions() {
    let scratch = with_input().open_to_all();
    for writer in &OTHER_WRITERS[..4] {
        let line = format!("./prec {}", writer.replace("{}", "out"));
        for mode in ["600", "664"] {
            scratch.sh(&format!("rm -f out; touch out; chown 0:12 out; chmod {mode} out; {line}"));
            assert_eq!(
                scratch.sh("test -s out && stat -c '%a %u:%g' out"),
                format!("{mode} 0:12\n")
            );
        }
    }
    // Another user cannot keep the owner, so the new file is open to no more users than usual.
    scratch.sh(&format!(
        "chmod 644 input; chmod 660 out; umask 022; {AS_NOBODY} ./prec export -i input --format folded -o out"
    ));
    assert_eq!(scratch.sh("stat -c %a out"), "640\n");
}
