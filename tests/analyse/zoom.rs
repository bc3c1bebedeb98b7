//! `--focus`, `--ignore`, `-e` and `--max-stack`.

use prec_kernel_abi::sample::context::USER;
use serde_json::json;

use crate::stream::{Hit, Stream, hit};
use crate::support::Scratch;
use crate::{counts, sums};

/// Each function is named by its address, which is one digit.
fn recorded() -> Scratch {
    let mut stream = Stream::new();
    stream.exec(1, b"app").map(1, 0, "/none/code");
    let stacks: [(_, &[u64]); 4] =
        [(4, &[USER, 1, 2, 2, 5]), (3, &[USER, 3, 2, 6]), (2, &[USER, 2, 5]), (1, &[USER, 1, 5])];
    for (count, chain) in stacks {
        stream.samples(count, Hit { chain, ..hit(1, chain[1]) });
    }
    stream.scratch()
}

#[test]
fn a_focus_has_its_callers_and_callees() {
    let scratch = recorded();
    let text = scratch.sh("prec report --focus '2$' --no-children -g none -s sym");
    let expected = "\
# Focus: 90.00% through f2, 20.00% in itself
#   called by   60.00%  f5
#   called by   30.00%  f6
#   calls       40.00%  f1
#   calls       30.00%  f3
";
    assert!(text.replace("0x000000000000000", "f").contains(expected), "{text}");
    let report =
        scratch.json("prec report --json --focus '2$' --ignore '6$' --percentage relative");
    let focus = &report["events"][0]["focus"][0];
    assert_eq!([&focus["samples"], &focus["percent"]], [&json!(6), &json!(100.0)]);
    assert_eq!(focus["callers"].as_array().unwrap().len(), 1);
    assert_eq!(focus["callees"][0]["samples"], 4);
}

#[test]
#[ignore = "needs scripts/test"]
fn every_reader_keeps_the_same_stacks() {
    let scratch = recorded();
    for (flags, samples) in [
        ("--focus '2$'", 9),
        ("--ignore '2$'", 1),
        ("--focus '5$' --ignore '1$'", 2),
        ("--focus '3$' --focus '1$'", 8),
    ] {
        let report = scratch.json(&format!("prec report --json --no-children -s comm {flags}"));
        assert_eq!(sums(&report, "comm", "samples"), counts([("app", samples)]), "{flags}");
        assert_eq!(report["events"][0]["rows"][0]["percent"], 10.0 * samples as f64);
        let diff = scratch.json(&format!("prec diff perf.data perf.data --json {flags}"));
        assert_eq!(diff["events"][0]["new"]["samples"], samples, "{flags}");
        scratch.sh(&format!("prec export -o out.folded -o out.json -o out.pb.gz {flags}"));
        let folded = scratch.sh("awk '{ sum += $NF } END { print sum }' out.folded");
        assert_eq!(folded.trim(), samples.to_string(), "{flags}");
        let firefox = scratch.json("cat out.json");
        let threads = firefox["threads"].as_array().unwrap().iter();
        assert_eq!(
            threads.map(|it| it["samples"]["length"].as_u64().unwrap()).sum::<u64>(),
            samples
        );
    }
    scratch.run("prec report --focus nothing").success().says("leave no stack");
    scratch.run("prec diff perf.data perf.data --focus nothing").exits(1).says("--focus");
    scratch.run("prec report --focus 'f('").exits(2).says("regular expression");
    scratch.run("prec report --ignore ''").exits(2).says("empty");
}

#[test]
fn stacks_are_cut_and_functions_chosen() {
    let scratch = recorded();
    let children = |flags: &str| {
        let report = scratch.json(&format!("prec report --json -s sym {flags}"));
        Vec::from_iter(sums(&report, "sym", "children_samples").into_values())
    };
    assert_eq!(children(""), [5, 9, 3, 7, 3]);
    assert_eq!(children("--max-stack 2"), [5, 9, 3, 3]);
    assert_eq!(children("-S 0x0000000000000002,0x0000000000000005"), [9, 7]);
}

#[test]
#[ignore = "needs scripts/test"]
fn an_event_is_picked_by_its_plain_name() {
    let scratch = Scratch::new().with_workload("mix");
    scratch.sh("prec record -e cpu-clock:u,page-faults:u -g ./mix 0.05 0 1");
    let all = scratch.json("prec report --json");
    let picked = scratch.json("prec report --json -e page-faults");
    assert_eq!(picked["events"], json!([all["events"][1]]));
    scratch.run("prec report -e cycles").exits(2).says("cpu-clock:u");
    let inlined = scratch.sh("prec report -e cpu-clock --no-children -g none --focus ^churn$");
    assert!(inlined.contains("through churn (inlined)") && inlined.contains("[.] second"));
}
