//! The hot path: from a sample ring to its sink, with no copy and no work for a record but a count.

use prec_kernel_abi::record::{Record, Records, record_type};
use prec_kernel_abi::sample::SampleId;

use super::duplicates::Duplicates;
use super::handoff::Drainer;
use super::peek::{LEADING_FIELDS, lost_in};
use super::pinning::Pinning;
use super::staging::Staging;
use super::wake_ups::WakeUps;
use crate::error::{Error, Result};
use crate::record::sink::RecordSink;
use crate::record::update::Counts;
use crate::sys::clock;
use crate::sys::perf_event::PerfEvent;
use crate::sys::ring::{OverwriteRing, Ring};

#[derive(Debug)]
pub(in crate::record) enum SampleRing {
    Draining(Ring),
    Overwriting(OverwriteRing),
}

/// The times of the first and the last of some samples.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct SampleTimes {
    pub first: u64,
    pub last: u64,
}

/// What has gone through a ring.
#[derive(Clone, Copy, Debug, Default)]
pub(in crate::record) struct RingTally {
    /// Its losses are those that the ring has reported, which can lag behind.
    pub counts: Counts,
    /// Of the samples in the current sink.
    pub times: Option<SampleTimes>,
    /// The least that the wall clock was ahead of a sample just drained. That is the only way to
    /// relate the two, since the kernel has no call that reads the samples' default clock.
    pub clock_offset: Option<i64>,
    /// At the hand-over, the ring may have had losses left to report.
    pub may_hide_losses: bool,
    /// At the flush, some samples had left the ring, and not reached the sink.
    pub holds_samples: bool,
}

impl RingTally {
    fn add(&mut self, run: &[u8]) {
        let (mut first, mut last) = (None, None);
        for record in Records::new(run) {
            match record.header.record_type {
                record_type::SAMPLE => {
                    self.counts.samples += 1;
                    first = first.or(Some(record));
                    last = Some(record);
                }
                record_type::THROTTLE => self.counts.throttles += 1,
                _ => self.counts.lost_samples += lost_in(record),
            }
        }
        let time = |sample: Option<Record>| {
            Some(SampleId::from_sample(sample?.body(), LEADING_FIELDS).ok()?.time)
        };
        if let Some((first, last)) = time(first).zip(time(last)) {
            self.times = Some(SampleTimes { first: self.times.map_or(first, |it| it.first), last });
            let lead = clock::now(libc::CLOCK_REALTIME).map(|now| now.wrapping_sub(last) as i64);
            self.clock_offset = self.clock_offset.into_iter().chain(lead).min();
        }
    }
}

pub(in crate::record) struct SampleDrain {
    ring: SampleRing,
    passage: Passage,
    pinning: Option<Pinning>,
}

/// The way from a ring to its sink.
struct Passage {
    sink: Batcher,
    duplicates: Option<Duplicates>,
    staging: Option<Staging>,
    wake_ups: Option<WakeUps>,
    tally: RingTally,
}

/// A sink that is given no less than `least` bytes at a time.
struct Batcher {
    sink: Box<dyn RecordSink>,
    least: usize,
    held: Vec<u8>,
}

impl Batcher {
    fn write(&mut self, runs: &[&[u8]]) -> Result<()> {
        if self.least == 0 {
            return self.sink.write(runs);
        }
        runs.iter().for_each(|run| self.held.extend_from_slice(run));
        if self.held.len() >= self.least { self.release() } else { Ok(()) }
    }

    fn release(&mut self) -> Result<()> {
        if !self.held.is_empty() {
            self.sink.write(&[&self.held])?;
            self.held.clear();
        }
        Ok(())
    }
}

impl Passage {
    fn write(&mut self, runs: &[&[u8]]) -> Result<()> {
        let filtered = self.duplicates.as_mut().map(|duplicates| duplicates.filter(runs));
        let runs = filtered.as_deref().unwrap_or(runs);
        let filtered = self.wake_ups.as_mut().map(|it| it.filter(runs)).transpose()?;
        let runs = filtered.as_deref().unwrap_or(runs);
        if let Some(staging) = &mut self.staging {
            return if staging.take_in(runs)? { self.write_staged() } else { Ok(()) };
        }
        self.sink.write(runs)?;
        // Counting comes second: the write has just brought the headers into the cache.
        runs.iter().for_each(|run| self.tally.add(run));
        Ok(())
    }

