//! Samples that are weighed by how few threads were running.

use std::collections::BTreeSet;

use prec_kernel_abi::attr::Flags;
use prec_kernel_abi::record::misc::{SWITCH_OUT, SWITCH_OUT_PREEMPT};
use serde_json::json;

use crate::stream::{Hit, Stream, hit};
use crate::support::Scratch;
use crate::{Counts, counts, rows, sums};

const IN: u16 = 0;

fn work(pid: i32, ip: u64) -> Hit<'static> {
    Hit { period: 600, ..hit(pid, ip) }
}

/// `make` works alone for 6 samples in `serial`, and then beside `cc` for 4 each in `parallel`.
fn job() -> Scratch {
    let mut stream = Stream::with(Flags::CONTEXT_SWITCH);
    stream.exec(1, b"make").map(1, 0x1000, "/serial").map(1, 0x2000, "/parallel");
    stream.samples(3, work(1, 0x1000)).fork(1, 2).switch(2, IN).exec(2, b"cc");
    stream.map(2, 0x2000, "/parallel").samples(4, work(1, 0x2000)).samples(4, work(2, 0x2000));
    stream.switch(2, SWITCH_OUT | SWITCH_OUT_PREEMPT).samples(2, work(1, 0x1000));
    stream.switch(2, IN).switch(2, SWITCH_OUT).samples(1, work(1, 0x1000));
    stream.switch(1, SWITCH_OUT).scratch()
}

fn table(scratch: &Scratch, flags: &str) -> Vec<String> {
    let text = scratch.sh(&format!("prec report -g none {flags}"));
    let shown = text.lines().filter(|it| it.contains('%') || it.contains("  Shared Object"));
    shown.map(|it| it.split_whitespace().collect::<Vec<_>>().join(" ")).collect()
}

#[test]
fn each_sample_is_shared_among_the_threads_that_run() {
    let scratch = job();
    let text = |flags: &str| table(&scratch, &format!("--no-children {flags}"));
    let by_latency =
        ["# Latency Overhead Shared Object", "60.00% 42.86% serial", "40.00% 57.14% parallel"];
    assert_eq!(text("--latency -s dso"), by_latency);
    assert_eq!(text("-s latency,dso"), by_latency);
    assert_eq!(text("-s dso")[..2], ["# Overhead Shared Object", "57.14% parallel"]);
    assert_eq!(text("-s dso -F +latency")[1], "57.14% 40.00% parallel");
    assert_eq!(text("-F latency,sample,dso")[1], "60.00% 6 serial");
    assert_eq!(text("--latency -s dso --parallelism 2-8")[1..], by_latency[2..]);
    assert_eq!(text("--latency -s dso -c cc")[1..], ["20.00% 28.57% parallel"]);
    assert_eq!(
        text("-H -s latency,parallelism,comm"),
        [
            "60.00% 42.86% 1",
            "60.00% 42.86% make",
            "40.00% 57.14% 2",
            "20.00% 28.57% cc",
            "20.00% 28.57% make"
        ]
    );
    assert_eq!(
        table(&scratch, "--children --latency -s dso")[..2],
        ["# Latency Children Latency Self Shared Object", "60.00% 42.86% 60.00% 42.86% serial"]
    );
    let report = scratch.json("prec report --json --no-children --latency -s parallelism");
    let row = json!({
        "parallelism": 2, "samples": 8, "period": 4800, "percent": 100.0 * 8.0 / 14.0,
        "latency_period": 2400, "latency_percent": 40.0,
    });
    assert_eq!(
        (&rows(&report["events"][0])[1], &report["events"][0]["period"]),
        (&row, &json!(8400))
    );
}

#[test]
fn a_thread_that_was_running_before_the_recording_counts() {
    let mut stream = Stream::with(Flags::CONTEXT_SWITCH);
    // The first thread never leaves its CPU, and the second never gets one.
    stream.samples(1, work(1, 1)).samples(3, work(2, 1)).switch(2, SWITCH_OUT);
    let scratch = stream.samples(2, work(1, 1)).scratch();
    let report = scratch.json("prec report --json --latency -s pid");
    assert_eq!(sums(&report, "pid", "latency_period"), counts([("1", 1800), ("2", 900)]));
}

