//! Recordings of several events, whose units must not be mixed.

use serde_json::json;

use crate::consumers::{Firefox, browse, duckdb, parquet_functions, pprof_functions};
use crate::stream::Stream;
use crate::support::Scratch;
use crate::{ALL_FORMATS, MS, functions};

/// `main` works for 10 ms, sleeps for 100 ms, and has 21 faults.
fn record(clock: &str, period: u64) -> Scratch {
    let scratch = Scratch::new();
    let mut stream = Stream::new(&scratch, &["faults", clock, "off-cpu"], "one", 1);
    stream.samples(5, clock, 10, period, "main work").samples(
        1,
        "off-cpu",
        10,
        100 * MS,
        "main sleep",
    );
    stream.time += 100 * MS;
    stream.samples(5, clock, 10, period, "main work").samples(3, "faults", 10, 7, "main touch");
    stream.save("perf.data");
    scratch
}

const FOLDED_TIME: &str = "[cpu-clock];main;work 10000000\n[off-cpu];main;sleep 100000000\n";

#[test]
#[ignore = "needs scripts/test"]
fn blocked_time_is_beside_cpu_time_and_counts_are_apart() {
    let scratch = record("cpu-clock", MS);
    scratch.run(&format!("prec export {ALL_FORMATS}")).success().says("leave out faults");
    assert_eq!(scratch.sh("cat p.folded"), FOLDED_TIME);

    let of = |leaf, weight| functions([("main", 0, weight), (leaf, weight, weight)]);
    assert_eq!(pprof_functions(&scratch, "p.pb.gz"), of("work", 10 * MS));
    assert_eq!(pprof_functions(&scratch, "-sample_index=off-cpu p.pb.gz"), of("sleep", 100 * MS));
    assert_eq!(pprof_functions(&scratch, "-sample_index=faults p.pb.gz"), of("touch", 21));

    let query =
        "SELECT event, unit, count(*), sum(period) FROM 'p.parquet' GROUP BY ALL ORDER BY 1";
    let sums = json!([
        ["cpu-clock", "nanoseconds", 10, 10 * MS],
        ["faults", "count", 3, 21],
        ["off-cpu", "nanoseconds", 1, 100 * MS]
    ]);
    assert_eq!(duckdb(&scratch, [query]), [sums]);

    let headings = [
        "cpu-clock: 10.00 ms in 10 samples",
        "faults: 21 events in 3 samples",
        "off-cpu: 100.00 ms in 1 sample",
    ];
    let script = "return [text('.heading'), ['work', 'touch', 'sleep'].map(frame).map(widthOf)]";
    assert_eq!(browse(&scratch, "p.svg", script), json!([headings, [1200, 1200, 1200]]));

    let firefox = Firefox::load(&scratch, "p.json.gz");
    let tracks: Vec<_> =
        firefox.threads().iter().map(|it| json!([it["name"], it["cpuMs"]])).collect();
    assert_eq!([&tracks[0][0], &tracks[1][0]], ["app", "app [faults]"]);
    // The profiler leaves out a thread's first sample.
    assert_eq!(tracks[0][1], 9);
    let (work, sleep) = (10 * MS, 100 * MS);
    let expected = [
        ("main", 0, work + sleep),
        ("work", work, work),
        ("sleep", 0, sleep),
        ("[off-cpu]", sleep, sleep),
    ];
    assert_eq!(firefox.functions("t-0"), functions(expected));
    assert_eq!(firefox.functions("t-1"), of("touch", 21));
    firefox.ask("zoom push 0.030,0.060");
    let blocked = firefox.functions("t-0")["sleep"][1];
    assert!((28 * MS..32 * MS).contains(&blocked), "{blocked} ns of 30 ms");
}

#[test]
#[ignore = "needs scripts/test"]
fn cycles_become_time_only_beside_blocked_time() {
    let scratch = record("cycles", 3_000_000);
    let folded = |flags: &str| scratch.sh(&format!("prec export -o - --format folded {flags}"));
    assert_eq!(folded(""), FOLDED_TIME.replace("cpu-clock", "cycles"));
    assert_eq!(folded("-e cycles"), "main;work 30000000\n");
    scratch.sh("prec export -o p.json");
    assert_eq!(Firefox::load(&scratch, "p.json").functions("t-0")["main"], [0, 110 * MS]);
}

#[test]
fn events_are_chosen_by_name() {
    let scratch = record("cpu-clock", MS);
    assert_eq!(scratch.sh("prec export -o - --format folded -e faults"), "main;touch 21\n");
    scratch
        .run("prec export -o p.svg -e fault")
        .exits(2)
        .says("choose from faults, cpu-clock, off-cpu");
    scratch.run("prec export -o p.svg -o p.folded -e faults -e off-cpu").exits(2).says("one unit");
    assert_eq!(scratch.sh("find . -name 'p.*'"), "");
}

#[test]
#[ignore = "needs scripts/test"]
fn both_kinds_of_core_count_in_every_format() {
    for event in ["cycles", "l3_miss"] {
        let scratch = Scratch::new();
        let [core, atom] = ["core", "atom"].map(|kind| format!("cpu_{kind}/{event}/"));
        let mut stream = Stream::new(&scratch, &[&core, &atom], "one", 1);
        stream.samples(3, &core, 10, 100, "main fast").samples(2, &atom, 10, 100, "main slow");
        stream.save("perf.data");
        scratch.sh(&format!("prec export -e {event} {ALL_FORMATS}"));

        let both = functions([("main", 0, 500), ("fast", 300, 300), ("slow", 200, 200)]);
        assert_eq!(pprof_functions(&scratch, "p.pb.gz"), both);
        assert_eq!(parquet_functions(&scratch, "p.parquet"), both);
        let folded = format!("[{core}];main;fast 300\n[{atom}];main;slow 200\n");
        assert_eq!(scratch.sh("cat p.folded"), folded);
        let picture = scratch.sh("cat p.svg");
        assert!(picture.contains("300 events in 3") && picture.contains("200 events in 2"));
        if event == "cycles" {
            assert_eq!(Firefox::load(&scratch, "p.json.gz").functions("t-0"), both);
        }
    }
}

#[test]
fn newer_perfs_waits_are_read_from_their_payload() {
    let scratch = Scratch::new();
    let mut stream = Stream::new(&scratch, &["cpu-clock", "offcpu-time"], "one", 1);
    stream.start(11, b"sleeper").packed_wait(11, 700 * MS, "main sleep").save("perf.data");
    let folded = scratch.sh("prec export -o - --format folded --by-thread --tid 11");
    assert_eq!(folded, "sleeper;main;sleep 700000000\n");
    let script = scratch.sh("prec script -F comm,tid,period,ip,sym | tr -s ' \t\n' ' '");
    assert_eq!(script.trim(), "sleeper 11 700000000 10008 sleep 10018 main");
    let row = &scratch.json("prec report --json -s sym")["events"][1]["rows"][0];
    assert_eq!([&row["sym"], &row["children_period"]], [&json!("main"), &json!(700 * MS)]);
}
