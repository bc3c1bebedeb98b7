//! The one thread that drains every CPU's side-band ring.

use std::convert::Infallible;
use std::sync::{Arc, RwLock};
use std::time::{Duration, Instant};

use crossbeam_channel::Sender;
use prec_kernel_abi::record::{Record, Records, misc, record_type};
use prec_kernel_abi::sample::SampleId;
use prec_kernel_abi::side_band::SideBand;

use super::handoff::Drainer;
use super::peek::lost_in;
use super::targets::Targets;
use crate::error::Result;
use crate::record::context::{BuildIds, Encoder, History, Recovery, Tracked};
use crate::record::sink::RecordSink;
use crate::record::stage::Stage;
use crate::sys::poison::IgnorePoison;
use crate::sys::ring::Ring;

/// How much history a flight recorder keeps. Older samples can lose the names of dead processes.
const MAX_HELD_BACK: usize = 16 << 20;
/// A ring with this much room has lost nothing: it is twice the largest record, a mapping's.
const AMPLE_ROOM: usize = 9 << 10;

/// Samples that reach the disk should soon be followed by their mappings, in case of a kill.
const WRITE_INTERVAL: Duration = Duration::from_millis(100);

/// What the tracker remembers, for sinks that come later.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum TrackerMemory {
    Nothing,
    /// Enough to start another sink at any time.
    Context,
    /// The same, and nothing is written until a sink is handed over.
    HeldBack,
}

pub(in crate::record) struct Tracker {
    rings: Vec<Ring>,
    encoder: Encoder,
    build_ids: BuildIds,
    batch: Vec<u8>,
    lost: u64,
    sink: Box<dyn RecordSink>,
    stage: Option<Arc<dyn Stage>>,
    listener: Option<Sender<Vec<u8>>>,
    targets: Option<Arc<RwLock<Targets>>>,
    /// With a stage, every record wakes the tracker. Writes cost too much for that.
    unwritten: Vec<u8>,
    written: Instant,
    history: Option<History>,
    holds_back: bool,
    /// The newest record at the last checkpoint.
    horizon: Option<u64>,
    recovery: Recovery,
    /// Since the last checkpoint.
    has_recovered: bool,
}

impl Tracker {
    pub fn new(
        encoder: Encoder,
        sink: Box<dyn RecordSink>,
        retention: TrackerMemory,
        tracked: Tracked,
    ) -> Self {
        Self {
            rings: Vec::new(),
            encoder,
            build_ids: BuildIds::default(),
            batch: Vec::new(),
            lost: 0,
            sink,
            stage: None,
            listener: None,
            targets: None,
            unwritten: Vec::new(),
            written: Instant::now(),
            history: (retention != TrackerMemory::Nothing).then(|| History::new(encoder)),
            holds_back: retention == TrackerMemory::HeldBack,
            horizon: None,
            recovery: Recovery::new(encoder, tracked),
            has_recovered: false,
        }
    }

    pub fn with_stage(self, stage: Option<Arc<dyn Stage>>) -> Self {
        Self { stage, ..self }
    }

    pub fn with_listener(self, listener: Option<Sender<Vec<u8>>>) -> Self {
        Self { listener, ..self }
    }

    /// Adds each new thread to these.
    pub fn with_targets(self, targets: Option<Arc<RwLock<Targets>>>) -> Self {
        Self { targets, ..self }
    }

    pub fn add_ring(&mut self, ring: Ring) {
        self.rings.push(ring);
    }

    /// Takes records as if they had come from a ring.
    pub fn write(&mut self, records: &[u8]) -> Result<()> {
        if let Some(listener) = self.listener.as_ref().filter(|_| !records.is_empty()) {
            let _ = listener.try_send(records.to_vec());
        }
        self.recovery.note(records);
        if let Some(targets) = self.targets.as_ref().filter(|_| !records.is_empty()) {
            targets.write().ignore_poison().note(records);
        }
        if let Some(history) = &mut self.history {
            history.add(records);
            history.limit(MAX_HELD_BACK);
        }
        if self.holds_back {
            return Ok(());
        }
        let Some(stage) = &self.stage else {
            return if records.is_empty() { Ok(()) } else { self.sink.write(&[records]) };
        };
        stage.observe(records);
        self.unwritten.extend_from_slice(records);
        if self.written.elapsed() >= WRITE_INTERVAL { self.flush() } else { Ok(()) }
    }

