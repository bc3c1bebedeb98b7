//! Tracks, categories and markers in Firefox Profiler.

use serde_json::{Value, json};

use crate::consumers::Firefox;
use crate::stream::Stream;
use crate::support::Scratch;
use crate::{MS, functions};

fn fields(rows: &[Value], keys: &[&str]) -> Value {
    rows.iter().map(|row| keys.iter().map(|&key| row[key].clone()).collect::<Value>()).collect()
}

#[test]
#[ignore = "needs scripts/test"]
fn each_life_of_a_thread_has_a_track() {
    let scratch = Scratch::new();
    let mut stream = Stream::of_cpu_time(&scratch);
    stream.start(11, b"early").samples(2, "cpu-clock", 11, MS, "run first").exit(11);
    stream.start(11, b"late").samples(4, "cpu-clock", 11, MS, "run [JIT]").lose(11, 7);
    stream.samples(3, "cpu-clock", 11, MS, "run syscall").samples(1, "cpu-clock", 11, MS, "run");
    for name in ["cc", "ld"] {
        stream
            .start(20, b"app")
            .exec(20, name.as_bytes())
            .samples(1, "cpu-clock", 20, MS, name)
            .exit(20);
    }
    stream.save("perf.data");
    scratch.run("prec export -o p.json.gz").success().says("lost while recording: 7");

    let firefox = Firefox::load(&scratch, "p.json.gz");
    assert_eq!(
        fields(&firefox.threads(), &["processName", "pid", "name", "tid", "markerCount"]),
        json!([
            ["app", "10", "app", 10, 0],
            ["app", "10", "early", 11, 0],
            ["app", "10", "late", "11.1", 1],
            ["cc", "20", "cc", 20, 0],
            ["ld", "20.1", "ld", "20.1", 0],
        ])
    );
    let lives = ["t-1", "t-2"].map(|it| firefox.ask(&format!("thread info --thread {it}")));
    assert_eq!(
        fields(&lives, &["createdAt", "endedAt", "sampleCount"]),
        json!([[3, 7, 2], [8, null, 8]])
    );
    assert_eq!(
        firefox.functions("t-1"),
        functions([("run", 0, 2 * MS), ("first", 2 * MS, 2 * MS)])
    );

    let samples = firefox.ask("thread samples --thread t-2");
    let categories = samples["categoryBreakdown"]["categories"].as_array().unwrap();
    assert_eq!(
        fields(categories, &["name", "samples"]),
        json!([["JIT", 4], ["Kernel", 3], ["User", 1]])
    );
    let markers = firefox.ask("thread markers --thread t-2 --list");
    let markers = markers["flatMarkers"].as_array().unwrap();
    assert_eq!(
        fields(markers, &["name", "label", "start"]),
        json!([["Lost samples", "7 samples", 14]])
    );
    let meta = firefox.ask("profile meta");
    assert_eq!(
        [&meta["product"], &meta["startTimeFormatted"]],
        ["app and 1 more", "2030-01-01T12:00:00.001Z"]
    );
}

#[test]
#[ignore = "needs scripts/test"]
fn a_pools_workers_can_be_joined() {
    let scratch = Scratch::new();
    let mut stream = Stream::of_cpu_time(&scratch);
    // Rayon's workers have no names unless they are given some.
    for (tid, name) in [(11, "io-9"), (12, "io-10"), (13, "app"), (14, "app"), (15, "timer-1")] {
        stream.start(tid, name.as_bytes()).samples(2, "cpu-clock", tid, MS, "work");
    }
    stream.samples(1, "cpu-clock", 10, MS, "main").save("perf.data");
    scratch.sh("prec export -o p.json.gz -o p.folded --merge-threads --by-thread");

    let firefox = Firefox::load(&scratch, "p.json.gz");
    let names = json!([["app"], ["app (2 threads)"], ["io-* (2 threads)"], ["timer-1"]]);
    assert_eq!(fields(&firefox.threads(), &["name"]), names);
    assert_eq!(firefox.functions("t-2"), functions([("work", 4 * MS, 4 * MS)]));
    let folded = "app;main 1000000\napp;work 4000000\nio-*;work 4000000\ntimer-*;work 2000000\n";
    assert_eq!(scratch.sh("cat p.folded"), folded);
}
