//! The thread that samples while the display runs.

use std::panic::{self, AssertUnwindSafe};

use crossbeam_channel::{Receiver, Sender};

use crate::analysis::browse::Model;
use crate::error::{Error, ErrorKind, Result};
use crate::live::{Monitor, Order, Pace};
use crate::record::Ending;
use crate::sys::scheduling::spawn;

/// What the sampling thread tells the display.
pub(super) enum News {
    Refresh(Model),
    Ended(Result<(Model, Ending)>),
}

/// Samples on a thread of its own, so that a slow display loses no samples, and slow symbols
/// delay no keys. The sender gives it orders.
pub(super) fn start(monitor: Monitor, pace: Pace) -> Result<(Receiver<News>, Sender<Order>)> {
    let (tell, news) = crossbeam_channel::bounded(1);
    // Without a queue, no order can be left waiting when the thread ends.
    let (give, orders) = crossbeam_channel::bounded(0);
    let kept_open = give.clone();
    spawn("prec-top", move || {
        // A display that is behind skips a refresh.
        let refresh = |snapshot| _ = tell.try_send(News::Refresh(snapshot));
        let outcome = panic::catch_unwind(AssertUnwindSafe(|| monitor.run(pace, orders, refresh)));
        let crashed = |_| Err(Error::new(ErrorKind::Other, "the sampling thread crashed"));
        let _ = tell.send(News::Ended(outcome.unwrap_or_else(crashed)));
        drop(kept_open);
    })?;
    Ok((news, give))
}
