//! `prec doctor --self-test`.

use serde_json::Value;

use crate::support::{AS_NOBODY, PREC, Scratch, compile};

/// Each check that was made, as `MODE: CHECK`, if its verdict is `is_right`.
pub fn checks(report: &str, is_right: bool) -> Vec<String> {
    let report: Value = serde_json::from_str(report).unwrap();
    let mut names = Vec::new();
    for mode in report["modes"].as_array().unwrap() {
        let checks = mode["checks"].as_array().unwrap().iter().filter(|it| it["ok"] == is_right);
        let name = |it: &Value| it["name"].as_str().unwrap().to_owned();
        names.extend(checks.map(|check| format!("{}: {}", name(mode), name(check))));
    }
    names
}

#[test]
fn a_stripped_binary_passes_for_an_ordinary_user_and_names_nobody() {
    let scratch = Scratch::new();
    scratch.sh(&format!("chmod 777 . && mkdir -m 777 alice && strip -o alice/prec '{PREC}'"));
    let run =
        format!("{AS_NOBODY} env USER=alice TMPDIR=alice PATH= alice/prec doctor --self-test");
    let ended = scratch.run(&format!("unshare -u sh -c 'hostname wonderland; {run}'"));
    let table = ended.stdout.clone();
    assert_eq!(ended.code, Some(0), "{table}{}", ended.stderr);
    let rows: Vec<_> =
        table.lines().map(|row| row.split_whitespace().collect::<Vec<_>>().join(" ")).collect();
    for start in [
        "default ok samples",
        "default ok share",
        "-g ok right stacks",
        "unwind ok right stacks",
        "-c 1 ok page faults 4000",
        "software group ok page faults",
    ] {
        assert!(rows.iter().any(|row| row.starts_with(start)), "{start}:\n{table}");
    }
    assert!(!["alice", "wonderland", "nobody"].iter().any(|name| table.contains(name)), "{table}");
    assert_eq!(scratch.sh("ls alice"), "prec\n");
}

#[test]
fn it_catches_short_stacks_and_missing_samples() {
    let kernel = compile("wrong_samples.c", &["-shared", "-fPIC"]);
    let line = format!("LD_PRELOAD='{}' prec doctor --self-test --json", kernel.display());
    let ended = Scratch::new().run(&line).exits(1).says("wrong here in these modes: -g, -c 1\n");
    assert_eq!(checks(&ended.stdout, false), ["-g: right stacks", "-c 1: page faults"]);
    assert!(checks(&ended.stdout, true).contains(&"-g: share".to_owned()));
}

#[test]
fn a_recording_that_fails_is_wrong_and_its_error_names_no_directory() {
    let scratch = Scratch::new();
    let full = "mkdir alice && mount -t tmpfs -o nr_inodes=2 none alice";
    let line = crate::unshared(&format!("{full} && TMPDIR=$PWD/alice prec doctor --self-test"));
    let table = scratch.run(&line).exits(1).stdout;
    assert!(table.contains("WRONG") && table.contains("TMPDIR/perf.data"), "{table}");
    assert!(!table.contains("alice"), "{table}");
}
