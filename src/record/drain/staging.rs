//! Passing a ring's records through a stage, after the side-band that they need.

use std::sync::Arc;

use super::horizon::Horizon;
use super::peek::samples_in;
use super::tracker::Tracker;
use super::worker::Worker;
use crate::error::Result;
use crate::record::stage::{Rewriter, Stage};
use crate::sys::ring::Gauge;

/// Rewritten records are small. Collecting them saves writes, and lets zstd find repeats.
const BATCH: usize = 512 << 10;

pub(in crate::record) struct Staging {
    stage: Arc<dyn Stage>,
    rewriter: Box<dyn Rewriter>,
    tracker: Arc<Worker<Tracker>>,
    horizon: Arc<Horizon>,
    gauge: Gauge,
    batch: usize,
    /// Records that are ready for the sink.
    pub(super) ready: Vec<u8>,
}

impl Staging {
    pub fn new(
        stage: &Arc<dyn Stage>,
        tracker: Arc<Worker<Tracker>>,
        horizon: Arc<Horizon>,
        gauge: Gauge,
        unbuffered: bool,
    ) -> Self {
        horizon.add_ring();
        let (stage, rewriter) = (Arc::clone(stage), Arc::clone(stage).rewriter());
        let batch = if unbuffered { 1 } else { BATCH };
        Self { stage, rewriter, tracker, horizon, gauge, batch, ready: Vec::new() }
    }

    /// `runs` are still in the ring. Gives true once enough is ready to be worth a write.
    pub(super) fn take_in(&mut self, runs: &[&[u8]]) -> Result<bool> {
        if let Some(newest) = samples_in(runs).map(|it| it.time).max() {
            // The kernel wrote a sample's mappings before the sample, so the tracker finds them.
            self.horizon.reach(newest, |time| {
                let stage = Arc::clone(&self.stage);
                let advance = move |_: &mut Tracker| {
                    stage.advance(time);
                    Ok(())
                };
                self.tracker.ask(advance).wait()
            })?;
        }
        let (total, at_start) = (runs.iter().map(|run| run.len()).sum(), self.gauge.fill());
        let fill = || Fill { at_start, now: self.gauge.fill(), capacity: self.gauge.capacity() };
        let is_behind = |done| will_overflow(fill(), done, total);
        self.rewriter.rewrite(runs, &is_behind, &mut self.ready);
        Ok(self.ready.len() >= self.batch)
    }

    pub(super) fn holds_samples(&self) -> bool {
        self.rewriter.holds_samples()
    }

    pub(super) fn finish(&mut self) {
        self.rewriter.finish(&mut self.ready);
    }
}

/// The bytes in a ring, during a drain.
struct Fill {
    at_start: usize,
    now: usize,
    capacity: usize,
}

/// A ring gets its room back only when all `total` bytes are done. One that filled up during a
/// single stall is no reason to hurry, unless it has next to no room left.
fn will_overflow(Fill { at_start, now, capacity }: Fill, done: usize, total: usize) -> bool {
    let still_to_come = now.saturating_sub(at_start) * (total - done) / done.max(1);
    now > capacity / 2 && now + still_to_come > capacity / 8 * 7
}

#[test]
fn only_a_ring_that_fills_faster_than_it_is_read_is_a_reason_to_hurry() {
    let fill = |at_start, now| Fill { at_start, now, capacity: 1000 };
    assert!(!will_overflow(fill(600, 610), 300, 600));
    assert!(will_overflow(fill(600, 750), 300, 600));
    assert!(!will_overflow(fill(100, 300), 10, 100));
    assert!(will_overflow(fill(990, 990), 10, 990));
}
