//! What became of each binary's profiles: a table or JSON, and warnings.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::io::{self, Write};

use serde_json::{Value, json};

use super::columns;
use crate::bolt::{Counts, Format, Inspection, Outcome, Readiness};
use crate::error::{Error, advice};
use crate::escape::{printable, printable_path};

const HEADINGS: [&str; 7] =
    ["Samples", "Matched", "Relocations", "Stripped", "Optimised", "Binary", "Output"];
const NUMBER_COLUMNS: usize = 2;

pub(crate) fn write(out: &mut impl Write, rows: &[Outcome]) -> io::Result<()> {
    columns::write(out, HEADINGS, NUMBER_COLUMNS, rows.iter().map(cells))
}

pub(crate) fn json(rows: &[Outcome], samples: u64) -> Value {
    json!({ "samples": samples, "binaries": Value::from_iter(rows.iter().map(json_row)) })
}

/// A whole system has hundreds of binaries with the same lack. Those that were not asked for by
/// name share a warning.
pub(crate) fn warnings(rows: &[Outcome]) -> Vec<String> {
    let mut all = Vec::new();
    let mut shared = BTreeMap::<String, Vec<&Outcome>>::new();
    for row in rows {
        let mut texts = cautions(row);
        if let Some(error) = row.error.as_ref().filter(|_| !row.has_failed()).map(Error::to_string)
        {
            match error.strip_prefix(&format!("{} ", name(row))) {
                Some(text) => texts.push(text.to_owned()),
                None => all.push(format!("{}: {error}", name(row))),
            }
        }
        for text in texts {
            if row.request.is_required {
                all.push(format!("{} {text}", name(row)));
            } else {
                shared.entry(text).or_default().push(row);
            }
        }
    }
    for (text, rows) in shared {
        let others =
            if rows.len() > 1 { format!(", like {} more,", rows.len() - 1) } else { String::new() };
        all.push(format!("{}{others} {text}", name(rows[0])));
    }
    all
}

fn name<'a>(row: &Outcome<'a>) -> Cow<'a, str> {
    printable_path(&row.request.binary.path)
}

fn cells(row: &Outcome) -> [String; HEADINGS.len()] {
    let fact = |pick: fn(Inspection) -> bool| {
        row.inspection().map_or("-", |it| if pick(it) { "yes" } else { "no" }).to_owned()
    };
    let outputs: Vec<_> = row.outputs.iter().map(|(_, path)| printable_path(path)).collect();
    [
        row.request.binary.counts.samples.to_string(),
        row.matched.map_or("-".to_owned(), |share| format!("{:.1}%", share * 100.0)),
        fact(|it| it.relocations),
        fact(|it| it.stripped),
        fact(|it| it.optimized),
        name(row).into_owned(),
        if outputs.is_empty() { "-".to_owned() } else { outputs.join("  ") },
    ]
}

fn json_row(row: &Outcome) -> Value {
    let (binary, inspection) = (&row.request.binary, row.inspection());
    let outputs =
        row.outputs.iter().map(|(format, path)| (format.extension(), path.to_string_lossy()));
    json!({
        "path": binary.path.to_string_lossy(),
        "build_id": binary.build_id.map(|id| id.to_string()),
        "samples": binary.counts.samples,
        "branch_samples": binary.counts.branch_samples,
        "events": binary.counts.events,
        "matched": row.matched,
        "relocations": inspection.map(|it| it.relocations),
        "stripped": inspection.map(|it| it.stripped),
        "optimized": inspection.map(|it| it.optimized),
        "output": row.outputs.last().map(|(_, path)| path.to_string_lossy()),
        "outputs": Value::from_iter(outputs),
        "error": row.error.as_ref().map(Error::to_string),
    })
}

/// Each is what follows the binary's name.
fn cautions(row: &Outcome) -> Vec<String> {
    let mut all = Vec::new();
    let (Some(inspection), Some((format, path))) = (row.inspection(), row.outputs.last()) else {
        return all;
    };
    let mut add = |cause: &str, remedy: &str| all.push(advice(cause, remedy));
    match (inspection.readiness(), format) {
        (_, Format::Autofdo) => {}
        (Readiness::Optimized, Format::Preagg) => add(
            "is already optimised, and its .preagg does not suit the original",
            "add --fdata, which translates it",
        ),
        (Readiness::Optimized, _) => {
            add(
                "is already optimised, so its profile is for the original",
                "give BOLT the original binary",
            );
        }
        (readiness, _) => {
            readiness.obstacle().into_iter().for_each(|(cause, remedy)| add(cause, remedy))
        }
    }
    if *format == Format::Preagg && path.extension().is_some_and(|it| it == "fdata") {
        add(
            "has branch stacks, so its profile is pre-aggregated, whatever its name",
            "add --fdata, or read it with llvm-bolt --pa",
        );
    }
    all.extend(mixtures(&row.request.binary.counts));
    all
}

/// What makes some counts a doubtful profile. Each is what follows the binary's name.
pub(crate) fn mixtures(counts: &Counts) -> Vec<String> {
    let mut all = Vec::new();
    // Some samples lack a stack, or have none of it here, in any recording.
    if counts.branch_samples > 0 && counts.branch_samples < counts.samples / 2 {
        let kept = if counts.prefers_branches() { "with" } else { "without" };
        all.push(format!(
            "has samples with and without branch stacks; BOLT takes one kind, and gets those {kept}"
        ));
    }
    if counts.events.len() > 1 && !counts.prefers_branches() {
        let events = Vec::from_iter(counts.events.iter().map(printable)).join(", ");
        all.push(format!("has samples of several events, which are added up: {events}"));
    }
    all
}
