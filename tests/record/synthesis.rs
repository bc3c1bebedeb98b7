//! What is described of the things that were there before the recording, and when.

use crate::harness::*;
use crate::support::Scratch;

#[test]
fn synth_chooses_what_is_described() {
    let scratch = Scratch::new().with_workload("crew");
    let crew = Held::start(&scratch, "./crew 1 0 0.1");
    for (kinds, expected) in [
        ("all", [true, true, true]),
        ("no", [false, false, false]),
        ("task", [true, false, false]),
        ("mmap", [true, true, false]),
        ("cgroup,task", [true, false, true]),
    ] {
        let flags = format!("-e cpu-clock --all-cgroups --synth={kinds} -p {}", crew.pid);
        let dump = scratch.sh(&format!("prec {flags} true && perf report -D"));
        let found = ["RECORD_COMM: crew", "/crew\n", "RECORD_CGROUP"].map(|it| dump.contains(it));
        assert_eq!(found, expected, "{kinds}");
        assert!(dump.contains("[kernel.kallsyms]"));
    }
    scratch.run("prec --synth=tasks true").exits(2).says("choose from task, mmap");
    scratch.run("prec -a --synth=no --call-graph unwind true").exits(2).says("mappings");
}

#[test]
fn tail_synthesize_describes_the_processes_that_are_left_at_the_end() {
    let scratch = Scratch::new().with_workload("crew");
    // The shell's loop is sampled for more than one flush before it is described.
    let script = "sh -c 'echo $$; while :; do :; done'";
    let (stays, leaves) = (Held::start(&scratch, script), Held::start(&scratch, "./crew 1 0 0.01"));
    let flags = format!("{TIMER} --tail-synthesize -p {},{}", stays.pid, leaves.pid);
    let recorder = start_recorder(&scratch, &flags);
    leaves.run_to_end();
    crate::support::wait_until("samples", || {
        scratch.path("perf.data").metadata().unwrap().len() > 20_000
    });
    recorder.signal(rustix::process::Signal::INT);
    recorder.wait().success();
    let dump = scratch.sh("perf report -D");
    assert!(!dump.contains("/crew\n") && !dump.contains("FINISHED_ROUND"));
    for reader in ["perf", "prec"] {
        let names =
            scratch.sh(&format!("{reader} script -F comm,pid,ip,dso | grep -w {}", stays.pid));
        let is_named = |line: &str| line.trim().starts_with("sh ") && !line.contains("unknown");
        assert!(names.lines().count() > 100 && names.lines().all(is_named), "{names}");
    }
}

#[test]
fn data_mmap_decides_about_mappings_that_hold_no_code() {
    let scratch = Scratch::new();
    for (flags, expected) in [("", false), ("--data-mmap", true), ("-d --no-data-mmap", false)] {
        let script = scratch.sh(&format!("prec {flags} true && perf script --show-mmap-events"));
        assert_eq!(script.contains("rw-p"), expected, "{flags}");
    }
}
