//! The status of the service's store, as text or JSON.

use std::collections::BTreeSet;
use std::io::{self, Write};

use serde_json::{Value, json};

use super::columns;
use crate::escape::{printable, printable_lines};
use crate::service::{BuildStatus, Candidate, Lack, State, Status, now};

pub(crate) fn json(status: &Status) -> Value {
    let share = status.shares();
    let lack = |it: &Lack| json!({"name": it.name, "cause": it.cause, "remedy": it.remedy});
    let binary = |row: &BuildStatus| {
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
            "ready": row.candidate.is_ready(status.state.min_samples),
            "lacks": row.lacks.iter().map(lack).collect::<Value>(),
            "optimized_file": row.optimized.as_ref().map(|it| it.to_string_lossy()),
            "optimize_error": row.failure,
        })
    };
    let mut all = json!({
        "store": status.store.directory().to_string_lossy(),
        "running": status.store.is_in_use(),
    });
    for (key, value) in json!(status.state).as_object().into_iter().flatten() {
        all[key] = value.clone();
    }
    all["binaries"] = status.builds.iter().map(binary).collect();
    all
}

pub(crate) fn write(status: &Status, out: &mut impl Write, limit: usize) -> io::Result<()> {
    write_heading(status, out)?;
    let (shown, share) = (&status.builds[..limit.min(status.builds.len())], status.shares());
    if shown.is_empty() {
        writeln!(out, "\nNo binary has samples yet.")?;
    } else {
        let cells = |row: &BuildStatus| {
            let Candidate { id, summary, .. } = &row.candidate;
            let lacks: Vec<_> = row.lacks.iter().map(|lack| lack.name).collect();
            [
                summary.samples.to_string(),
                format!("{:.1}%", share(row)),
                format!("{:.12}", id.to_string()),
                if row.candidate.is_ready(status.state.min_samples) { "yes" } else { "no" }
                    .to_owned(),
                if lacks.is_empty() { "-".to_owned() } else { lacks.join(", ") },
                summary.path().to_owned(),
            ]
        };
        writeln!(out)?;
        let headings = ["Samples", "Share", "Build id", "Ready", "Lacks", "Binary"];
        columns::write(out, headings, 2, shown.iter().map(cells))?;
    }
    if status.builds.len() > limit {
        writeln!(out, "and {} more: see --all", status.builds.len() - limit)?;
    }
    let lacks: BTreeSet<_> = shown.iter().flat_map(|row| &row.lacks).collect();
    for (at, Lack { name, cause, remedy }) in lacks.into_iter().enumerate() {
        let gap = if at == 0 { "\n" } else { "" };
        writeln!(out, "{gap}{name}: the binary {cause}\n  fix: {remedy}")?;
    }
    write_notes(status, out)
}

fn write_heading(status: &Status, out: &mut impl Write) -> io::Result<()> {
    let State { host, windows, last_window, event, branch_stacks, totals, .. } = &status.state;
    let running = if status.store.is_in_use() { "running" } else { "not running" };
    writeln!(out, "{}: the service is {running}", status.store.directory().display())?;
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

fn write_notes(status: &Status, out: &mut impl Write) -> io::Result<()> {
    let mut notes = Vec::new();
    for BuildStatus { candidate, optimized, failure, .. } in &status.builds {
        let path = printable(candidate.summary.path());
        if candidate.binary.as_ref().is_ok_and(|it| it.0 == status.store.copy(&candidate.id)) {
            notes.push(format!("{path} ran in a container or was deleted: the store has a copy"));
        }
        notes.extend(optimized.iter().map(|it| format!("{path} is optimised: {}", it.display())));
        notes.extend(failure.iter().map(|it| format!("{path} could not be optimised: {it}")));
    }
    let nameless = &status.state.totals.without_build_id;
    notes.extend(nameless.iter().map(|(path, samples)| {
        format!("{} has no build id, so its {samples} samples are not kept", printable(path))
    }));
    if !nameless.is_empty() {
        notes.push("  fix: link with -Wl,--build-id".to_owned());
    }
    notes.extend(status.state.warnings.iter().map(|it| format!("warning: {it}")));
    if notes.is_empty() { Ok(()) } else { writeln!(out, "\n{}", printable_lines(notes.join("\n"))) }
}

fn age(seconds: u64) -> String {
    match seconds {
        ..180 => format!("{seconds} s"),
        180..10_800 => format!("{} min", seconds / 60),
        10_800..259_200 => format!("{} h", seconds / 3600),
        _ => format!("{} days", seconds / 86_400),
    }
}
