//! The source of samples that are never written: running events, read in batches.

mod inbox;

use prec_kernel_abi::record::{Records, record_type};

use self::inbox::Inbox;
use super::attributed::Visitor;
use super::attributor::{Attributor, Pass};
use super::counters::CounterValues;
use super::machine::Machine;
use crate::data::read::Events;
use crate::error::{Error, Result};
use crate::process::Tracking;
use crate::record::session::{Prepared, Session};
use crate::record::update::{Counts, Observer};

/// Beyond this many stored names, those that samples have not had lately are forgotten.
const MAX_NAMES: usize = 200_000;

pub(crate) struct LiveSource {
    /// `None` once it has finished.
    session: Option<Session>,
    inbox: Inbox,
    tracking: Tracking,
    counters: CounterValues,
    /// What the rings have reported.
    counts: Counts,
    pub machine: Machine,
}

/// Samples whose processes are all known to the machine.
pub(crate) struct Batch<'m> {
    pub machine: &'m Machine,
    events: &'m Events,
    /// The values of group members in the batches before.
    counters: Option<&'m mut CounterValues>,
    records: Vec<u8>,
}

impl LiveSource {
    /// Starts to sample. The calling thread must outlive the source.
    pub fn start(prepared: Prepared, machine: Machine, observer: &mut Observer) -> Result<Self> {
        let events =
            Events::new(prepared.events()).ok_or_else(|| Error::usage("no event opened"))?;
        let tracking = Tracking::new(events[events.len() - 1].attr.sample_type);
        let mut inbox = Inbox::new(events);
        let session = Some(Session::start(prepared, &mut inbox, false, observer)?);
        let (counters, counts) = Default::default();
        Ok(Self { session, inbox, tracking, counters, counts, machine })
    }

    /// The last one only tracks processes.
    pub fn events(&self) -> &Events {
        &self.inbox.events
    }

    pub fn targets_exited(&mut self) -> bool {
        self.session.as_mut().is_none_or(|session| session.targets_exited())
    }

    /// Since the start. The losses include what found no room on the way from the rings.
    pub fn counts(&self) -> Counts {
        Counts {
            lost_samples: self.counts.lost_samples + self.inbox.samples.dropped(),
            lost_side_band: self.counts.lost_side_band + self.inbox.side_band.dropped(),
            ..self.counts
        }
    }

    /// Takes what the rings hold. Call it often enough to meet short-lived processes alive.
    pub fn fetch(&mut self, observer: &mut Observer) -> Result<Batch<'_>> {
        let Some(session) = &mut self.session else { return self.finish() };
        session.check()?;
        session.flush(&mut self.inbox, observer)?;
        let records = self.inbox.samples.take();
        session.settle();
        // Some of those samples came after the first flush had fetched the mappings.
        self.counts = session.flush(&mut self.inbox, observer)?;
        Ok(self.batch(records))
    }

    /// Stops sampling, and takes the rest.
    pub fn finish(&mut self) -> Result<Batch<'_>> {
        if let Some(session) = self.session.take() {
            self.counts = session.finish()?.counts;
        }
        Ok(self.batch(self.inbox.samples.take()))
    }

    /// Forgets the processes that had ended before the previous call.
    pub fn forget_exited(&mut self) {
        let lost = self.counts().lost_side_band;
        self.tracking.forget_exited(&mut self.machine.processes, lost);
        let names = &mut self.machine.processes.names;
        if let Some(session) = self.session.as_ref().filter(|_| names.len() > MAX_NAMES) {
            *names = Default::default();
            Records::new(&session.stage_context()).for_each(|record| _ = names.apply(record));
        }
    }

    fn batch(&mut self, records: Vec<u8>) -> Batch<'_> {
        let Self { inbox: Inbox { events, side_band, .. }, tracking, counters, machine, .. } = self;
        let samples =
            Records::new(&records).filter(|it| it.header.record_type == record_type::SAMPLE);
        let newest = samples.map(|record| events.identity(record).time).max();
        tracking.advance(&mut machine.processes, &side_band.take(), newest.unwrap_or(0));
        Batch { counters: Some(counters), ..Batch::new(machine, events, records) }
    }
}

impl<'m> Batch<'m> {
    pub fn new(machine: &'m Machine, events: &'m Events, records: Vec<u8>) -> Self {
        Self { machine, events, counters: None, records }
    }

    pub fn visit(mut self, pass: Pass<'m>, visitor: &mut impl Visitor<'m>) {
        let mut attributor = Attributor::new(pass, self.events);
        for record in Records::new(&self.records) {
            if record.header.record_type == record_type::SAMPLE {
                let growth = |counter, value| {
                    self.counters.as_mut().map_or(value, |it| it.advance(counter, value))
                };
                attributor.attribute(record, self.events.index_of(record), growth, visitor);
            }
        }
    }
}
