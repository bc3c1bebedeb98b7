//! Each sample by itself, for those who need more than sums.

use rayon::prelude::*;

use crate::data::read::NO_REAL_TIME;

/// One sample. What was not recorded is zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Tick {
    pub time: u64,
    /// An index into the event's stacks.
    pub stack: u32,
    pub cpu: u32,
    pub period: u64,
}

impl Tick {
    /// `None` if it was not recorded, or perf made it up.
    #[inline]
    pub fn real_time(&self) -> Option<u64> {
        (1..NO_REAL_TIME).contains(&self.time).then_some(self.time)
    }
}

/// The fields of one sample of a tracepoint.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Trace {
    pub raw: Box<[u8]>,
    /// It is empty below `Detail::Traces`.
    pub text: Box<[u8]>,
}

/// The samples of one event, in time order once the pass is done.
#[derive(Clone, Debug, Default)]
pub(crate) struct Timeline {
    pub ticks: Vec<Tick>,
    /// From `Detail::Fields` on, a tracepoint has one for each tick. Otherwise it is empty.
    pub fields: Vec<Trace>,
}

impl Timeline {
    /// Takes in one thread's part. `stack_of` renumbers its stacks.
    pub(super) fn append(&mut self, mut part: Self, stack_of: &[u32]) {
        part.ticks.par_iter_mut().for_each(|tick| tick.stack = stack_of[tick.stack as usize]);
        if self.ticks.is_empty() {
            *self = part;
        } else {
            self.ticks.append(&mut part.ticks);
            self.fields.append(&mut part.fields);
        }
    }

    /// The order does not depend on how threads shared the samples.
    pub(super) fn sort(&mut self) {
        if self.fields.is_empty() {
            // A stable sort merges the runs that each ring has in order already.
            return self.ticks.par_sort();
        }
        let mut pairs: Vec<_> = self.ticks.drain(..).zip(self.fields.drain(..)).collect();
        pairs.par_sort();
        (self.ticks, self.fields) = pairs.into_iter().unzip();
    }
}
