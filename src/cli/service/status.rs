//! `prec service status`.

use std::collections::BTreeSet;
use std::io::{self, Write};
use std::path::PathBuf;

use serde_json::{Value, json};

use super::printable_lines;
use crate::cli::message;
use crate::cli::output::{print_json, to_stdout};
use crate::error::Result;
use crate::escape::printable;
use crate::service::{Candidate, Config, Lack, State, Store, Survey, default_store, now};
use crate::symbols::Options;
use crate::view::columns;

const USUAL_ROWS: usize = 25;

#[derive(Debug, clap::Args)]
pub(in crate::cli) struct Args {
    /// The store to look at [default: /var/lib/prec]
    #[arg(long, value_name = "DIR")]
    store: Option<PathBuf>,
    /// List every binary, not only the first 25
    #[arg(long)]
    all: bool,
    /// Print JSON, with every binary
    #[arg(long)]
    json: bool,
}

struct Status {
    store: Store,
    state: State,
    rows: Vec<Row>,
}

struct Row {
    candidate: Candidate,
    lacks: Vec<Lack>,
    optimized: Option<PathBuf>,
    /// Why the service could not optimise it, the last time that it tried.
    failure: Option<String>,
}

pub(super) fn run(args: &Args) -> Result<()> {
    let directory = args.store.clone().unwrap_or_else(default_store);
    let store = Store::open(&directory)?;
    let warn = |error| message::warning(printable_lines(error));
    let unused = || State { min_samples: Config::default().min_samples, ..State::default() };
    let state = store.state().map_err(warn).ok().flatten().unwrap_or_else(unused);
    let survey = Survey::open(&[directory], Options::from_environment())?;
    let (candidates, warnings) = survey.candidates(state.min_samples)?;
    warnings.into_iter().for_each(warn);
    let row = |candidate: Candidate| Row {
        lacks: candidate.lacks(state.min_samples),
        optimized: Some(store.optimized(&candidate.id)).filter(|path| path.exists()),
        failure: store.attempt(&candidate.id).map_err(warn).ok().flatten().and_then(|it| it.error),
        candidate,
    };
    let rows = candidates.into_iter().map(row).collect();
    let status = Status { store, state, rows };
    if args.json {
        return print_json(&status.json());
    }
    to_stdout(|out| Ok(status.write(out, if args.all { usize::MAX } else { USUAL_ROWS })?))
}

impl Status {
    /// Of all builds' samples, in percent.
    fn shares(&self) -> impl Fn(&Row) -> f64 {
        let samples = |row: &Row| row.candidate.summary.samples as f64;
        let total: f64 = self.rows.iter().map(samples).sum();
        move |row| 100.0 * samples(row) / total
    }

    fn json(&self) -> Value {
        let share = self.shares();
        let lack = |it: &Lack| json!({"name": it.name, "cause": it.cause, "remedy": it.remedy});
        let binary = |row: &Row| {
            let Candidate { id, summary, binary } = &row.candidate;
            let (file, inspection) = binary.as_ref().ok().map(|it| (&it.0, it.1)).unzip();
            json!({
                "path": summary.path(),
                "build_id": id.to_string(),
                "samples": summary.samples,
                "branch_samples": summary.branch_samples,
                "percent": share(row),
                "first_seen": summary.first_seen,
                "last_seen": summary.last_seen,
                "file": file.map(|it| it.to_string_lossy()),
                "relocations": inspection.map(|it| it.relocations),
                "stripped": inspection.map(|it| it.stripped),
                "already_optimized": inspection.map(|it| it.optimized),
                "ready": row.candidate.is_ready(self.state.min_samples),
                "lacks": row.lacks.iter().map(lack).collect::<Value>(),
                "optimized_file": row.optimized.as_ref().map(|it| it.to_string_lossy()),
                "optimize_error": row.failure,
            })
        };
        let mut all = json!({
            "store": self.store.directory().to_string_lossy(),
            "running": self.store.is_in_use(),
        });
        for (key, value) in json!(self.state).as_object().into_iter().flatten() {
            all[key] = value.clone();
        }
        all["binaries"] = self.rows.iter().map(binary).collect();
        all
    }

