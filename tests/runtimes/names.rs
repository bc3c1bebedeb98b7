//! Names that are stored in the recording, and the advice to use `--stacks`.

use std::collections::BTreeMap;
use std::time::Duration;

use rustix::process::Signal;

use crate::support::{AS_NOBODY, Scratch, WITH_CGROUP, compile, wait_until};

const RECORD: &str = "prec --stacks -e cpu-clock:u -F 1000";

fn with_jit() -> Scratch {
    Scratch::new().with_workload("jit")
}

fn with_program(function: &str) -> Scratch {
    let (scratch, name) = (Scratch::new(), format!("-DNAME={function}"));
    let built = compile("named.c", &["-O2", "-g", &name]);
    scratch.sh(&format!("mkdir bin image && cp '{}' image/app", built.display()));
    scratch
}

fn misses_names(stderr: &str) -> bool {
    stderr.contains("no symbols") || stderr.contains("lacks")
}

/// The share of a recording's samples that each function has. No name may be missed.
fn shares(scratch: &Scratch, path: &str) -> BTreeMap<String, f64> {
    let ended = scratch.run(&format!("prec report -i {path} --json --sort sym")).success();
    assert!(!misses_names(&ended.stderr), "{}", ended.stderr);
    let report: serde_json::Value = serde_json::from_str(&ended.stdout).unwrap();
    let rows = report["events"][0]["rows"].as_array().unwrap().iter();
    rows.map(|row| (row["sym"].as_str().unwrap().to_owned(), row["percent"].as_f64().unwrap()))
        .collect()
}

#[track_caller]
fn assert_mostly(scratch: &Scratch, path: &str, function: &str) {
    let shares = shares(scratch, path);
    assert!(shares.get(function).is_some_and(|&share| share > 50.0), "{path}: {shares:#?}");
}

#[test]
fn a_maps_names_outlive_its_container_and_every_conversion() {
    let scratch = with_jit();
    // The working directory stays in reach when /tmp is covered.
    scratch.sh(&format!(
        "{RECORD} unshare -mpf --mount-proc sh -c 'mount -t tmpfs none /tmp && exec ./jit map'"
    ));
    scratch.sh(
        "prec convert -z -o packed/ && prec convert -i packed -o - >pipe && prec archive -o kept",
    );
    for path in ["perf.data", "packed", "pipe", "kept"] {
        assert_mostly(&scratch, path, "generated loop");
    }
    let samples = |tool: &str| scratch.sh(&format!("{tool} script -F tid | grep -c ."));
    assert_eq!(samples("perf"), samples("prec"));
    assert!(scratch.sh("cat kept/symfs/tmp/perf-*.map").contains(" generated loop\n"));
}

#[test]
fn a_jitdumps_lines_outlive_it() {
    let scratch = with_jit();
    scratch.sh(&format!("{RECORD} ./jit dump && rm jit-*.dump"));
    let report = scratch.sh("prec report --no-children -g none --sort sym,srcline");
    for (function, line) in [("first", "source.js:11"), ("second", "source.js:22")] {
        assert!(report.lines().any(|it| it.contains(function) && it.contains(line)), "{report}");
    }
}

#[test]
fn names_are_in_every_piece_and_survive_a_kill() {
    let scratch = with_jit();
    let container = "unshare -mpf --kill-child --mount-proc sh -c \
        'mount -t tmpfs none /tmp && exec ./jit forever running'";
    let recorder = scratch.spawn(&format!("exec {RECORD} --switch-output=1s {container}"));
    let pieces = || scratch.sh("ls | grep '^perf.data.[0-9]' || true");
    wait_until("generated code", || scratch.path("running").exists());
    // The piece that is being written may be mostly of the program's start.
    let early = pieces().lines().count() + 1;
    wait_until("two more pieces", || pieces().lines().count() >= early + 2);
    drop(recorder);
    pieces().lines().skip(early).for_each(|piece| assert_mostly(&scratch, piece, "generated loop"));

    let recorder = scratch.spawn(&format!("exec {RECORD} -o killed {container}"));
    // Samples and their names are written apart, so the kill comes when the file has had both.
    let has_both = || {
        let ended = scratch.run("prec report -i killed --sort sym");
        ended.stdout.contains("generated loop") && !misses_names(&ended.stderr)
    };
    wait_until("a stored name", || scratch.run("grep -q PRECSITE killed").code == Some(0));
    wait_until("the kill", || {
        let mut is_killed = false;
        std::thread::sleep(Duration::from_millis(100));
        recorder.stalled(|| {
            is_killed = has_both();
            if is_killed {
                recorder.signal(Signal::KILL);
            }
        });
        is_killed
    });
    assert_eq!(recorder.wait().code, None);
    assert!(shares(&scratch, "killed").contains_key("generated loop"));
}

