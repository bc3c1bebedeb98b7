//! How many of the recorded threads were running at each time.

use prec_kernel_abi::attr::{Flags, event_type};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::attributed::{Sample, Visitor};
use super::attributor::Pass;
use super::machine::Machine;
use super::schedule::{Schedule, State};
use crate::data::read::{NO_REAL_TIME, Recording};
use crate::error::{Error, Result};

/// The times at which threads got a CPU, and those at which they lost it. Both are in order.
pub(crate) struct Parallelism {
    starts: Vec<u64>,
    ends: Vec<u64>,
}

impl Parallelism {
    /// The tracepoint `sched:sched_switch` is not enough: unless it was recorded everywhere, it
    /// misses the targets' returns, and names threads that are no targets.
    pub fn is_in(recording: &Recording) -> bool {
        recording.events().iter().any(|event| event.attr.flags.contains(Flags::CONTEXT_SWITCH))
    }

    pub fn of(recording: &Recording, machine: &Machine) -> Result<Self> {
        let known = machine.wall.as_ref().map(|wall| &wall.schedule);
        let own = if known.is_none() { Schedule::of(recording)? } else { None };
        let Some(schedule) = known.or(own.as_ref()) else {
            let cause = "the recording has no context switches, which latency and parallelism need";
            return Err(Error::usage(cause).remedy("record with --latency"));
        };
        let spans = schedule.threads.iter().flat_map(|thread| &thread.spans);
        let running = spans.filter(|span| span.state == State::Running);
        let (mut starts, mut ends): (Vec<_>, Vec<_>) = running.map(|it| (it.start, it.end)).unzip();
        // A thread that was on a CPU when the recorder came shows that only by its samples.
        for (tid, (first, last)) in Sightings::of(recording, machine)?.0 {
            let known = schedule.thread(tid).and_then(|it| it.spans.first());
            let end = known.map_or(last + 1, |span| span.start);
            if first < end {
                starts.push(first);
                ends.push(end);
            }
        }
        starts.par_sort_unstable();
        ends.par_sort_unstable();
        Ok(Self { starts, ends })
    }

    /// For the time of a sample, so it is at least 1.
    #[inline]
    pub fn at(&self, time: u64) -> u32 {
        let [started, ended] =
            [&self.starts, &self.ends].map(|times| times.partition_point(|&it| it <= time));
        started.saturating_sub(ended).max(1) as u32
    }
}

/// The times of each thread's first and last sample.
#[derive(Default)]
struct Sightings(FxHashMap<i32, (u64, u64)>);

impl Sightings {
    fn of(recording: &Recording, machine: &Machine) -> Result<Self> {
        let mut all = Self::default();
        for part in Pass::new(machine).in_parallel(recording, Self::default, |_| ())?.visitors {
            part.0.into_iter().for_each(|(tid, times)| all.widen(tid, times));
        }
        Ok(all)
    }

    fn widen(&mut self, tid: i32, (first, last): (u64, u64)) {
        let known = self.0.entry(tid).or_insert((first, last));
        *known = (known.0.min(first), known.1.max(last));
    }
}

impl Visitor<'_> for Sightings {
    fn visit(&mut self, sample: &Sample) {
        let (tid, time) = (sample.fields.identity.tid, sample.time());
        // The sample of a wake-up can be of a waker that is no target.
        let is_target = tid > 0 && sample.attr.event_type != event_type::TRACEPOINT;
        if is_target && (1..NO_REAL_TIME).contains(&time) {
            self.widen(tid, (time, time));
        }
    }
}
