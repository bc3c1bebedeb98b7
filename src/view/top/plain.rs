//! One refresh as a plain table.

use std::io::{self, Write};

use super::table::{self, Shares, TopTable};
use crate::live::{Query, Snapshot};

const MAX_CALLERS: usize = 3;

pub(crate) fn write_table(
    out: &mut impl Write,
    snapshot: &Snapshot,
    query: Query,
    entries: usize,
) -> io::Result<()> {
    let event = &snapshot.events[query.event];
    let mut rows = snapshot.functions(query);
    rows.truncate(entries);
    let table = TopTable::new(&rows, Shares::of(event));
    writeln!(out, "{}\n{}", table::status(snapshot, event), table.heading())?;
    for row in &rows {
        writeln!(out, "{}", table.line(row))?;
        let callers = if event.has_callers { snapshot.callers(row.id) } else { Vec::new() };
        for caller in callers.iter().take(MAX_CALLERS) {
            writeln!(out, "{:18}<- {:6.2}%  {}", "", caller.total, table::function(caller))?;
        }
    }
    writeln!(out)
}
