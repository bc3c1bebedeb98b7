//! What became of each binary: a table or JSON, and warnings.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::Request;
use crate::bolt::{Counts, Format, Inspection, Readiness};
use crate::cli::message;
use crate::cli::output::{print_json, to_stdout};
use crate::error::{Error, Result};
use crate::escape::printable;
use crate::view::columns;

const HEADINGS: [&str; 7] =
    ["Samples", "Matched", "Relocations", "Stripped", "Optimised", "Binary", "Output"];
const NUMBER_COLUMNS: usize = 2;

pub(super) struct Row<'a> {
    pub request: &'a Request,
    pub matched: Option<f64>,
    /// The main one is the last.
    pub outputs: Vec<(Format, PathBuf)>,
    pub error: Option<Error>,
    /// The error is not the binary's own, as with a full disk.
    pub is_fatal: bool,
}

impl<'a> Row<'a> {
    pub fn new(request: &'a Request) -> Self {
        Self { request, matched: None, outputs: Vec::new(), error: None, is_fatal: false }
    }

    pub fn has_failed(&self) -> bool {
        self.error.is_some() && (self.is_fatal || self.request.is_required)
    }

    fn inspection(&self) -> Option<Inspection> {
        self.request.binary.subject.as_ref().ok().map(|subject| subject.inspection)
    }

    fn counts(&self) -> &Counts {
        &self.request.binary.counts
    }

    fn name(&self) -> Cow<'_, str> {
        shown(&self.request.binary.path)
    }

    fn cells(&self) -> [String; HEADINGS.len()] {
        let fact = |pick: fn(Inspection) -> bool| {
            self.inspection().map_or("-", |it| if pick(it) { "yes" } else { "no" }).to_owned()
        };
        let outputs: Vec<_> = self.outputs.iter().map(|(_, path)| shown(path)).collect();
        [
            self.counts().samples.to_string(),
            self.matched.map_or("-".to_owned(), |share| format!("{:.1}%", share * 100.0)),
            fact(|it| it.relocations),
            fact(|it| it.stripped),
            fact(|it| it.optimized),
            self.name().into_owned(),
            if outputs.is_empty() { "-".to_owned() } else { outputs.join("  ") },
        ]
    }

    fn json(&self) -> Value {
        let (binary, inspection) = (&self.request.binary, self.inspection());
        let outputs =
            self.outputs.iter().map(|(format, path)| (format.extension(), path.to_string_lossy()));
        json!({
            "path": binary.path.to_string_lossy(),
            "build_id": binary.build_id.map(|id| id.to_string()),
            "samples": binary.counts.samples,
            "branch_samples": binary.counts.branch_samples,
            "events": binary.counts.events,
            "matched": self.matched,
            "relocations": inspection.map(|it| it.relocations),
            "stripped": inspection.map(|it| it.stripped),
            "optimized": inspection.map(|it| it.optimized),
            "output": self.outputs.last().map(|(_, path)| path.to_string_lossy()),
            "outputs": Value::from_iter(outputs),
            "error": self.error.as_ref().map(Error::to_string),
        })
    }

    /// Each is what follows the binary's name.
    fn cautions(&self) -> Vec<String> {
        let mut all = Vec::new();
        let (Some(inspection), Some((format, path))) = (self.inspection(), self.outputs.last())
        else {
            return all;
        };
        let mut add = |cause: &str, remedy: &str| all.push(format!("{cause}\n  fix: {remedy}"));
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
        all.extend(mixtures(self.counts()));
        all
    }
}

/// What makes some counts a doubtful profile. Each is what follows the binary's name.
pub(super) fn mixtures(counts: &Counts) -> Vec<String> {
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

/// Sorts the rows by rank.
pub(super) fn print(rows: &mut [Row], samples: u64, as_json: bool) -> Result<()> {
    rows.sort_by_key(|row| {
        let rank = row.inspection().unwrap_or_default().rank(row.counts().samples);
        (row.outputs.is_empty(), rank, &row.request.binary.path)
    });
    if as_json {
        print_json(
            &json!({ "samples": samples, "binaries": Value::from_iter(rows.iter().map(Row::json)) }),
        )?;
    } else if !rows.is_empty() {
        let cells = rows.iter().map(Row::cells);
        to_stdout(|out| Ok(columns::write(out, HEADINGS, NUMBER_COLUMNS, cells)?))?;
    }
    warn(rows);
    Ok(())
}

/// A whole system has hundreds of binaries with the same lack. Those that were not asked for by
/// name share a warning.
fn warn(rows: &[Row]) {
    let mut shared = BTreeMap::<String, Vec<&Row>>::new();
    for row in rows {
        let mut texts = row.cautions();
        if let Some(error) = row.error.as_ref().filter(|_| !row.has_failed()).map(Error::to_string)
        {
            match error.strip_prefix(&format!("{} ", row.name())) {
                Some(text) => texts.push(text.to_owned()),
                None => message::warning(format_args!("{}: {error}", row.name())),
            }
        }
        for text in texts {
            if row.request.is_required {
                message::warning(format_args!("{} {text}", row.name()));
            } else {
                shared.entry(text).or_default().push(row);
            }
        }
    }
    for (text, rows) in shared {
        let others =
            if rows.len() > 1 { format!(", like {} more,", rows.len() - 1) } else { String::new() };
        message::warning(format_args!("{}{others} {text}", rows[0].name()));
    }
    rows.iter().filter(|row| row.has_failed()).flat_map(|row| &row.error).for_each(message::error);
}

fn shown(path: &Path) -> Cow<'_, str> {
    printable(path.as_os_str().as_bytes())
}
