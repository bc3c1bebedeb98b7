//! Reports of real programs, recorded by prec.

use crate::support::{Scratch, workload_source};
use crate::{rows, sums};

#[test]
#[ignore = "needs scripts/test"]
fn a_known_profile_comes_out_the_same_for_any_number_of_jobs() {
    let scratch = Scratch::new().with_workload("spin");
    scratch.sh("prec record -e cpu-clock -F 9973 --call-graph fp -g --sample-cpu ./spin 2 0.6");
    let text = scratch.sh("prec report --no-children --stdio");
    assert!(
        text.contains("[.] leaf_six") && text.contains("%--descend") && !text.contains("'dummy")
    );

    let report = scratch.json("prec report --json --sort sym");
    assert_eq!(report["events"].as_array().unwrap().len(), 1);
    let (own, total) = (sums(&report, "sym", "samples"), sums(&report, "sym", "children_samples"));
    let leaves = ["leaf_six", "leaf_three", "leaf_one"].map(|name| own[name]);
    let sum: u64 = leaves.iter().sum();
    for (samples, share) in leaves.into_iter().zip([0.6, 0.3, 0.1]) {
        assert!((samples as f64 / sum as f64 - share).abs() < 0.06, "{leaves:?}");
    }
    // However deep it recurses, it counts once for each sample.
    let all = report["events"][0]["samples"].as_u64().unwrap();
    assert!((sum * 9 / 10..=all).contains(&total["descend"]), "{total:?}");

    let by_thread = scratch.json("prec report --json --sort pid,tid");
    assert_eq!(sums(&by_thread, "pid", "samples").len(), 1);
    assert!(sums(&by_thread, "tid", "samples").len() >= 2);

    for flags in ["-g 0", "--json -g -s tid,cpu,sym,srcline"] {
        let with = |jobs| scratch.sh(&format!("prec report --jobs {jobs} {flags} 2>&1"));
        let alone = with(1);
        assert!([2, 7].into_iter().all(|jobs| with(jobs) == alone), "{flags}");
    }
    assert_eq!(scratch.run("prec report -g 0 | head -1").success().stderr, "");
}

#[test]
#[ignore = "needs scripts/test"]
fn inlined_functions_are_callees_and_have_lines() {
    let scratch = Scratch::new().with_workload("mix");
    scratch.sh("prec record -e cpu-clock:u -g ./mix 0.3 0 1");
    let report = scratch.json("prec report --json -s sym");
    let row =
        |name: &str| rows(&report["events"][0]).iter().find(|row| row["sym"] == name).unwrap();
    assert_eq!((&row("churn")["inlined"], &row("churn")["samples"]), (&true.into(), &0.into()));
    assert!(row("churn")["children_percent"].as_f64().unwrap() > 70.0);
    assert!(row("second")["percent"].as_f64().unwrap() > 70.0);
    assert!(scratch.sh("prec report --no-children --inline").contains("churn (inlined)"));
    assert!(!scratch.sh("prec report --no-inline").contains("churn"));

    let source = std::fs::read_to_string(workload_source("mix.c")).unwrap();
    let line = source.lines().position(|line| line.contains("\tWORK(x)")).unwrap() + 1;
    let report = scratch.json("prec report --json --no-children -s sym,srcline,srcfile");
    let hottest = &rows(&report["events"][0])[0];
    assert_eq!(
        ["sym", "srcline", "srcfile"].map(|key| &hottest[key]),
        ["second", &format!("mix.c:{line}"), "mix.c"]
    );
}

#[test]
#[ignore = "needs scripts/test"]
fn code_that_moved_to_anonymous_memory_keeps_its_names() {
    let scratch = Scratch::new().with_workload("mix");
    scratch.sh("prec record -e cpu-clock:u ./mix 0.2 1 0 move");
    assert!(scratch.sh("perf script --show-mmap-events -F comm").contains("//anon"));
    let report = scratch.json("prec report --json");
    let hottest = &rows(&report["events"][0])[0];
    assert_eq!([&hottest["dso"], &hottest["sym"]], ["mix", "first"]);
    scratch.run("prec report -g").success().says("no call chains");
}

#[test]
#[ignore = "needs scripts/test"]
fn what_a_recording_lacks_is_said() {
    let scratch = Scratch::new().with_workload("mix");
    scratch.sh("perf record -e cpu-clock -F 500 ./mix 0.2 1 0");
    let ended = scratch.run("prec report --no-children").success();
    assert!(ended.stdout.contains("[.] first"));
    scratch.run("prec report -C 0").exits(2).says("--sample-cpu");
    scratch.run("prec report -s cpu").success().says("--sample-cpu");
}
