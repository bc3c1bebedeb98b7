//! The thread that samples while the display runs.

use std::panic::{self, AssertUnwindSafe};

use crossbeam_channel::{Receiver, Sender};

use crate::analysis::browse::Model;
use crate::error::{Error, ErrorKind, Result};
use crate::live::{Monitor, Pace};
use crate::record::Ending;
use crate::sys::scheduling::spawn;

/// What the sampling thread tells the display.
pub(super) enum News {
    Refresh(Model),
    Ended(Result<(Model, Ending)>),
}

/// Samples on a thread of its own, so that a slow display loses no samples, and slow symbols
/// delay no keys. A message to the sender ends it.
pub(super) fn start(monitor: Monitor, pace: Pace) -> Result<(Receiver<News>, Sender<()>)> {
    let (tell, news) = crossbeam_channel::bounded(1);
    let (stop, stopped) = crossbeam_channel::bounded(1);
    let kept_open = stop.clone();
    spawn("prec-top", move || {
        // A display that is behind skips a refresh.
        let refresh = |snapshot| _ = tell.try_send(News::Refresh(snapshot));
        let outcome =
            panic::catch_unwind(AssertUnwindSafe(|| monitor.run(pace, &stopped, refresh)));
        let crashed = |_| Err(Error::new(ErrorKind::Other, "the sampling thread crashed"));
        let _ = tell.send(News::Ended(outcome.unwrap_or_else(crashed)));
        drop(kept_open);
    })?;
    Ok((news, stop))
}