    fn flush(&mut self) -> Result<()> {
        let mut records = std::mem::take(&mut self.unwritten);
        self.stage.iter().for_each(|stage| records.extend(stage.take_records()));
        self.written = Instant::now();
        if records.is_empty() { Ok(()) } else { self.sink.write(&[&records]) }
    }

    /// Makes up for records that no ring was there to take, as for a loss just now.
    pub fn note_gap(&mut self) {
        self.recovery.note_loss(self.recovery.newest());
    }

    fn drain_rings(&mut self) -> Result<()> {
        let mut batch = std::mem::take(&mut self.batch);
        batch.clear();
        self.build_ids.forget();
        let gone = self.recovery.take_gone();
        for ring in &mut self.rings {
            let mut last_time = 0;
            let Ok(()) = ring.drain(|runs| {
                for record in runs.iter().flat_map(|run| Records::new(run)) {
                    self.lost += lost_in(record);
                    last_time = self.encoder.time_of(record);
                    copy_with_build_id(record, &self.encoder, &mut self.build_ids, &mut batch);
                }
                Ok::<_, Infallible>(())
            });
            // The ring itself reports a loss only with the next record, which may never come.
            if ring.least_room() < AMPLE_ROOM {
                self.recovery.note_loss(last_time);
            }
        }
        let outcome = self.write(&batch);
        self.batch = batch;
        // The history would keep them for ever.
        if let Some(history) = &mut self.history {
            history.add(&self.recovery.exits(gone));
        }
        outcome
    }

    fn recover(&mut self) -> Result<()> {
        // Records that came in during the drain that found the loss can be from before it.
        self.drain_rings()?;
        let records = self.recovery.recover()?;
        self.write(&records)
    }

    /// Call this when every sample ring has just been drained. Gives the number of records that
    /// the rings have reported lost.
    pub fn checkpoint(&mut self) -> Result<u64> {
        // Recovered records are dated back, so they cannot wait for the next round.
        if self.recovery.is_due() {
            self.recover()?;
        }
        self.has_recovered = false;
        self.flush()?;
        self.stage.iter().for_each(|stage| stage.checkpoint(self.lost));
        if !self.holds_back {
            self.advance_horizon();
        }
        Ok(self.lost)
    }

    /// Samples from before the last call have all been written, so only their outcome is needed.
    fn advance_horizon(&mut self) {
        if let Some(history) = &mut self.history {
            self.horizon.into_iter().for_each(|time| history.fold_until(time));
            self.horizon = history.newest();
        }
    }

    /// Completes the current sink with `closing`, and starts the next, if there is one.
    pub fn hand_over(&mut self, closing: &[u8], next: Option<Box<dyn RecordSink>>) -> Result<()> {
        let replay =
            |history: &Option<History>| history.as_ref().map(History::replay).unwrap_or_default();
        if self.holds_back {
            self.sink.write(&[&replay(&self.history)])?;
            self.advance_horizon();
        }
        self.flush()?;
        self.sink.write(&[closing])?;
        let Some(next) = next else { return Ok(()) };
        self.sink = next;
        self.unwritten = self.stage.as_ref().map(|stage| stage.context()).unwrap_or_default();
        if self.holds_back { Ok(()) } else { self.sink.write(&[&replay(&self.history)]) }
    }
}

impl Drainer for Tracker {
    const MAX_SLEEP: Option<Duration> = Some(WRITE_INTERVAL);

    fn drain(&mut self) -> Result<()> {
        self.drain_rings()?;
        // A look at /proc takes time in which the rings fill, so further ones wait for a checkpoint.
        if self.recovery.is_due() && !std::mem::replace(&mut self.has_recovered, true) {
            self.recover()?;
        }
        Ok(())
    }
}

fn copy_with_build_id(
    record: Record,
    encoder: &Encoder,
    build_ids: &mut BuildIds,
    out: &mut Vec<u8>,
) {
    if record.header.record_type == record_type::MMAP2
        && record.header.misc & (misc::MMAP_BUILD_ID | misc::MMAP_DATA) == 0
        && let Ok(Some(SideBand::Mmap(mut mmap))) = SideBand::decode(record)
        && let Ok(identity) = SampleId::from_trailer(record.body(), encoder.sample_type())
    {
        build_ids.complete(&mut mmap);
        SideBand::Mmap(mmap).encode(&identity, encoder.sample_type(), out);
    } else {
        out.extend_from_slice(record.bytes());
    }
}