    fn write(&self, out: &mut impl Write, limit: usize) -> io::Result<()> {
        self.write_heading(out)?;
        let (shown, share) = (&self.rows[..limit.min(self.rows.len())], self.shares());
        if shown.is_empty() {
            writeln!(out, "\nNo binary has samples yet.")?;
        } else {
            let cells = |row: &Row| {
                let Candidate { id, summary, .. } = &row.candidate;
                let lacks: Vec<_> = row.lacks.iter().map(|lack| lack.name).collect();
                [
                    summary.samples.to_string(),
                    format!("{:.1}%", share(row)),
                    format!("{:.12}", id.to_string()),
                    if row.candidate.is_ready(self.state.min_samples) { "yes" } else { "no" }
                        .to_owned(),
                    if lacks.is_empty() { "-".to_owned() } else { lacks.join(", ") },
                    summary.path().to_owned(),
                ]
            };
            writeln!(out)?;
            let headings = ["Samples", "Share", "Build id", "Ready", "Lacks", "Binary"];
            columns::write(out, headings, 2, shown.iter().map(cells))?;
        }
        if self.rows.len() > limit {
            writeln!(out, "and {} more: see --all", self.rows.len() - limit)?;
        }
        let lacks: BTreeSet<_> = shown.iter().flat_map(|row| &row.lacks).collect();
        for (at, Lack { name, cause, remedy }) in lacks.into_iter().enumerate() {
            let gap = if at == 0 { "\n" } else { "" };
            writeln!(out, "{gap}{name}: the binary {cause}\n  fix: {remedy}")?;
        }
        self.write_notes(out)
    }

    fn write_heading(&self, out: &mut impl Write) -> io::Result<()> {
        let State { host, windows, last_window, event, branch_stacks, totals, .. } = &self.state;
        let running = if self.store.is_in_use() { "running" } else { "not running" };
        writeln!(out, "{}: the service is {running}", self.store.directory().display())?;
        if *windows > 0 {
            let (host, age) = (printable(host), age(now().saturating_sub(*last_window) / 1000));
            let plural = if *windows == 1 { "" } else { "s" };
            writeln!(out, "{windows} window{plural} on {host}, the last {age} ago")?;
        }
        if !event.is_empty() {
            let (event, with) = (printable(event), if *branch_stacks { "with" } else { "without" });
            let (samples, lost) = (totals.samples, totals.lost);
            writeln!(out, "{samples} samples and {lost} lost; {event}, {with} branch stacks")?;
        }
        Ok(())
    }

    fn write_notes(&self, out: &mut impl Write) -> io::Result<()> {
        let mut notes = Vec::new();
        for Row { candidate, optimized, failure, .. } in &self.rows {
            let path = printable(candidate.summary.path());
            if candidate.binary.as_ref().is_ok_and(|it| it.0 == self.store.copy(&candidate.id)) {
                notes.push(format!(
                    "{path} ran in a container or was deleted: the store has a copy"
                ));
            }
            notes.extend(
                optimized.iter().map(|it| format!("{path} is optimised: {}", it.display())),
            );
            notes.extend(failure.iter().map(|it| format!("{path} could not be optimised: {it}")));
        }
        let nameless = &self.state.totals.without_build_id;
        notes.extend(nameless.iter().map(|(path, samples)| {
            format!("{} has no build id, so its {samples} samples are not kept", printable(path))
        }));
        if !nameless.is_empty() {
            notes.push("  fix: link with -Wl,--build-id".to_owned());
        }
        notes.extend(self.state.warnings.iter().map(|it| format!("warning: {it}")));
        if notes.is_empty() {
            Ok(())
        } else {
            writeln!(out, "\n{}", printable_lines(notes.join("\n")))
        }
    }
}

fn age(seconds: u64) -> String {
    match seconds {
        ..180 => format!("{seconds} s"),
        180..10_800 => format!("{} min", seconds / 60),
        10_800..259_200 => format!("{} h", seconds / 3600),
        _ => format!("{} days", seconds / 86_400),
    }
}
