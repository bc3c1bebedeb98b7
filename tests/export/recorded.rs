//! Real programs, recorded by the real kernel.

use std::collections::BTreeMap;

use serde_json::json;

use crate::consumers::{
    Firefox, browse, duckdb, folded, parquet_functions, pprof, pprof_functions,
};
use crate::support::{Scratch, workload_source};
use crate::{ALL_FORMATS, Functions, add_up};

#[test]
#[ignore = "needs scripts/test"]
fn every_format_agrees_with_perf_script() {
    let scratch = Scratch::new().with_workload("spin");
    scratch.sh("prec -e cpu-clock:u -F 20000 -g -M -o rings -- ./spin 2 0.25");
    let script = scratch.sh("perf script -i rings --no-inline -F period,ip,sym");
    let stacks = script.split_terminator("\n\n").map(|sample| {
        let mut lines = sample.trim_start().lines();
        let period = lines.next().unwrap().trim().parse().unwrap();
        (Vec::from_iter(lines.rev().map(|line| line.trim().split_once(' ').unwrap().1)), period)
    });
    let names = ["worker", "descend", "leaf_six", "leaf_three", "leaf_one"];
    let own = |all: Functions| names.map(|name| all[name]);
    let expected = own(add_up(stacks.clone()));
    assert!(expected[2][0] > 100_000_000, "{expected:?}");

    let export = format!("prec export -i rings --no-inline {ALL_FORMATS}");
    let sums = scratch.sh(&format!("{export} --jobs 1 && cksum p.*"));
    assert_eq!(scratch.sh(&format!("{export} --jobs 3 && cksum p.*")), sums);
    scratch.sh("rm -rf spin rings .debug");
    assert_eq!(own(folded(&scratch, "p.folded")), expected);
    assert_eq!(own(pprof_functions(&scratch, "p.pb.gz")), expected);
    assert_eq!(own(parquet_functions(&scratch, "p.parquet")), expected);

    let firefox = Firefox::load(&scratch, "p.json.gz");
    let threads: Vec<_> = firefox.threads().iter().map(|it| it["name"].clone()).collect();
    assert_eq!(threads, ["spin", "worker-0", "worker-1"]);
    let [first, second] = ["t-1", "t-2"].map(|thread| own(firefox.functions(thread)));
    let both = [0, 1, 2, 3, 4].map(|row| [0, 1].map(|it| first[row][it] + second[row][it]));
    assert_eq!(both, expected);

    // A sample in a function's first instructions skips a caller, so `worker` can have two boxes.
    let mut boxes = BTreeMap::<_, u64>::new();
    for (stack, period) in stacks {
        if let Some(depth) = stack.iter().position(|&name| name == "worker") {
            *boxes.entry(stack[..depth].to_vec()).or_default() += period;
        }
    }
    let widest = "all('[aria-label=worker]').sort((a, b) => widthOf(b) - widthOf(a))[0]";
    let total = browse(&scratch, "p.svg", &format!("return tooltip({widest})[1]"));
    let milliseconds = format!("· {:.2} ms ·", boxes.into_values().max().unwrap() as f64 / 1e6);
    assert!(total.as_str().unwrap().contains(&milliseconds), "{total} {milliseconds}");
}

