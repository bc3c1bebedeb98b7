//! Public recordings from other machines, some with branch stacks.

use std::io::Write;

use serde_json::{Map, Value};

use crate::support::Scratch;
use crate::{CONSUMERS, OTHER_RECORDS, compare, compare_except};

#[test]
fn every_recording_prints_as_in_perf() {
    let Ok(root) = std::env::var("PREC_CORPUS") else {
        // The test harness hides what `eprintln!` prints.
        std::io::stderr().write_all(b"PREC_CORPUS is not set: the corpus was not run\n").unwrap();
        return;
    };
    let text = std::fs::read_to_string(format!("{root}/expected.json")).unwrap();
    let expected: Map<String, Value> = serde_json::from_str(&text).unwrap();
    let (scratch, mut with_branches) = (Scratch::new(), 0);
    for (name, expected) in expected {
        let input = format!("-f -i {root}/{name}");
        let samples = scratch.sh(&format!("prec script {input} -G -F event"));
        assert_eq!(samples.lines().count(), expected["samples"], "{name}");
        if name.starts_with("newer/") {
            continue;
        }
        // With no build id to stop it, perf names another kernel's code by this one's symbols.
        let is_guess = |_: &str, ours: &str| {
            ours.ends_with(" [unknown] ([vdso])")
                || name.contains("piped") && ours.ends_with(" [unknown] ([kernel.kallsyms])")
        };
        compare_except(&scratch, &format!("{input} {OTHER_RECORDS}"), is_guess);
        if name.contains("branch") {
            for flags in CONSUMERS.iter().filter(|flags| flags.contains("brstack")) {
                with_branches +=
                    compare(&scratch, &format!("{input} {flags}")).matches("/P/").count();
            }
        }
    }
    assert!(with_branches > 0);
}