#[test]
fn exports_are_weighed_by_latency() {
    let scratch = job();
    let folded = |flags: &str| {
        scratch.sh(&format!("prec export -o - --format folded {flags} | sed 's/.* //' | sort -n"))
    };
    assert_eq!([folded(""), folded("--latency")], ["3600\n4800\n", "2400\n3600\n"]);
    assert_eq!(folded("--latency --parallelism 2"), "2400\n");
    let picture = scratch.sh("prec export -o - --format svg --latency");
    assert!(picture.contains(" by latency: 6.00 µs in 14 samples"));
    scratch.run("prec export --latency -o p.json").exits(2).says("Firefox");
}

/// The latency of each function, from the switches and samples that stock perf lists.
fn replay(scratch: &Scratch) -> Counts {
    let script =
        "perf script -G --ns -F tid,time,period,ip,sym --show-switch-events --show-task-events";
    let (mut running, mut latency) = (BTreeSet::new(), Counts::new());
    for line in scratch.sh(script).lines() {
        let words: Vec<_> = line.split_whitespace().collect();
        let tid: i32 = words[0].parse().unwrap();
        match words[2..] {
            ["PERF_RECORD_SWITCH", "IN", ..] | ["PERF_RECORD_COMM", "exec:", ..] => {
                running.insert(tid);
            }
            ["PERF_RECORD_SWITCH", ..] => _ = running.remove(&tid),
            [record, ..] if record.starts_with("PERF_RECORD_EXIT") => _ = running.remove(&tid),
            [period, _, name @ ("serial" | "parallel")] => {
                let share = period.parse::<u64>().unwrap() / running.len() as u64;
                *latency.entry(name.to_owned()).or_default() += share;
            }
            _ => {}
        }
    }
    latency
}

#[test]
#[ignore = "needs scripts/test"]
fn a_real_job_has_the_latency_that_its_switches_give() {
    let scratch = Scratch::new().with_workload("phases");
    for recorder in ["perf record --switch-events", "prec record --latency"] {
        scratch.sh(&format!("{recorder} -e cpu-clock -c 600000 -- ./phases 0.2"));
        let report = scratch.json("prec report --json --latency -s sym -S serial,parallel");
        let expected = replay(&scratch);
        assert_eq!(expected.len(), 2);
        assert_eq!(sums(&report, "sym", "latency_period"), expected, "{recorder}");
    }
    // A recording that was made for latency has it unasked, in the order of CPU time.
    let report = scratch.json("prec report --json -s sym");
    let first = &rows(&report["events"][0])[0];
    assert!(first["sym"] == "parallel" && first["latency_percent"].is_f64(), "{first}");
    let [latency, period] = ["latency_period", "period"]
        .map(|field| sums(&report, "sym", field).values().sum::<u64>() as f64);
    let has_column = scratch.sh("prec report").contains("# Overhead   Latency  Command");
    assert_eq!(has_column, latency / period < 0.995);

    scratch.sh("taskset -c 0 prec record --latency -e cpu-clock -- ./phases 0.02");
    assert!(!scratch.sh("prec report").contains("Latency"));
}

#[test]
#[ignore = "needs scripts/test"]
fn the_running_time_of_a_wall_recording_has_a_latency() {
    let scratch = Scratch::new().with_workload("phases");
    scratch.sh("prec record --wall -e cpu-clock -c 600000 -- ./phases 0.1");
    let report =
        scratch.json("prec report --json --latency -e cpu-clock -s sym -S serial,parallel");
    let expected = replay(&scratch);
    assert_eq!(expected.len(), 2);
    assert_eq!(sums(&report, "sym", "latency_period"), expected);
    let folded = "prec export --latency --no-inline -o - --format folded | grep ';serial '";
    let serial = scratch.run(folded).success().says("wall is left out").stdout;
    let weights = serial.lines().map(|it| it.rsplit(' ').next().unwrap().parse::<u64>().unwrap());
    assert_eq!(weights.sum::<u64>(), expected["serial"]);
    scratch.run("prec report -s prio").exits(2).says("record a tracepoint");
}

#[test]
fn latency_is_refused_where_it_has_no_meaning() {
    let scratch = Stream::new().samples(1, hit(1, 1)).scratch();
    for command in [
        "report --latency",
        "report -s parallelism",
        "report --parallelism 1",
        "report -F latency,sym",
        "export --latency -o p.svg",
    ] {
        let ended = scratch.run(&format!("prec {command}")).exits(2);
        ended.says("no context switches").says("record with --latency");
    }
    scratch.run("prec report --parallelism 0-2").exits(2).says("above zero");
    scratch.run("prec report --latency -b").exits(2).says("does not apply to branches");
    scratch.run("prec report --latency --weight size").exits(2).says("cannot be used with");
    scratch.run("prec record --latency -a true").exits(2).says("one job");
}
