//! The labels and weights that a retention asks for, as one recording has them.

use super::field_choice::{FieldChoice, Tracepoints};
use super::retention::Retention;
use super::weigher::FieldWeigher;
use crate::data::read::Recording;
use crate::error::Result;
use crate::tracepoint::Formats;

const OTHER_KEYS: &str = "give one of the keys that --help lists, or ";

#[derive(Default)]
pub(super) struct Plan<'f> {
    pub labels: Vec<(&'static str, FieldChoice<'f>)>,
    pub weigher: Option<FieldWeigher<'f>>,
}

impl<'f> Plan<'f> {
    /// Refuses what the recording does not have.
    pub fn new(
        retention: &'f Retention,
        recording: &'f Recording,
        formats: &'f Formats,
    ) -> Result<Self> {
        let events = recording.events();
        let tracepoints = Tracepoints::of(events, formats);
        let label = |&name| Ok((name, tracepoints.choose(name, OTHER_KEYS)?));
        let weigher = |name| FieldWeigher::new(name, events, &tracepoints);
        Ok(Self {
            labels: retention.fields.iter().map(label).collect::<Result<_>>()?,
            weigher: retention.weight.as_deref().map(weigher).transpose()?,
        })
    }

    /// Whether samples count as they are.
    pub fn is_empty(&self) -> bool {
        self.labels.is_empty() && self.weigher.is_none()
    }

    /// Gives `None` for a sample that does not count. `raw` is empty unless it is the event's own.
    #[inline]
    pub fn weigh(&self, event: usize, period: u64, raw: &[u8]) -> Option<u64> {
        self.weigher.as_ref().map_or(Some(period), |it| it.weigh(event, period, raw))
    }
}
