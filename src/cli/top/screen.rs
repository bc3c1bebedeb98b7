//! The browser, on live samples.

use super::sampling::{self, News};
use crate::cli::{browser, message};
use crate::error::Result;
use crate::live::{Monitor, Pace};
use crate::record::Ending;
use crate::view::browser::{Browser, Settings};

pub(super) fn show(mut monitor: Monitor, pace: Pace, settings: Settings) -> Result<Ending> {
    let mut view = Browser::new(monitor.snapshot(), settings);
    let (news, _) = sampling::start(monitor, pace)?;
    let mut ending = Ok(Ending::Stopped);
    let shown = browser::run(&mut view, &news, |view, news| {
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
    });
    view.warnings().iter().for_each(message::warning);
    shown.and(ending)
}
