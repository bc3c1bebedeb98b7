//! The browser, on live samples.

use super::sampling::{self, News};
use crate::cli::{browser, message};
use crate::error::{Error, ErrorKind, Result};
use crate::live::{Monitor, Order, Pace};
use crate::profile::Frame;
use crate::record::Ending;
use crate::view::browser::{Browser, Settings};

pub(super) fn show(mut monitor: Monitor, pace: Pace, settings: Settings) -> Result<Ending> {
    let mut view = Browser::new(monitor.snapshot(), settings);
    let (news, orders) = sampling::start(monitor, pace)?;
    let mut ending = Ok(Ending::Stopped);
    let take = |view: &mut Browser, news| {
        let goes_on = matches!(news, Some(News::Refresh(_)));
        match news {
            Some(News::Refresh(model)) => view.refresh(model),
            Some(News::Ended(outcome)) => {
                ending = outcome.map(|(model, ending)| {
                    view.refresh(model);
                    ending
                });
            }
            None => {}
        }
        goes_on
    };
    let list = |frame: &Frame| {
        let (reply, listing) = crossbeam_channel::bounded(1);
        let _ = orders.send(Order::List(frame.clone(), reply));
        listing.recv().unwrap_or_else(|_| Err(Error::new(ErrorKind::Other, "sampling has ended")))
    };
    let shown = browser::run(&mut view, &news, take, list);
    view.warnings().iter().for_each(message::warning);
    shown.and(ending)
}
