//! How long each task waited for a CPU.

use std::cmp::Ordering;
use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::ops::Range;

use super::replay::{Followed, Observer, Place, Step, replay};
use super::threads::ThreadNumber;
use super::trace::Trace;
use crate::error::{Error, Result};
use crate::process::Name;
use crate::sys::CpuMap;

/// The figures of one thread, or of all that have one name. Times are in nanoseconds.
#[derive(Clone, Default)]
pub(crate) struct Latency {
    pub name: Name,
    /// The highest first.
    pub tids: Vec<i32>,
    pub run_time: u64,
    /// How often it got a CPU after a delay that is known.
    pub switches: u64,
    pub total_delay: u64,
    pub longest: Range<u64>,
}

impl Latency {
    pub fn average_delay(&self) -> u64 {
        self.total_delay.checked_div(self.switches).unwrap_or(0)
    }

    pub fn max_delay(&self) -> u64 {
        self.longest.end - self.longest.start
    }

    #[inline]
    fn add_delays(&mut self, count: u64, total: u64, longest: Range<u64>) {
        self.switches += count;
        self.total_delay = self.total_delay.saturating_add(total);
        if longest.end - longest.start > self.max_delay() {
            self.longest = longest;
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum LatencyKey {
    Average,
    Max,
    Switches,
    RunTime,
    Tid,
}

struct Tally<'c> {
    cpus: &'c CpuMap,
    /// By thread. One that did nothing on those CPUs has none.
    rows: Vec<Option<Latency>>,
}

impl Observer<Error> for Tally<'_> {
    // Each caller has one kind of step, so little is left of this.
    #[inline(always)]
    fn take(&mut self, _: &Followed, thread: ThreadNumber, at: Place, step: Step) -> Result<()> {
        if !self.cpus.is_empty() && !self.cpus.contains(at.cpu) {
            return Ok(());
        }
        if self.rows.len() <= thread {
            self.rows.resize(thread + 1, None);
        }
        if matches!(step, Step::Moved { .. }) {
            return Ok(());
        }
        let row = self.rows[thread].get_or_insert_default();
        match step {
            Step::Delayed(delay) => row.add_delays(1, delay.end - delay.start, delay),
            Step::Ran(time) => row.run_time = row.run_time.saturating_add(time),
            _ => {}
        }
        Ok(())
    }
}

/// A row for each thread but the idle task, the highest id first, and the warnings. Unless `cpus`
/// is empty, only the time on these CPUs and the waits for them count.
pub(crate) fn latencies(
    trace: &Trace,
    cpus: &CpuMap,
    progress: impl Fn(u64) + Sync,
) -> Result<(Vec<Latency>, Vec<String>)> {
    let mut tally = Tally { cpus, rows: Vec::new() };
    let replayed = replay(trace, &mut tally, progress)?;
    let all = tally.rows.into_iter().zip(&replayed.threads.all);
    let named = all.filter_map(|(row, (thread, known))| {
        let row =
            row.filter(|_| !thread.is_idle() && (known.is_followed || !trace.follows_threads))?;
        Some(Latency { name: thread.name_or_id(), tids: vec![thread.tid], ..row })
    });
    let mut rows: Vec<_> = named.collect();
    rows.sort_by(|a, b| b.tids.cmp(&a.tids));
    Ok((rows, replayed.warnings))
}

/// A row for each name, the last in the alphabet first.
pub(crate) fn merge_by_name(rows: Vec<Latency>) -> Vec<Latency> {
    let mut merged = BTreeMap::new();
    for row in rows {
        match merged.entry(row.name.clone()) {
            Entry::Vacant(place) => _ = place.insert(row),
            Entry::Occupied(place) => {
                let sum = place.into_mut();
                sum.tids.extend(row.tids);
                sum.run_time = sum.run_time.saturating_add(row.run_time);
                sum.add_delays(row.switches, row.total_delay, row.longest);
            }
        }
    }
    merged.into_values().rev().collect()
}

/// Puts the highest first, and drops the rows that have no delay, as perf does.
pub(crate) fn sort(rows: &mut Vec<Latency>, keys: &[LatencyKey]) {
    rows.retain(|row| row.switches > 0);
    rows.sort_by(|a, b| {
        let order = keys.iter().map(|key| match key {
            LatencyKey::Average => b.average_delay().cmp(&a.average_delay()),
            LatencyKey::Max => b.max_delay().cmp(&a.max_delay()),
            LatencyKey::Switches => b.switches.cmp(&a.switches),
            LatencyKey::RunTime => b.run_time.cmp(&a.run_time),
            LatencyKey::Tid => b.tids.first().cmp(&a.tids.first()),
        });
        order.fold(Ordering::Equal, Ordering::then)
    });
}
