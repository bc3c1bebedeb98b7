//! `--stdio`: a plain table at each refresh.

use std::collections::BTreeSet;
use std::io::Write;
use std::time::Duration;

use super::sampling::{self, News};
use crate::cli::message;
use crate::cli::output::to_stdout;
use crate::cli::signals::StopSignals;
use crate::error::Result;
use crate::live::{Monitor, Pace, Query};
use crate::record::Ending;
use crate::view::top::write_table;

const DEFAULT_ENTRIES: usize = 20;
/// How long after a signal the last table may take. A pipe that nobody reads never takes it.
const GRACE: Duration = Duration::from_secs(5);

pub(super) fn show(
    monitor: Monitor,
    pace: Pace,
    query: Query,
    entries: Option<usize>,
) -> Result<Ending> {
    let (news, stop) = sampling::start(monitor, pace)?;
    StopSignals::install(move || {
        let _ = stop.try_send(());
        std::thread::sleep(GRACE);
        std::process::exit(0);
    })?;
    let (mut ending, mut warned) = (Ending::Stopped, BTreeSet::new());
    let entries = entries.unwrap_or(DEFAULT_ENTRIES);
    to_stdout(|out| {
        for news in &news {
            let snapshot;
            (snapshot, ending) = match news {
                News::Refresh(snapshot) => (snapshot, ending),
                News::Ended(outcome) => outcome?,
            };
            for event in 0..snapshot.events.len() {
                write_table(out, &snapshot, Query { event, ..query }, entries)?;
            }
            out.flush()?;
            snapshot.warnings.difference(&warned).for_each(message::warning);
            warned = snapshot.warnings;
        }
        Ok(())
    })?;
    Ok(ending)
}