    fn write_staged(&mut self) -> Result<()> {
        let Some(staging) = &mut self.staging else { return Ok(()) };
        staging.take_in(&[])?;
        if !staging.ready.is_empty() {
            self.sink.write(&[&staging.ready])?;
            self.tally.add(&staging.ready);
            staging.ready.clear();
        }
        Ok(())
    }
}

impl SampleDrain {
    pub fn new(
        ring: SampleRing,
        sink: Box<dyn RecordSink>,
        duplicates: Option<Duplicates>,
        staging: Option<Staging>,
    ) -> Self {
        let sink = Batcher { sink, least: 0, held: Vec::new() };
        let passage =
            Passage { sink, duplicates, staging, wake_ups: None, tally: RingTally::default() };
        Self { ring, passage, pinning: None }
    }

    /// Lets the thread move to this CPU, which writes to the ring, while the ring fills fast.
    pub fn pinnable_to(self, cpu: Option<u32>) -> Self {
        Self { pinning: cpu.map(Pinning::new), ..self }
    }

    /// Holds records back until there are this many bytes, or the sink is completed.
    pub fn writing_at_least(mut self, bytes: usize) -> Self {
        self.passage.sink.least = bytes;
        self
    }

    pub fn keeping(mut self, wake_ups: Option<WakeUps>) -> Self {
        self.passage.wake_ups = wake_ups;
        self
    }

    /// The first sample of each waker that is no target, and is new since the last call.
    pub fn take_outsiders(&mut self) -> Result<Vec<SampleId>> {
        Ok(self.passage.wake_ups.iter_mut().flat_map(|it| it.outsiders.drain(..)).collect())
    }

    /// Gives the sink what a stage has collected for it.
    pub fn flush(&mut self) -> Result<RingTally> {
        self.passage.write_staged()?;
        let Passage { sink, staging, tally, .. } = &self.passage;
        let holds_samples =
            !sink.held.is_empty() || staging.as_ref().is_some_and(Staging::holds_samples);
        Ok(RingTally { holds_samples, ..*tally })
    }

    pub fn redundant_ids(&self) -> Vec<u64> {
        self.passage.duplicates.iter().flat_map(Duplicates::redundant).collect()
    }

    /// Writes out what an overwriting ring holds, and goes on with the next sink, if there is
    /// one. Gives the tally as of the last record that the old sink got.
    pub fn hand_over(
        &mut self,
        owner: &PerfEvent,
        next: Option<Box<dyn RecordSink>>,
    ) -> Result<RingTally> {
        let may_hide_losses = match &mut self.ring {
            SampleRing::Draining(ring) => ring.may_hide_losses(),
            SampleRing::Overwriting(ring) => {
                let records = ring.take(owner).map_err(|error| Error::io("pause a ring", error))?;
                self.passage.write(&[&records])?;
                true
            }
        };
        if let (Some(staging), None) = (&mut self.passage.staging, &next) {
            staging.finish();
        }
        self.passage.write_staged()?;
        self.passage.sink.release()?;
        let tally = RingTally { may_hide_losses, ..self.passage.tally };
        if let Some(next) = next {
            self.passage.sink.sink = next;
            (self.passage.tally.times, self.passage.tally.clock_offset) = (None, None);
        }
        Ok(tally)
    }

    fn drain(&mut self) -> Result<()> {
        let SampleRing::Draining(ring) = &mut self.ring else { return Ok(()) };
        let capacity = ring.capacity();
        ring.drain(|runs| {
            self.pinning.iter_mut().for_each(|pinning| pinning.before_drain(runs, capacity));
            self.passage.write(runs)
        })
    }
}

/// The rings of one thread.
impl Drainer for Vec<SampleDrain> {
    fn drain(&mut self) -> Result<()> {
        self.iter_mut().try_for_each(SampleDrain::drain)
    }
}
