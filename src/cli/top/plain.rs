//! `--stdio`: a plain table at each refresh.

use std::collections::BTreeSet;
use std::io::{self, Write};
use std::time::Duration;

use super::News;
use super::table::{self, Shares, Table};
use crate::cli::message;
use crate::cli::output::to_stdout;
use crate::cli::signals::StopSignals;
use crate::error::Result;
use crate::live::{Monitor, Pace, Query, Snapshot};
use crate::record::Ending;

const DEFAULT_ENTRIES: usize = 20;
const MAX_CALLERS: usize = 3;
/// How long after a signal the last table may take. A pipe that nobody reads never takes it.
const GRACE: Duration = Duration::from_secs(5);

pub(super) fn show(
    monitor: Monitor,
    pace: Pace,
    query: Query,
    entries: Option<usize>,
) -> Result<Ending> {
    let (news, stop) = super::sample(monitor, pace)?;
    StopSignals::install(move || {
        let _ = stop.try_send(());
        std::thread::sleep(GRACE);
        std::process::exit(0);
    })?;
    let (mut ending, mut warned) = (Ending::Stopped, BTreeSet::new());
    to_stdout(|out| {
        for news in &news {
            let snapshot;
            (snapshot, ending) = match news {
                News::Refresh(snapshot) => (snapshot, ending),
                News::Ended(outcome) => outcome?,
            };
            for event in 0..snapshot.events.len() {
                print(
                    out,
                    &snapshot,
                    Query { event, ..query },
                    entries.unwrap_or(DEFAULT_ENTRIES),
                )?;
            }
            out.flush()?;
            snapshot.warnings.difference(&warned).for_each(message::warning);
            warned = snapshot.warnings;
        }
        Ok(())
    })?;
    Ok(ending)
}

fn print(
    out: &mut impl Write,
    snapshot: &Snapshot,
    query: Query,
    entries: usize,
) -> io::Result<()> {
    let event = &snapshot.events[query.event];
    let mut rows = snapshot.functions(query);
    rows.truncate(entries);
    let table = Table::new(&rows, Shares::of(event));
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