#[test]
#[ignore = "needs scripts/test"]
fn inlined_frames_lines_and_build_ids_are_in_the_files() {
    let (scratch, source) = (Scratch::new(), workload_source("named.c"));
    let source = source.to_str().unwrap();
    scratch.sh(&format!("cc -O2 -g -fno-omit-frame-pointer -DNAME=alpha -Wl,--build-id=0xabcdef0123456789 '{source}' -o named"));
    let line = scratch.sh(&format!("grep -n 'The hot line' '{source}' | cut -d: -f1"));
    let line: u64 = line.trim().parse().unwrap();
    let before = std::time::UNIX_EPOCH.elapsed().unwrap().as_secs();
    scratch.sh(&format!("prec -e cpu-clock:u -g -- ./named && prec export {ALL_FORMATS}"));
    let after = std::time::UNIX_EPOCH.elapsed().unwrap().as_secs();

    assert!(scratch.sh("cat p.folded").contains(";run;alpha;mix "));
    assert!(!scratch.sh("prec export --no-inline -o - --format folded").contains("mix"));
    assert!(scratch.sh("cat p.svg").contains("</tspan> inlined"));
    let top = pprof(&scratch, "-top -lines p.pb.gz");
    assert!(top.starts_with("File: named\nBuild ID: abcdef0123456789\n"), "{top}");
    assert!(top.contains(&format!("mix {source}:{line} (inline)")), "{top}");

    let query = format!(
        "SELECT process, build_id, dso_build_id, stack[1:3], stack_files[1], stack_lines[1], cpu,
             time_is_exact, epoch(time) BETWEEN {before} - 1 AND {after} + 1
         FROM 'p.parquet' GROUP BY ALL ORDER BY count(*) DESC LIMIT 1"
    );
    let id = "abcdef0123456789";
    let row = json!([["named", id, id, ["mix", "alpha", "run"], source, line, null, false, true]]);
    assert_eq!(duckdb(&scratch, [&query]), [row]);

    let firefox = Firefox::load(&scratch, "p.json.gz");
    let samples = firefox.ask("thread samples");
    let hottest = &samples["topFunctionsBySelf"][0];
    assert_eq!(hottest["nameWithLibrary"], "named!mix");
    let calls = firefox.ask("thread samples-top-down").to_string();
    assert!(calls.contains(r#""inlineStatus":"inlined""#), "{calls}");
    let lines = firefox.ask(&format!("function annotate {} --mode src", hottest["functionHandle"]));
    let lines = lines.to_string();
    assert!(
        lines.contains(source) && lines.contains(&format!(r#""lineNumber":{line}"#)),
        "{lines}"
    );
}

#[test]
#[ignore = "needs scripts/test"]
fn copies_conversions_and_archives_keep_the_time_of_day() {
    let scratch = Scratch::new().with_workload("spin");
    let now = || std::time::UNIX_EPOCH.elapsed().unwrap().as_micros() as u64;
    let before = now();
    scratch.sh("prec -e cpu-clock:u -o own -- ./spin 1 0.05");
    let after = now();
    scratch.sh("perf record -N --no-bpf-event -e cpu-clock:u -o theirs -- ./spin 1 0.05
         touch -d @1000000000 own theirs
         for name in own theirs; do
             prec convert -i $name -o - > $name.pipe && prec archive -i $name -o $name.dir/
             for it in $name $name.pipe $name.dir; do prec export -i $it -o $it.parquet; done
         done");
    let ends = ["own", "theirs"]
        .map(|name| format!("SELECT max(epoch_us(time)) FROM '{name}*.parquet' GROUP BY filename"));
    let [own, theirs] = duckdb(&scratch, [&ends[0], &ends[1]]).map(|rows| {
        assert_eq!(rows, json!([rows[0], rows[0], rows[0]]));
        rows[0][0].as_u64().unwrap()
    });
    assert!((before..after).contains(&own), "{before} {own} {after}");
    assert_eq!((theirs as f64 / 1e7).round(), 1e8);
}

#[test]
#[ignore = "needs scripts/test"]
fn tracepoints_are_markers_with_fields_and_stacks() {
    let scratch = Scratch::new();
    let record = "prec -g -e cpu-clock -e syscalls:sys_enter_write -- dd if=/dev/zero of=/dev/null bs=77 count=5 status=none";
    scratch.sh(&format!("{record} && prec export --no-inline -o p.json.gz"));
    let firefox = Firefox::load(&scratch, "p.json.gz");
    let markers = firefox.ask("thread markers --list --has-stack");
    let markers = markers["flatMarkers"].as_array().unwrap();
    assert_eq!(markers.len(), 5);
    for marker in markers {
        assert_eq!(marker["name"], "syscalls:sys_enter_write");
        assert!(marker["label"].as_str().unwrap().ends_with("count: 0x0000004d"), "{marker}");
    }
    let stack = firefox.ask(&format!("marker stack {}", markers[0]["handle"]));
    assert!(stack["stack"]["frames"][0]["name"].as_str().unwrap().contains("write"), "{stack}");
    drop(firefox);

    scratch.sh("prec export --no-inline -o p.json.gz -e syscalls:sys_enter_write");
    let own = Firefox::load(&scratch, "p.json.gz").functions("t-0").into_values().map(|it| it[0]);
    assert_eq!(own.sum::<u64>(), 5);
}

#[test]
#[ignore = "needs scripts/test"]
fn a_groups_members_have_the_periods_that_report_gives_them() {
    let scratch = Scratch::new().with_workload("spin");
    scratch.sh("perf record -e '{cpu-clock,task-clock}:S' -F 20000 -a -o all.data -- ./spin 1 0.2");
    scratch.sh("prec export -i all.data --comms worker-0 --no-inline -o p.parquet");
    let report = scratch.json("prec report -i all.data --comms worker-0 --json -s comm");
    let events = report["events"].as_array().unwrap().iter();
    let expected: Vec<_> =
        events.map(|it| json!([it["name"], it["samples"], it["period"]])).collect();
    assert!(expected.len() == 2 && expected[1][1].as_u64() > Some(100), "{expected:?}");
    let query = "SELECT event, count(*), sum(period) FROM 'p.parquet' GROUP BY 1 ORDER BY 1";
    assert_eq!(duckdb(&scratch, [query]), [json!(expected)]);
}
