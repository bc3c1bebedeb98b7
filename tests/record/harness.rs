//! Steps that many of the recording tests take.

use std::collections::BTreeMap;

use rustix::process::Signal;

use crate::support::{Running, Scratch, wait_until};

/// Both layouts, plain and compressed. Each writes `out`.
pub const LAYOUTS: [&str; 4] = ["-o out", "-o out -z", "-o out/", "-o out -M -z"];
/// A rate that does not depend on the PMU: a sample for each half millisecond of CPU time.
pub const TIMER: &str = "-e cpu-clock -F 2000";

pub fn with_spin() -> Scratch {
    Scratch::new().with_workload("spin")
}

/// Starts prec, and waits until it is recording.
pub fn start_recorder(scratch: &Scratch, flags: &str) -> Running {
    wait_until_recording(scratch.spawn(&format!("exec prec -v {flags}")))
}

pub fn wait_until_recording(recorder: Running) -> Running {
    wait_until("the recorder", || {
        let said = recorder.stderr_so_far();
        assert!(!said.contains("error"), "{said}");
        said.contains("prec: recording\n")
    });
    recorder
}

/// A workload that prints its ids, and waits for SIGUSR1.
pub struct Held {
    process: Running,
    pub pid: u32,
    pub tids: Vec<u32>,
}

impl Held {
    pub fn start(scratch: &Scratch, line: &str) -> Self {
        let process = scratch.spawn(&format!("exec {line}"));
        wait_until(line, || process.stdout_so_far().ends_with('\n'));
        let ids: Vec<u32> =
            process.stdout_so_far().split_whitespace().map(|id| id.parse().unwrap()).collect();
        Self { process, pid: ids[0], tids: ids[1..].to_vec() }
    }

    pub fn release(&self) {
        self.process.signal(Signal::USR1);
    }

    pub fn run_to_end(self) {
        self.release();
        self.wait();
    }

    pub fn wait(self) {
        self.process.wait().success();
    }
}

#[derive(Debug)]
pub struct Sample {
    pub comm: String,
    pub pid: u32,
    pub tid: u32,
    pub symbol: String,
}

/// The samples that stock perf reads, for programs whose names have no spaces. perf may not warn.
#[track_caller]
pub fn samples(scratch: &Scratch, perf_flags: &str) -> Vec<Sample> {
    let ended =
        scratch.run(&format!("perf script -G -F comm,pid,tid,ip,sym {perf_flags}")).success();
    assert!(
        !ended.stderr.contains("order") && !ended.stderr.contains("unknown"),
        "{}",
        ended.stderr
    );
    let parse = |line: &str| {
        let [comm, ids, _, symbol, ..] = line.split_whitespace().collect::<Vec<_>>()[..] else {
            panic!("{line}")
        };
        let (pid, tid) = ids.split_once('/').unwrap();
        // A thread that is exiting has lost its id.
        Sample {
            comm: comm.into(),
            pid: pid.parse().unwrap_or(0),
            tid: tid.parse().unwrap_or(0),
            symbol: symbol.into(),
        }
    };
    ended.stdout.lines().map(parse).collect()
}

/// The samples in spin's three leaves, by thread name.
pub fn work_by_name(samples: &[Sample]) -> BTreeMap<&str, usize> {
    let mut counts = BTreeMap::new();
    for sample in samples.iter().filter(|sample| sample.symbol.starts_with("leaf_")) {
        *counts.entry(sample.comm.as_str()).or_default() += 1;
    }
    counts
}

/// Checks that exactly these workers were sampled, each for `seconds` at [`TIMER`]'s rate, and
/// that their time splits 6:3:1.
#[track_caller]
pub fn assert_workers(samples: &[Sample], workers: &[u32], seconds: f64) {
    let counts = work_by_name(samples);
    let names: Vec<_> = workers.iter().map(|number| format!("worker-{number}")).collect();
    assert_eq!(counts.keys().copied().collect::<Vec<_>>(), names);
    counts.values().for_each(|&count| assert_about(count, seconds * 2000.0));
    let total: usize = counts.values().sum();
    for (leaf, expected) in [("leaf_six", 0.6), ("leaf_three", 0.3), ("leaf_one", 0.1)] {
        let share =
            samples.iter().filter(|sample| sample.symbol == leaf).count() as f64 / total as f64;
        assert!((share - expected).abs() < 0.1, "{leaf} has {share:.2} of {total} samples");
    }
}

/// The margin is for time that a hypervisor steals. It still tells once from twice.
#[track_caller]
pub fn assert_about(count: usize, expected: f64) {
    assert!(
        (0.7..1.6).contains(&(count as f64 / expected)),
        "{count} samples, for about {expected}"
    );
}

pub fn info(scratch: &Scratch, recording: &str) -> serde_json::Value {
    scratch.json(&format!("prec info --json -i {recording}"))
}

/// The names in a directory, sorted.
pub fn listing(scratch: &Scratch, directory: &str) -> Vec<String> {
    scratch.sh(&format!("ls -A {directory}")).lines().map(str::to_owned).collect()
}

pub fn last_cpu() -> u32 {
    prec::CpuMap::online().unwrap().iter().last().unwrap()
}
