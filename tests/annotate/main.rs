//! `prec annotate`, stripped binaries, and the ways to spell names.

#[path = "../analyse/stream.rs"]
#[allow(dead_code, reason = "the other suite uses the rest")]
mod stream;
#[path = "../support/mod.rs"]
mod support;

mod code;
mod names;
mod sources;
mod stripped;

use std::collections::BTreeMap;

use serde_json::Value;
use support::{Scratch, workload_source};

const RECORD: &str = "prec record -q -e cpu-clock -F 4000";
const CC: &str = "cc -O2 -g -fno-omit-frame-pointer -Wl,--build-id";
/// Far fewer than a hot function gets.
const MANY: u64 = 40;

/// `app`, built here from a copy of `named.c`, and a recording in which `hot` is hot.
fn recorded() -> Scratch {
    let (scratch, sources) = (Scratch::new(), workload_source(""));
    scratch.sh(&format!(
        "cp '{0}/named.c' '{0}/burn.h' . && {CC} -DNAME=hot named.c -o app && {RECORD} -g ./app",
        sources.display()
    ));
    scratch
}

/// The first function of `prec annotate --json`.
#[track_caller]
fn annotated(scratch: &Scratch, words: &str) -> Value {
    scratch.json(&format!("prec annotate --json {words}"))["functions"][0].take()
}

fn list<'a>(value: &'a Value, key: &str) -> &'a [Value] {
    value[key].as_array().unwrap()
}

/// Samples by address, for every instruction.
fn counts(function: &Value) -> BTreeMap<u64, u64> {
    let pair = |it: &Value| (it["address"].as_u64().unwrap(), it["samples"].as_u64().unwrap());
    list(function, "instructions").iter().map(pair).collect()
}

/// With single spaces.
fn texts(function: &Value) -> Vec<String> {
    let text =
        |it: &Value| Vec::from_iter(it["text"].as_str().unwrap().split_whitespace()).join(" ");
    list(function, "instructions").iter().map(text).collect()
}

fn hottest_line(function: &Value) -> &Value {
    list(function, "lines").iter().max_by_key(|it| it["samples"].as_u64()).unwrap()
}

/// Samples by function.
fn report(scratch: &Scratch, flags: &str) -> BTreeMap<String, u64> {
    let json = scratch.json(&format!("prec report --json --no-children -s sym {flags}"));
    let row =
        |it: &Value| (it["sym"].as_str().unwrap().to_owned(), it["samples"].as_u64().unwrap());
    list(&json["events"][0], "rows").iter().map(row).collect()
}
