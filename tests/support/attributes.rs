//! Comparing the attributes that prec and stock perf use for the same command line.
#![allow(dead_code, reason = "each test binary uses its own part")]

use std::collections::BTreeMap;

use crate::support::Scratch;

/// An attribute's fields that are not zero, under perf's names.
pub type Fields = BTreeMap<String, String>;

/// What differs by design: tracking, ids, watermarks, and when events start.
const IGNORED: &[&str] = &[
    "size",
    "mmap",
    "mmap2",
    "mmap_data",
    "comm",
    "comm_exec",
    "task",
    "ksymbol",
    "bpf_event",
    "build_id",
    "namespaces",
    "cgroup",
    "context_switch",
    "watermark",
    "wakeup_events",
    "disabled",
    "enable_on_exec",
];

/// Both tools' spellings, brought to one.
fn normalise(pairs: impl Iterator<Item = (String, String)>) -> Fields {
    let mut fields = Fields::new();
    for (key, value) in pairs {
        let key = match key.trim().trim_matches(['{', '}']).split(',').next().unwrap().trim() {
            "sample_freq" => "sample_period",
            "bp_addr" => "config1",
            "bp_len" => "config2",
            key => key,
        };
        // Newer perf adds a name in parentheses.
        let mut value = value.trim().split(' ').next().unwrap().to_owned();
        if key.ends_with("sample_type") || key == "read_format" {
            let is_id = |bit: &&str| matches!(*bit, "ID" | "IDENTIFIER");
            let mut bits: Vec<_> = value.split('|').filter(|bit| !is_id(bit)).collect();
            bits.sort_unstable();
            value = bits.join("|");
        }
        if !IGNORED.contains(&key) && !matches!(value.as_str(), "0" | "") {
            fields.insert(key.to_owned(), value);
        }
    }
    fields
}

/// The attributes in a recording, without the tracking event, as `perf evlist -v` shows them.
pub fn stored(scratch: &Scratch, recording: &str) -> Vec<Fields> {
    let listing = scratch.sh(&format!("perf evlist -v -i {recording}"));
    let events =
        listing.lines().filter(|line| !line.starts_with("dummy") && !line.starts_with('#'));
    let parse = |line: &str| {
        // A union is printed as `{ a, b }: value`.
        let mut rest = line.split_once(": ").unwrap().1;
        normalise(std::iter::from_fn(|| {
            let (key, after) = rest.split_once(": ")?;
            let (value, after) = after.split_once(", ").unwrap_or((after, ""));
            rest = after;
            Some((key.to_owned(), value.to_owned()))
        }))
    };
    events.map(parse).collect()
}

/// Records `true` with both tools, each run by `prefix`, and checks that they store the same.
#[track_caller]
pub fn assert_same_stored(scratch: &Scratch, prefix: &str, flags: &str) -> Vec<Fields> {
    scratch.sh(&format!("{prefix} prec record {flags} -o ours true"));
    scratch.sh(&format!("{prefix} perf record --no-bpf-event -B -N {flags} -o theirs true"));
    let ours = stored(scratch, "ours");
    assert!(!ours.is_empty());
    assert_eq!(ours, stored(scratch, "theirs"), "prec (left) and perf (right) for `{flags}`");
    ours
}

/// Checks that both tools first ask the kernel for the same attribute, whatever it answers.
#[track_caller]
pub fn assert_same_attempted(scratch: &Scratch, prefix: &str, flags: &str) -> Fields {
    let pair = |(key, value): (&str, &str)| (key.to_owned(), value.to_owned());
    let ours = scratch.run(&format!("{prefix} prec record -v {flags} -o ours true")).stderr;
    let line = ours
        .lines()
        .find(|line| line.starts_with("prec: attribute "))
        .unwrap_or_else(|| panic!("{ours}"));
    let ours = normalise(
        line.rsplit_once(": ")
            .unwrap()
            .1
            .split(' ')
            .filter_map(|word| word.split_once('='))
            .map(pair),
    );

    let theirs = scratch
        .run(&format!("{prefix} perf record -vv --no-bpf-event -B -N {flags} -o theirs true"))
        .stderr;
    let block =
        theirs.split("perf_event_attr:\n").skip(1).find(|block| block.contains("sample_type"));
    let lines = block
        .unwrap_or_else(|| panic!("{theirs}"))
        .lines()
        .take_while(|line| line.starts_with("  "));
    let theirs = normalise(
        lines
            .filter_map(|line| {
                line.trim().split_at_checked(line.trim().find('}').or(line.trim().find(' '))? + 1)
            })
            .map(pair),
    );
    assert_eq!(ours, theirs, "prec (left) and perf (right) for `{flags}`");
    ours
}
