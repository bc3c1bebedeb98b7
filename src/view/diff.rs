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
    for Comparison { events: Sides { old, new }, changes } in comparisons {
        writeln!(out, "# Event '{}'", printable(new.name()))?;
        writeln!(out, "# Samples: {} old, {} new", old.samples(), new.samples())?;
        writeln!(out, "# Event count (approx.): {} old, {} new\n#", old.period(), new.period())?;
        if changes.is_empty() {
            writeln!(out, "# No share changed by more than sampling error.\n")?;
            continue;
        }
        let headings = ["Old", "New", "Change", "Error"].map(|heading| (heading, 8));
        let table = Table::new(&headings, keys, changes.iter().map(|it| &it.cells[..]));
        table.write_headings(out)?;
        for change in changes {
            let Sides { old, new } = change.percents.map(|percent| format!("{percent:.2}%"));
            let figures =
                [old, new, format!("{:+.2}", change.growth()), format!("{:.2}", change.margin)];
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
    let event = |Comparison { events, changes }: &Comparison| {
        let Sides { old, new } =
            events.map(|it| json!({ "samples": it.samples(), "period": it.period() }));
        let rows: Value = changes.iter().map(row).collect();
        json!({ "name": events.new.name(), "old": old, "new": new, "rows": rows })
    };
    json!({ "failed": failed, "events": comparisons.iter().map(event).collect::<Value>() })
}

pub(crate) fn failure(change: &ShareChange) -> String {
    let name = change.cells.iter().map(ToString::to_string).collect::<Vec<_>>().join(" ");
    let (name, growth) = (printable(&name), change.growth());
    format!("{name} grew by {growth:.2} points, more than --fail-above allows")
}
