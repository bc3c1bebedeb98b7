//! `prec stat --topdown`, with software events under the names of the kernel's topdown events.

use crate::support::{Ended, Scratch};
use crate::{csv, unshared};

const FAULTS: &str = "config=2";
const NOTHING: &str = "config=9";

/// Runs `prec stat` on a processor that has these events. `files` adds to their directory.
fn stat(events: &[(&str, &str)], files: &str, flags: &str) -> Ended {
    let scratch = Scratch::new();
    let events = events.iter().map(|(name, terms)| format!("echo {terms} > {name}; "));
    scratch.sh(&format!(
        "mkdir -p pmus/cpu/events; echo 1 > pmus/cpu/type; cd pmus/cpu/events; {}{files}",
        events.collect::<String>()
    ));
    let mount = "mount --bind pmus /sys/bus/event_source/devices";
    scratch.run(&unshared(&format!("{mount} && prec stat -x, --topdown {flags} true")))
}

fn shares(ended: Ended) -> Vec<String> {
    let rows = csv(&ended.success().stderr);
    rows.iter().map(|row| format!("{} {} {}", row[2], row[5], row[6]).trim().to_owned()).collect()
}

#[test]
fn each_part_is_a_share_of_their_sum() {
    let events = [
        ("slots", FAULTS),
        ("topdown-retiring", FAULTS),
        ("topdown-bad-spec", NOTHING),
        ("topdown-fe-bound", NOTHING),
        ("topdown-be-bound", FAULTS),
    ];
    let expected = [
        "slots",
        "topdown-retiring 50.0 retiring",
        "topdown-bad-spec 0.0 bad speculation",
        "topdown-fe-bound 0.0 frontend bound",
        "topdown-be-bound 50.0 backend bound",
    ];
    assert_eq!(shares(stat(&events, "", "")), expected);
    stat(&events[..4], "", "").exits(1).says("this machine has none");
}

#[test]
fn an_older_processors_parts_follow_from_its_scaled_counts() {
    let mut events = [
        ("topdown-total-slots", FAULTS),
        ("topdown-slots-issued", FAULTS),
        ("topdown-slots-retired", FAULTS),
        ("topdown-fetch-bubbles", FAULTS),
        ("topdown-recovery-bubbles", FAULTS),
    ];
    let scales = "echo 8 > topdown-total-slots.scale; echo 2 > topdown-recovery-bubbles.scale";
    let expected = [
        "topdown-total-slots 50.0 backend bound",
        "topdown-slots-issued 25.0 bad speculation",
        "topdown-slots-retired 12.5 retiring",
        "topdown-fetch-bubbles 12.5 frontend bound",
        "topdown-recovery-bubbles",
    ];
    assert_eq!(shares(stat(&events, scales, "")), expected);
    // This bit makes Intel's counters cover both threads of a core.
    events[0].1 = "config=0x200000";
    stat(&events, "", "-a -A").exits(1).says("both threads of a core");
    stat(&events, "", "-a --per-core").success();
}
