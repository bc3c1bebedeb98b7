//! Exit statuses, signals and refusals.

use rustix::process::Signal;

use crate::harness::*;
use crate::support::{Scratch, wait_until};

#[test]
fn the_commands_status_is_kept() {
    let scratch = Scratch::new();
    for (flags, script, code) in [
        ("", "exit 0", 0),
        ("", "exit 42", 42),
        ("-a", "exit 7", 7),
        ("", "kill -9 $$", 137),
        ("", "kill -INT $$", 130),
    ] {
        // A job in the background starts with SIGINT ignored.
        scratch.run(&format!("env --default-signal prec {flags} sh -c '{script}'")).exits(code);
        assert_eq!(info(&scratch, "perf.data")["complete"], true);
    }
    scratch.run("env --ignore-signal=CHLD prec sh -c 'exit 5'").exits(5);
}

#[test]
fn a_stop_signal_completes_the_recording_and_ends_the_command() {
    for signal in [Signal::INT, Signal::TERM, Signal::HUP] {
        for whole_group in [false, true] {
            let scratch = Scratch::new();
            let recorder = start_recorder(&scratch, "sh -c 'echo $$; exec sleep 1000'");
            wait_until("the command", || recorder.stdout_so_far().ends_with('\n'));
            if whole_group {
                recorder.signal_group(signal)
            } else {
                recorder.signal(signal)
            }
            let pid = recorder.wait().success().stdout;
            assert_eq!(info(&scratch, "perf.data")["complete"], true);
            scratch.run(&format!("kill -0 {pid}")).exits(1);
        }
    }
}

#[test]
fn a_command_that_ignores_sigterm_cannot_hold_prec_up() {
    Scratch::new()
        .run("env --ignore-signal=TERM prec --duration 0.1 sleep 1000")
        .success()
        .says("was killed");
}

#[test]
fn nohup_keeps_its_meaning() {
    let scratch = Scratch::new();
    let recorder = wait_until_recording(
        scratch.spawn("exec nohup prec -v sh -c 'until test -e done; do sleep 0.05; done; exit 3'"),
    );
    recorder.signal_group(Signal::HUP);
    scratch.sh("touch done");
    recorder.wait().exits(3);
}

#[test]
fn the_command_starts_with_the_signals_and_descriptors_that_prec_got() {
    let scratch = Scratch::new();
    let show = "sh -c 'grep -E ^Sig[BI] /proc/self/status; ls /proc/self/fd'";
    let with = |prefix: &str| {
        scratch.sh(&format!("env --block-signal=USR1 --ignore-signal=QUIT {prefix} {show}"))
    };
    assert_eq!(with("prec --switch-output"), with(""));
}

#[test]
fn a_refusal_names_its_cause_and_leaves_earlier_recordings_in_place() {
    let scratch = Scratch::new().with_workload("crew");
    let crew = Held::start(&scratch, "./crew 1 0 0");
    scratch.sh("prec true; prec true; touch plain; printf '#!/no/such/shell\\n' > orphan; chmod +x orphan; mkdir empty");
    let state = || scratch.sh("find . -mindepth 1 -printf '%p %i %s\\n' | sort");
    let before = state();
    // Above the kernel's PID_MAX_LIMIT.
    let dead = 4_200_000;
    for (arguments, code, cause) in [
        ("no-such-program".to_owned(), 127, "no-such-program".to_owned()),
        ("-M ./orphan".into(), 127, "./orphan".into()),
        ("-o new/ ./orphan".into(), 127, "./orphan".into()),
        ("-o empty/ ./orphan".into(), 127, "./orphan".into()),
        ("-o plain ./orphan".into(), 127, "./orphan".into()),
        ("./plain".into(), 126, "Permission denied".into()),
        ("./empty".into(), 126, "Permission denied".into()),
        (format!("-p {},{dead}", crew.pid), 1, format!("process {dead} does not exist")),
        (format!("-t {dead} touch ran"), 1, format!("thread {dead} does not exist")),
        (format!("-p {}", crew.tids[0]), 1, format!("is a thread of process {}", crew.pid)),
        ("-C 0,9999 touch ran".into(), 1, "CPU 9999".into()),
        ("-e cpu-clok true".into(), 2, "cpu-clok".into()),
        ("-a --per-thread true".into(), 2, "--per-thread".into()),
        ("--per-thread --inherit true".into(), 2, "--inherit".into()),
        ("-C , true".into(), 2, "empty".into()),
        ("-o - -M true".into(), 2, "pipe".into()),
        ("-G x true".into(), 2, "system-wide".into()),
        ("-a -G no/such/cgroup true".into(), 1, "cgroup".into()),
        ("-u no-such-user true".into(), 2, "no-such-user".into()),
        ("-D -1 true".into(), 2, "could never start".into()),
        ("--control fifo:plain true".into(), 1, "not a FIFO".into()),
        ("--control fd:0,3 true 3>&-".into(), 1, "descriptor 3".into()),
        ("--switch-max-files 2 true".into(), 2, "has none".into()),
        ("--switch-output -o - true".into(), 2, "pieces".into()),
        ("--call-graph lbr -b true".into(), 2, "last-branch".into()),
        ("--call-graph fp,65000 -e cpu-clock true".into(), 1, "perf_event_max_stack".into()),
    ] {
        scratch.run(&format!("prec {arguments}")).exits(code).says(&cause).says("fix:");
        assert_eq!(state(), before, "after `{arguments}`");
    }
}

#[test]
fn bad_flags_are_usage_errors() {
    let scratch = Scratch::new();
    for arguments in [
        "",
        "--no-such-flag true",
        "-F 0 true",
        "-F fast true",
        "-F 1 -c 1 true",
        "-c 0 true",
        "-p x",
        "-p 0",
        "-p ''",
        "-p=-1",
        "-a -p 1 true",
        "-C 3-1 true",
        "-m 0 true",
        "-z=23 true",
        "--call-graph up true",
        "--call-graph dwarf,70000 true",
        "--duration 0",
        "--duration nan",
        "--duration 1e30",
        "-Inope true",
        "-j nope true",
        "-k nope true",
        "-o '' true",
        "--max-size 5 true",
        "--switch-output=5 true",
        "--threads=nope true",
        "--all-user --all-kernel true",
        "-q -v true",
    ] {
        assert!(!scratch.run(&format!("prec {arguments}")).exits(2).stderr.is_empty());
    }
    assert!(listing(&scratch, ".").is_empty());
}
