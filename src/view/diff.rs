//! A comparison as text and as JSON.

use std::io::{self, Write};

use serde_json::{Value, json};

use super::table::{Table, json_row};
use crate::analysis::compare::{Comparison, ShareChange, Sides};
use crate::analysis::keys::SortKey;
use crate::escape::printable;
use crate::profile::Weight;

pub(crate) fn write(
    out: &mut impl Write,
    keys: &[SortKey],
    comparisons: &[Comparison],
) -> io::Result<()> {
    for Comparison { name, is_time, totals, recordings, total, changes } in comparisons {
        let Sides { old, new } = totals;
        writeln!(out, "# Event '{}'", printable(name))?;
        if let Some(Sides { old, new }) = recordings {
            let note = if old + new > 2 {
                "figures are means"
            } else {
                "the noise between runs is unknown"
            };
            writeln!(out, "# Recordings: {old} old, {new} new; {note}")?;
        }
        writeln!(out, "# Samples: {} old, {} new", old.samples, new.samples)?;
        writeln!(out, "# Event count (approx.): {} old, {} new", old.period, new.period)?;
        if let Some(total) = total {
            writeln!(
                out,
                "# Total: {:+.2}%, with an error of {:.2}%",
                total.growth(),
                total.margin
            )?;
        }
        writeln!(out, "#")?;
        if changes.is_empty() {
            let what = if total.is_some() { "row" } else { "share" };
            let error = if recordings.is_some() { "its" } else { "sampling" };
            writeln!(out, "# No {what} changed by more than {error} error.\n")?;
            continue;
        }
        let (width, unit) = if total.is_some() { (14, "%") } else { (8, "") };
        let headings = [("Old", width), ("New", width), ("Change", 8), ("Error", 8)];
        let table = Table::new(&headings, keys, changes.iter().map(|it| &it.cells[..]));
        table.write_headings(out)?;
        for change in changes {
            let Sides { old, new } = match total {
                None => change.percents.map(|percent| format!("{percent:.2}%")),
                _ if *is_time => {
                    change.weights.map(|it| format!("{:.2} ms", it.period as f64 / 1e6))
                }
                _ => change.weights.map(|it| it.period.to_string()),
            };
            let (growth, margin) = (change.growth(), change.margin);
            let figures = [old, new, format!("{growth:+.2}{unit}"), format!("{margin:.2}{unit}")];
            table.write_row(out, figures, &change.cells)?;
        }
        writeln!(out)?;
    }
    Ok(())
}

pub(crate) fn json(keys: &[SortKey], comparisons: &[Comparison], failed: bool) -> Value {
    let side = |Weight { samples, period }, percent: f64| json!({ "samples": samples, "period": period, "percent": percent });
    let row = |change: &ShareChange| {
        let mut fields = json_row(keys, &change.cells);
        fields["old"] = side(change.weights.old, change.percents.old);
        fields["new"] = side(change.weights.new, change.percents.new);
        fields["change"] = change.growth().into();
        fields["error"] = change.margin.into();
        fields["significant"] = change.is_significant().into();
        fields
    };
    let event = |Comparison { name, totals, recordings, total, changes, .. }: &Comparison| {
        let Sides { old, new } =
            totals.map(|it| json!({ "samples": it.samples, "period": it.period }));
        let rows: Value = changes.iter().map(row).collect();
        let mut fields = json!({ "name": name, "old": old, "new": new, "rows": rows });
        if let Some(Sides { old, new }) = recordings {
            fields["recordings"] = json!({ "old": old, "new": new });
        }
        if let Some(total) = total {
            fields["total"] = row(total);
        }
        fields
    };
    json!({ "failed": failed, "events": comparisons.iter().map(event).collect::<Value>() })
}

pub(crate) fn failure(change: &ShareChange, is_absolute: bool) -> String {
    let name = change.cells.iter().map(ToString::to_string).collect::<Vec<_>>().join(" ");
    let name = printable(if change.cells.is_empty() { "the total" } else { &name });
    let unit = if is_absolute { "% of the old total" } else { " points" };
    format!("{name} grew by {:.2}{unit}, more than --fail-above allows", change.growth())
}
