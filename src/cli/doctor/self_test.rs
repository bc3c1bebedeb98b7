//! `prec doctor --self-test`.

use std::io::Write;

use serde_json::json;

use crate::cli::output::{print_json, to_stdout};
use crate::doctor::{SelfTest, TestedMode};
use crate::error::Result;
use crate::view::columns;

const VERSION: &str = env!("CARGO_PKG_VERSION");

pub(super) fn run(as_json: bool) -> Result<()> {
    let test = SelfTest::run()?;
    let SelfTest { kernel, architecture, processor, pmus, paranoid, modes } = &test;
    if as_json {
        print_json(&json!({
            "version": VERSION, "kernel": kernel, "architecture": architecture,
            "processor": processor, "pmus": pmus, "perf_event_paranoid": paranoid,
            "modes": modes.iter().map(describe).collect::<Vec<_>>(),
        }))?;
    } else {
        let pmus = if pmus.is_empty() { "none".to_owned() } else { pmus.join(", ") };
        let paranoid = paranoid.map_or("unknown".to_owned(), |level| level.to_string());
        to_stdout(|out| {
            writeln!(out, "prec {VERSION} on Linux {kernel} {architecture}, paranoid {paranoid}")?;
            writeln!(out, "processor: {processor}\nPMUs: {pmus}\n")?;
            let headings = ["mode", "result", "check", "expected", "found"];
            Ok(columns::write(out, headings, 0, modes.iter().flat_map(rows))?)
        })?;
    }
    test.outcome()
}

fn rows(TestedMode { name, checks }: &TestedMode) -> Vec<[String; 5]> {
    let row = |result: &str, check: &str, expected: &str, found: &str| {
        [name, result, check, expected, found].map(str::to_owned)
    };
    match checks {
        Err(reason) => vec![row("not offered", "", "", reason.cause())],
        Ok(checks) => (checks.iter())
            .map(|it| {
                row(if it.is_right { "ok" } else { "WRONG" }, it.name, &it.expected, &it.found)
            })
            .collect(),
    }
}

fn describe(TestedMode { name, checks }: &TestedMode) -> serde_json::Value {
    let not_offered = checks.as_ref().err().map(|reason| reason.cause());
    let checks = checks.iter().flatten().map(|it| {
        json!({"name": it.name, "ok": it.is_right, "expected": it.expected, "found": it.found})
    });
    json!({"name": name, "not_offered": not_offered, "checks": checks.collect::<Vec<_>>()})
}
