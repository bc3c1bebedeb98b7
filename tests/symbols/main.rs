//! Names and lines in reports of real recordings, beside stock perf's.

#[path = "../support/mod.rs"]
mod support;

mod debug_files;
mod debuginfod;
mod jit;
mod kernel;
mod planted;
mod processes;
mod programs;
mod replaced;

use std::collections::BTreeMap;

use support::{Ended, Running, Scratch, wait_until, workload_source};

/// A workload's tenth of a second gives about 400 samples.
const RECORD: &str = "prec record -e cpu-clock -F 4000";
const PERF_RECORD: &str = "perf record -e cpu-clock -F 4000";
/// Far fewer than a hot function gets, and far more than a stray one.
const MANY: u64 = 40;

/// Samples by the values of the sort keys, joined by spaces.
type Counts = BTreeMap<String, u64>;

/// The command that builds `named.c` as `output`, with its hot function called `name`.
fn named(name: &str, output: &str) -> String {
    format!("{} -DNAME={name} -o {output}", cc("named.c"))
}

fn cc(file: &str) -> String {
    let flags = "-O2 -g -fno-omit-frame-pointer -fno-optimize-sibling-calls -Wl,--build-id";
    format!("cc {flags} '{}'", workload_source(file).display())
}

struct Report {
    counts: Counts,
    ended: Ended,
}

impl Report {
    /// `prec report` of `perf.data`, sorted by `keys`.
    #[track_caller]
    fn of(scratch: &Scratch, keys: &str, flags: &str) -> Self {
        Self::from(
            scratch.run(&format!("prec report --json --no-children --sort {keys} {flags}")),
            keys,
        )
    }

    #[track_caller]
    fn from(ended: Ended, keys: &str) -> Self {
        let ended = ended.success();
        let json: serde_json::Value = serde_json::from_str(&ended.stdout).unwrap();
        let mut counts = Counts::new();
        for row in json["events"][0]["rows"].as_array().unwrap() {
            let text = |key| row[key].as_str().map_or_else(|| row[key].to_string(), str::to_owned);
            let values: Vec<_> = keys.split(',').map(text).collect();
            *counts.entry(values.join(" ")).or_default() += row["samples"].as_u64().unwrap();
        }
        Self { counts, ended }
    }

    #[track_caller]
    fn has(self, row: &str) -> Self {
        let count = self.counts.get(row).copied().unwrap_or(0);
        assert!(count >= MANY, "`{row}` is not hot in {:#?}\n{}", self.counts, self.ended.stderr);
        self
    }

    /// Only whole words count, since a stray sample may be in any of the kernel's functions.
    #[track_caller]
    fn lacks(self, text: &str) -> Self {
        let words = |text: &str| {
            format!(" {} ", text.replace(|c: char| !c.is_alphanumeric() && c != '_', " "))
        };
        assert!(
            !self.counts.keys().any(|row| words(row).contains(&words(text))),
            "`{text}` is in {:#?}",
            self.counts
        );
        self
    }

    #[track_caller]
    fn says_once(self, text: &str) -> Self {
        assert_eq!(self.ended.stderr.matches(text).count(), 1, "{}", self.ended.stderr);
        self
    }

    #[track_caller]
    fn without_warnings(self) -> Self {
        assert_eq!(self.ended.stderr, "");
        self
    }

    /// Checks a report by `dso,sym`: each function of `dso` that perf names has perf's count.
    #[track_caller]
    fn agrees_with_perf(self, scratch: &Scratch, dso: &str) -> Self {
        let mut expected = Counts::new();
        for line in scratch.sh("perf script -G -F ip,sym,dso").lines() {
            let (name, path) = line.trim().split_once(' ').unwrap().1.rsplit_once(" (").unwrap();
            let is_in_dso = path.trim_end_matches(')').rsplit('/').next() == Some(dso);
            // perf 6.1 takes some stubs for `_init`, and misnames others.
            if is_in_dso && !["[unknown]", "_init"].contains(&name) && !name.ends_with("plt") {
                *expected.entry(format!("{dso} {name}")).or_default() += 1;
            }
        }
        assert!(expected.values().sum::<u64>() >= MANY, "{dso}: {expected:#?}");
        let mut found = self.counts.clone();
        found.retain(|row, _| expected.contains_key(row));
        assert_eq!(found, expected, "{:#?}", self.counts);
        self
    }
}

/// Records a command that creates `done` and then waits. The recording ends there, and the
/// command lives on until the result is dropped.
fn record_and_keep_alive(scratch: &Scratch, command: &str) -> Running {
    scratch.sh("mkfifo go");
    let workload = scratch.spawn(&format!("echo $$ > pid; read < go; exec {command}"));
    let wait_for_done = "sh -c 'echo > go; until [ -e done ]; do sleep 0.02; done'";
    wait_until("the workload to start", || scratch.path("pid").exists());
    scratch.sh(&format!("{RECORD} -p {} -- {wait_for_done}", workload.pid()));
    workload
}

/// The line in which `named.c` spends its time, as `--sort srcline` has it.
fn hot_line() -> String {
    let source = std::fs::read_to_string(workload_source("named.c")).unwrap();
    format!(
        "named.c:{}",
        1 + source.lines().position(|line| line.contains("The hot line")).unwrap()
    )
}
