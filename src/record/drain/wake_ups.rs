//! Keeping only the wake-ups of targets.
//!
//! Any thread or interrupt can wake a target, so `--wall` takes the wake-ups of whole CPUs.

use std::sync::{Arc, RwLock};

use prec_kernel_abi::attr::Attr;
use prec_kernel_abi::record::{Record, record_type};
use prec_kernel_abi::sample::{Sample, SampleId};
use rustc_hash::FxHashSet;

use super::peek::without;
use super::targets::Targets;
use super::tracker::Tracker;
use super::worker::Worker;
use crate::error::Result;
use crate::sys::poison::IgnorePoison;
use crate::tracepoint::IntegerField;

/// The filter of one ring.
pub(in crate::record) struct WakeUps {
    /// The ids of its events of whole CPUs.
    events: Vec<(u64, Attr)>,
    /// The thread that is woken. Inside a pid namespace its id is of no use, and all are kept.
    woken: Option<IntegerField>,
    targets: Arc<RwLock<Targets>>,
    tracker: Arc<Worker<Tracker>>,
    met: FxHashSet<i32>,
    /// The first sample of each waker that is no target.
    pub(super) outsiders: Vec<SampleId>,
}

impl WakeUps {
    pub fn new(
        events: Vec<(u64, Attr)>,
        woken: Option<IntegerField>,
        targets: Arc<RwLock<Targets>>,
        tracker: Arc<Worker<Tracker>>,
    ) -> Self {
        Self { events, woken, targets, tracker, met: FxHashSet::default(), outsiders: Vec::new() }
    }

    pub(super) fn filter<'a>(&mut self, runs: &[&'a [u8]]) -> Result<Vec<&'a [u8]>> {
        // The kernel wrote the record of a thread's birth before any of its wake-ups.
        self.tracker.ask(|_| Ok(())).wait()?;
        let targets = Arc::clone(&self.targets);
        let targets = targets.read().ignore_poison();
        Ok(without(runs, |record| {
            let Some(Sample { identity, raw, .. }) = self.wake_up_in(record) else { return false };
            let woken = self.woken.and_then(|field| field.read(raw));
            let is_kept = woken.is_none_or(|tid| targets.has(tid as i32));
            if is_kept
                && identity.tid > 0
                && !targets.has(identity.tid)
                && self.met.insert(identity.tid)
            {
                self.outsiders.push(identity);
            }
            !is_kept
        }))
    }

    fn wake_up_in<'a>(&self, record: Record<'a>) -> Option<Sample<'a>> {
        let is_sample = record.header.record_type == record_type::SAMPLE;
        let id = u64::from_ne_bytes(*record.body().first_chunk().filter(|_| is_sample)?);
        Sample::decode(record.body(), &self.events.iter().find(|it| it.0 == id)?.1).ok()
    }
}