#[test]
fn the_symbols_of_a_binary_that_is_gone_are_stored_for_prec_and_perf() {
    let in_container = "unshare -mpf --mount-proc sh -c 'mount --bind image bin && exec bin/app'";
    for command in [in_container, "sh -c 'cp image/app bin && bin/app && rm bin/app'"] {
        let scratch = with_program("inside");
        scratch.sh(&format!("{RECORD} {command} && rm -r image && prec archive -o kept"));
        assert_mostly(&scratch, "perf.data", "inside");
        let by_perf = scratch.sh("perf script -i kept --symfs kept/symfs -F ip,sym");
        assert!(by_perf.contains(" inside\n") && by_perf.contains(" main\n"), "{by_perf}");
    }
}

#[test]
fn nothing_is_stored_for_a_binary_that_stays_or_without_the_flag() {
    let scratch = with_program("hot");
    scratch.sh(&format!("{RECORD} image/app && ! grep -q PRECSITE perf.data"));
    let environment = |prefix: &str| scratch.sh(&format!("{prefix} env | grep -v '^_=' | sort"));
    assert_eq!(environment("prec -q --call-graph unwind"), environment(""));
}

#[test]
fn poor_stacks_get_one_line_with_a_better_command() {
    let scratch = with_jit();
    let hidden = "unshare -m sh -c 'mount -t tmpfs none /tmp && exec ./jit map'";
    let advice = |line: &str| {
        let stderr = scratch.run(line).success().stderr;
        Vec::from_iter(stderr.lines().filter(|it| it.contains("--stacks")).map(str::to_owned))
    };
    let expected = format!(
        "prec: most stacks have generated code with no names; for better ones, run: \
         prec --stacks -e cpu-clock:u -F 10000 {hidden}"
    );
    for mode in ["-g", "--call-graph unwind"] {
        assert_eq!(advice(&format!("prec -e cpu-clock:u {mode} -F 10000 {hidden}")), [&*expected]);
    }
    let scratch_with_good = Scratch::new().with_workload("spin");
    let stderr = scratch_with_good.run("prec -e cpu-clock:u -g ./spin 1 0.2").success().stderr;
    assert!(!stderr.contains("--stacks"), "{stderr}");
}

#[test]
fn modes_that_cannot_have_whole_stacks_are_refused() {
    let scratch = Scratch::new();
    scratch.run("prec --stacks --call-graph fp true").exits(2).says("--stacks unwinds");
    scratch.run("prec --stacks --overwrite true").exits(2).says("--overwrite drains no ring");
}

#[test]
fn a_cgroups_generated_code_is_named_in_a_recording_of_the_system() {
    let scratch = with_jit();
    let inside =
        "echo $$ >$cgroup/cgroup.procs; mount -t tmpfs none /tmp; exec ./jit forever running";
    scratch.sh(&format!(
        "{WITH_CGROUP} unshare -m sh -c '{inside}' & until [ -e running ]; do sleep 0.01; done
        {RECORD} -a -G $name sleep 0.3; status=$?; kill $!; wait; exit $status"
    ));
    assert_mostly(&scratch, "perf.data", "generated loop");
}

#[test]
fn a_map_is_opened_with_the_rights_of_its_process() {
    for (mode, is_stored) in [("644", true), ("600", false)] {
        let scratch = with_jit();
        let job = format!(
            "unshare -m sh -c 'mount -t tmpfs none /tmp; exec {AS_NOBODY} ./jit forever running'"
        );
        let jit = scratch.spawn(&format!("chmod 777 . && exec {job}"));
        wait_until("its map", || scratch.path("running").exists());
        let (pid, map) = (jit.pid(), format!("/proc/{0}/root/tmp/perf-{0}.map", jit.pid()));
        scratch
            .sh(&format!("chown root {map} && chmod {mode} {map} && {RECORD} -p {pid} sleep 0.3"));
        assert_eq!(scratch.run("grep -q 'generated loop' perf.data").code == Some(0), is_stored);
    }
}
