//! Call stacks, with their threads and weights.

use std::ops::AddAssign;
use std::sync::Arc;

use super::frame::{Frame, FrameTable};
use super::label::Labels;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Weight {
    pub period: u64,
    pub samples: u64,
}

impl AddAssign for Weight {
    #[inline]
    fn add_assign(&mut self, other: Self) {
        self.period = self.period.saturating_add(other.period);
        self.samples += other.samples;
    }
}

/// Where a stack was sampled. A field that the pass was told to ignore is zero or `None`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Origin {
    pub event: usize,
    pub pid: i32,
    pub tid: i32,
    pub cpu: Option<u32>,
    pub thread_name: Arc<str>,
    pub labels: Labels,
    /// In a profile of branches, the low 20 bits of their flags: four marks, and the cycles.
    pub branch_flags: u32,
}

/// The samples that one thread had with one call stack.
#[derive(Debug)]
pub struct Stack {
    pub(crate) origin: Arc<Origin>,
    pub(crate) weight: Weight,
    /// Indices into `table`, innermost first. Never empty.
    pub(crate) frames: Box<[u32]>,
    pub(super) table: FrameTable,
}

impl Stack {
    /// The process's id, or `None` for a task that was too far into its exit to have one.
    pub fn pid(&self) -> Option<u32> {
        self.origin.pid.try_into().ok()
    }

    /// The thread's id, or `None` as for [`Self::pid`].
    pub fn tid(&self) -> Option<u32> {
        self.origin.tid.try_into().ok()
    }

    /// The name that the thread had at the time, or `:TID` if the recording has none.
    pub fn thread_name(&self) -> &str {
        &self.origin.thread_name
    }

    /// The number of samples.
    pub fn samples(&self) -> u64 {
        self.weight.samples
    }

    /// The sum of the samples' periods. Weigh stacks by this, since periods vary.
    pub fn period(&self) -> u64 {
        self.weight.period
    }

    /// The frames, from the one that was running out to its first caller. There is at least one.
    pub fn frames(&self) -> impl DoubleEndedIterator<Item = &Frame> + ExactSizeIterator {
        self.frames.iter().map(|&index| &self.table.0[index as usize])
    }
}
