//! A comparison as text and as JSON.

use std::io::{self, Write};

use serde_json::{Value, json};

use super::change::Change;
use super::{Args, Comparison};
use crate::cli::analyse::keys;
use crate::cli::analyse::table::Table;
use crate::escape::printable;

pub(super) fn text(
    out: &mut impl Write,
    args: &Args,
    comparisons: &[Comparison],
) -> io::Result<()> {
    for Comparison { events: [old, new], changes } in comparisons {
        writeln!(out, "# Event '{}'", printable(new.name()))?;
        writeln!(out, "# Samples: {} old, {} new", old.samples(), new.samples())?;
        writeln!(out, "# Event count (approx.): {} old, {} new\n#", old.period(), new.period())?;
        if changes.is_empty() {
            writeln!(out, "# No share changed by more than sampling error.\n")?;
            continue;
        }
        let headings = ["Old", "New", "Change", "Error"].map(|heading| (heading, 8));
        let table = Table::new(&headings, &args.sort, changes.iter().map(|it| &it.cells[..]));
        table.write_headings(out)?;
        for change in changes {
            let [old, new] = change.percents.map(|percent| format!("{percent:.2}%"));
            let figures =
                [old, new, format!("{:+.2}", change.growth()), format!("{:.2}", change.margin)];
            table.write_row(out, figures, &change.cells)?;
        }
        writeln!(out)?;
    }
    Ok(())
}

pub(super) fn json(args: &Args, comparisons: &[Comparison], failed: bool) -> Value {
    let row = |change: &Change| {
        let mut fields = Value::Object(keys::to_json(&args.sort, &change.cells));
        for (side, name) in ["old", "new"].into_iter().enumerate() {
            let (weight, percent) = (change.weights[side], change.percents[side]);
            fields[name] =
                json!({ "samples": weight.samples, "period": weight.period, "percent": percent });
        }
        fields["change"] = change.growth().into();
        fields["error"] = change.margin.into();
        fields["significant"] = change.is_significant().into();
        fields
    };
    let event = |Comparison { events, changes }: &Comparison| {
        let [old, new] = events.map(|it| json!({ "samples": it.samples(), "period": it.period() }));
        let rows: Value = changes.iter().map(row).collect();
        json!({ "name": events[1].name(), "old": old, "new": new, "rows": rows })
    };
    json!({ "failed": failed, "events": comparisons.iter().map(event).collect::<Value>() })
}
