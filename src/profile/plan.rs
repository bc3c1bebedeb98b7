//! The labels and weights that a retention asks for, as one recording has them.

use prec_kernel_abi::feature::EventDesc;

use super::event::{Event, Measure};
use super::field_choice::{FieldChoice, Tracepoints};
use super::latency::{self, Latency};
use super::retention::Retention;
use super::wall_labels::{WallLabels, is_wall_key};
use super::weigher::FieldWeigher;
use crate::data::read::{Events, Recording};
use crate::error::Result;
use crate::escape::printable;
use crate::sample::{Machine, Parallelism};
use crate::tracepoint::Formats;

pub(super) struct Plan<'f> {
    retention: &'f Retention,
    events: &'f Events,
    pub labels: Vec<(&'static str, FieldChoice<'f>)>,
    pub wall: Option<WallLabels>,
    weigher: Option<FieldWeigher<'f>>,
    parallelism: Option<Parallelism>,
    /// By event, whether it has a latency. A thread that waits shares its time with no others.
    has_latency: Vec<bool>,
}

/// What one sample counts for.
pub(super) struct Weighed {
    /// Its period and its latency, each with what is added to its event's index.
    pub parts: [Option<(usize, u64)>; 2],
    /// The number of running threads, if it is to be a label.
    pub parallelism: Option<u32>,
    pub is_left_out: bool,
}

impl<'f> Plan<'f> {
    /// Refuses what the recording does not have.
    pub fn new(
        retention: &'f Retention,
        recording: &'f Recording,
        machine: &Machine,
        formats: &'f Formats,
    ) -> Result<Self> {
        let events = recording.events();
        let tracepoints = Tracepoints::of(events, formats);
        let label = |&name| Ok((name, tracepoints.choose(name)?));
        let weigher = |name| FieldWeigher::new(name, events, &tracepoints);
        let counts_threads = retention.latency != Latency::None
            || retention.by_parallelism
            || !retention.parallelism.is_empty();
        let wall = WallLabels::of(recording, machine, &retention.fields)?;
        let fields = retention.fields.iter().filter(|name| wall.is_none() || !is_wall_key(name));
        Ok(Self {
            retention,
            events,
            labels: fields.map(label).collect::<Result<_>>()?,
            wall,
            weigher: retention.weight.as_deref().map(weigher).transpose()?,
            parallelism: counts_threads.then(|| Parallelism::of(recording, machine)).transpose()?,
            has_latency: events.iter().map(|it| !counts_waits(it)).collect(),
        })
    }

    /// Whether samples count as they are.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.labels.is_empty()
            && self.wall.is_none()
            && self.weigher.is_none()
            && self.parallelism.is_none()
    }

    /// The number of events that samples count for.
    pub fn event_count(&self) -> usize {
        self.events.len() * if self.retention.latency == Latency::Beside { 2 } else { 1 }
    }

    /// `raw` is empty unless it is the event's own.
    #[inline]
    pub fn weigh(&self, event: usize, period: u64, time: u64, raw: &[u8]) -> Weighed {
        let Retention { latency, by_parallelism, parallelism: wanted, .. } = self.retention;
        let period = self.weigher.as_ref().map_or(Some(period), |it| it.weigh(event, period, raw));
        let threads = self.parallelism.as_ref().map_or(1, |it| it.at(time));
        let share = period.filter(|_| self.has_latency[event]);
        let share = |offset| share.map(|it| (offset, latency::share(it, threads, time)));
        let whole = period.map(|it| (0, it));
        Weighed {
            parts: match latency {
                Latency::None => [whole, None],
                Latency::Beside => [whole, share(self.events.len())],
                Latency::Instead => [None, share(0)],
            },
            parallelism: by_parallelism.then_some(threads),
            is_left_out: !wanted.is_empty() && !wanted.contains(threads),
        }
    }

    /// Says what each of the recording's events is weighed by. Gives what the user should know.
    pub fn mark(&self, events: &mut [Event]) -> Vec<String> {
        let mut warnings = self.weigher.as_ref().map(|it| it.mark(events)).unwrap_or_default();
        if self.retention.latency == Latency::Instead {
            self.mark_latency(events);
            let waits = events.iter().filter(|it| !it.is_latency);
            let warning = |it: &Event| {
                format!("{} is left out: only running time has a latency", printable(&it.name))
            };
            warnings.extend(waits.map(warning));
        }
        warnings
    }

    pub fn mark_latency(&self, events: &mut [Event]) {
        events.iter_mut().zip(&self.has_latency).for_each(|(it, &has)| it.is_latency = has);
    }

    /// Whether a marked event has the weight that was asked for.
    pub fn keeps(&self, event: &Event) -> bool {
        (self.weigher.is_none() || event.weight_field.is_some())
            && (self.retention.latency != Latency::Instead || event.is_latency)
    }
}

/// The running time of a recording of `--wall` is also in its first event.
fn counts_waits(event: &EventDesc) -> bool {
    matches!(Measure::of(event), Measure::Wall | Measure::OffCpu)
}
