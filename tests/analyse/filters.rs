//! What filters do to shares, and what is said when they match nothing.

use prec_kernel_abi::sample::context::USER;
use serde_json::Value;

use crate::stream::{Hit, Stream, hit};
use crate::support::Scratch;
use crate::{counts, rows, sums};

/// `app` takes 2 samples itself and 6 in the `lib.so` that it calls. `other` takes 2.
fn app_and_library() -> Scratch {
    let mut stream = Stream::new();
    stream.exec(1, b"app").map(1, 0x1000, "/none/app").map(1, 0x2000, "/none/lib.so");
    stream.exec(2, b"other").map(2, 0x1000, "/none/other");
    stream.samples(2, hit(1, 0x1010)).samples(2, Hit { cpu: 1, ..hit(2, 0x1010) });
    stream.samples(6, Hit { chain: &[USER, 0x2010, 0x1020], ..hit(1, 0x2010) }).scratch()
}

fn first_rows(report: &Value) -> &[Value] {
    rows(&report["events"][0])
}

#[test]
fn choosing_a_binary_keeps_what_it_calls_among_its_children() {
    let scratch = app_and_library();
    let all = scratch.json("prec report --json -g -s dso,sym");
    for (name, short) in [("app", "app"), ("/none/app", "app"), ("lib.so", "lib.so")] {
        let chosen = scratch.json(&format!("prec report --json -g -s dso,sym --dsos {name}"));
        let expected = first_rows(&all).iter().filter(|row| row["dso"] == short);
        assert_eq!(Vec::from_iter(first_rows(&chosen)), Vec::from_iter(expected), "{name}");
    }
    let by_thread = scratch.json("prec report --json -s comm --dsos app");
    assert_eq!(by_thread["events"][0]["samples"], 2);
    assert_eq!(sums(&by_thread, "comm", "children_samples"), counts([("app", 8)]));

    let diff = scratch.json("prec diff perf.data perf.data --json --all --children -s dso -d app");
    let [row] = first_rows(&diff) else { panic!("{diff}") };
    assert_eq!(row["new"]["percent"], 80.0);
}

#[test]
#[ignore = "needs scripts/test"]
fn a_filter_that_matches_nothing_is_named_with_what_would_match() {
    let scratch = app_and_library();
    for (filter, cause, remedy) in [
        ("--pid 8,9", "`--pid 8,9` matches nothing", "choose from 1,2"),
        ("--tid 9", "`--tid 9` matches nothing", "choose from 1,2"),
        ("--pid 1 -c ap", "`--comms ap` matches nothing", "choose from app,other"),
        ("--dsos lib", "`--dsos lib` matches nothing", "choose from lib.so,app,other"),
        ("-C 5", "`--cpu 5` matches nothing", "choose from 0,1"),
        ("--time 1,2", "--time matches nothing", "within 6.000000000,15.000000000"),
        ("--pid 2 --dsos app", "none passes them all", "leave one out"),
    ] {
        for (command, status) in [
            ("report", 0),
            ("report --no-children", 0),
            ("diff perf.data perf.data", 1),
            ("diff perf.data perf.data --children", 1),
            ("bolt --all", 1),
        ] {
            scratch.run(&format!("prec {command} {filter}")).exits(status).says(cause).says(remedy);
        }
    }
    let empty = Stream::new().scratch().run("prec report --pid 1").success();
    assert!(!empty.says("no samples to show").stderr.contains("--pid"));
}

#[test]
fn a_method_of_perf_diff_is_told_apart_from_a_thread() {
    let scratch = app_and_library();
    for method in ["ratio", "wdiff:1,2"] {
        let ended = scratch.run(&format!("prec diff perf.data perf.data -c {method}")).exits(1);
        ended.says("-c is --comms here").says("no thread of that name");
    }
    let scratch = Stream::new().exec(1, b"ratio").samples(1, hit(1, 1)).scratch();
    scratch.run("prec diff perf.data perf.data -c ratio").success();
}
