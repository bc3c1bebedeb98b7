//! `diff --absolute`, and several recordings a side.

use serde_json::json;

use crate::stream::{Hit, Stream, hit};
use crate::support::Scratch;

/// Threads `a` and `b` with this many samples, of a millisecond each.
fn save(scratch: &Scratch, name: &str, a: usize, b: usize) {
    let timed = |pid| Hit { period: 1_000_000, ..hit(pid, 1) };
    let mut stream = Stream::new();
    stream
        .exec(1, b"a")
        .samples(a, timed(1))
        .exec(2, b"b")
        .samples(b, timed(2))
        .save(scratch, name);
}

#[test]
fn a_speed_up_passes_and_an_even_slowdown_fails() {
    let scratch = Scratch::new();
    for (name, a, b) in [("old", 2000, 2000), ("faster", 500, 2000), ("slower", 2400, 2400)] {
        save(&scratch, name, a, b);
    }
    let diff = |flags: &str| scratch.run(&format!("prec diff -s comm {flags}"));
    diff("old faster --fail-above 5").exits(1);
    let text = diff("old faster --fail-above 0 --absolute").success().stdout;
    assert!(
        text.contains("2000.00 ms       500.00 ms   -37.50%") && !text.contains(" b\n"),
        "{text}"
    );
    diff("old slower --fail-above 5").success();
    diff("old slower --absolute --fail-above 9").exits(1).says("a grew by 10.00% of the old total");
    let ended =
        diff("old slower --absolute --fail-above 19").exits(1).says("the total grew by 20.00%");
    assert_eq!(ended.stderr.lines().count(), 1);
    diff("old slower --absolute --fail-above 21").success();
}

#[test]
#[ignore = "needs scripts/test"]
fn a_change_must_stand_out_from_the_noise_between_runs() {
    let scratch = Scratch::new();
    let sizes =
        [("old", [1000, 1100, 1200]), ("near", [1200, 1300, 1400]), ("far", [2000, 2100, 2200])];
    for (side, sizes) in sizes {
        sizes.iter().for_each(|&size| save(&scratch, &format!("{side}{size}"), size - 500, 500));
    }
    let diff = |flags: &str| scratch.run(&format!("prec diff -s comm --fail-above 2 {flags}"));
    diff("--absolute old1100 near1300").exits(1);
    diff("--absolute --old old* --new near*").success();
    diff("--old old* --new near*").success();
    diff("--old old* --new far*").exits(1).says("a grew");
    // Student's t is 5.598 for four degrees of freedom, and 7.453 for three, at a risk of 0.5%.
    for (new, count, error) in [("far*", 3, 41.55), ("far2000 --new far2200", 2, 71.42)] {
        let flags = format!("--absolute --json --old old* --new {new}");
        let event = &scratch.json(&format!("prec diff -s comm {flags}"))["events"][0];
        assert_eq!(event["recordings"], json!({ "old": 3, "new": count }));
        assert_eq!(event["new"]["samples"], 2100);
        assert!((event["total"]["error"].as_f64().unwrap() - error).abs() < 0.02, "{event}");
        diff(&flags).exits(1).says("the total grew by 90.91%");
    }
    diff("--old old1000").exits(2).says("--new");
    diff("old1000 far2000 --old old1100 --new far2100").exits(2);
}

#[test]
#[ignore = "needs scripts/test"]
fn twins_on_a_hybrid_processor_are_summed() {
    let scratch = Scratch::new();
    // Twins are told by their names, which perf's syntax cannot give to clocks.
    let events = "-e cpu-clock/name=big_time_/ -e cpu-clock/name=small_time_/";
    let work = "awk 'BEGIN { while (i++ < 1e6); }'";
    scratch.sh(&format!("perf record -q --no-bpf-event -N {events} -- {work}"));
    scratch.sh("sed -i 's|_time_|/time/|g' perf.data");
    let apart = scratch.json("prec diff perf.data perf.data --json");
    let [big, small] = [0, 1].map(|it| apart["events"][it]["new"]["period"].as_u64().unwrap());
    let summed = scratch.json("prec diff perf.data perf.data --json --absolute");
    assert_eq!(summed["events"].as_array().unwrap().len(), 1);
    let event = &summed["events"][0];
    assert_eq!([&event["name"], &event["new"]["period"]], [&json!("time"), &json!(big + small)]);
}
