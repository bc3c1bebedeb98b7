//! `--stdio`: a plain table at each refresh.

use std::io::Write;
use std::time::{Duration, Instant};

use super::sampling::{self, News};
use crate::cli::message;
use crate::cli::output::to_stdout;
use crate::cli::signals::StopSignals;
use crate::error::Result;
use crate::live::{Monitor, Order, Pace};
use crate::record::Ending;
use crate::view::browser::Settings;
use crate::view::top::write_tables;

/// How long after a signal the last table may take. A pipe that nobody reads never takes it.
const GRACE: Duration = Duration::from_secs(5);

pub(super) fn show(monitor: Monitor, pace: Pace, settings: Settings) -> Result<Ending> {
    let (news, orders) = sampling::start(monitor, pace)?;
    StopSignals::install(move || {
        let deadline = Instant::now() + GRACE;
        let _ = orders.send_deadline(Order::Stop, deadline);
        std::thread::sleep(deadline.saturating_duration_since(Instant::now()));
        std::process::exit(0);
    })?;
    let (mut ending, mut warned) = (Ending::Stopped, Vec::new());
    to_stdout(|out| {
        for news in &news {
            let snapshot;
            (snapshot, ending) = match news {
                News::Refresh(snapshot) => (snapshot, ending),
                News::Ended(outcome) => outcome?,
            };
            write_tables(out, &snapshot, &settings)?;
            out.flush()?;
            let warnings = snapshot.status.warnings;
            warnings.iter().filter(|it| !warned.contains(*it)).for_each(message::warning);
            warned = warnings;
        }
        Ok(())
    })?;
    Ok(ending)
}
