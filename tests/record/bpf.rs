//! The names of BPF programs.

use crate::harness::*;
use crate::support::Scratch;

const FUNCTIONS: [&str; 2] = ["_plain", "_has_a_name_of_many_letters"];

/// The BPF functions that have samples, if both readers agree on them.
#[track_caller]
fn sampled_functions(scratch: &Scratch) -> Vec<String> {
    let [ours, theirs] = ["prec report", "perf report --stdio"].map(|reader| {
        let report = scratch.sh(&format!("{reader} --sort sym"));
        let words = report.split_whitespace().filter(|word| word.starts_with("bpf_prog_"));
        let mut names: Vec<_> = words
            .filter(|it| FUNCTIONS.iter().any(|end| it.ends_with(end)))
            .map(From::from)
            .collect();
        names.sort();
        names
    });
    assert_eq!(ours, theirs);
    ours
}

#[test]
fn programs_are_named_whether_they_are_loaded_before_or_during_the_recording() {
    let scratch = Scratch::new().with_workload("packet_filter");
    scratch.sh(&format!("prec {TIMER} ./packet_filter"));
    let announced = sampled_functions(&scratch);
    assert_eq!(announced.len(), 2, "{announced:?}");

    for (flags, expected) in [("", announced), ("--no-bpf-event", Vec::new())] {
        let filter = Held::start(&scratch, "./packet_filter held");
        let recorder = start_recorder(&scratch, &format!("{TIMER} {flags} -p {}", filter.pid));
        filter.run_to_end();
        recorder.wait().success();
        assert_eq!(sampled_functions(&scratch), expected);
    }
}

#[test]
fn a_recording_of_user_code_does_not_ask_for_programs() {
    let scratch = Scratch::new().with_workload("packet_filter");
    let _filter = Held::start(&scratch, "./packet_filter held");
    for (event, is_named) in [("cpu-clock", true), ("cpu-clock:u", false)] {
        let dump = scratch.sh(&format!("prec -e {event} true && perf report -D"));
        assert_eq!(dump.contains("_calls_a_function"), is_named);
    }
}
