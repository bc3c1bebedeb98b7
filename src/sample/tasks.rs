//! Finding the thread that a sample was taken in.

use prec_kernel_abi::sample::SampleId;

use super::memo::Memo;
use crate::process::{Processes, Snapshot};

/// One thread's cache of [`Processes::at`].
pub(super) struct TaskCache<'a> {
    processes: &'a Processes,
    recent: Memo<Option<([i32; 2], Snapshot<'a>)>>,
}

impl<'a> TaskCache<'a> {
    pub fn new(processes: &'a Processes) -> Self {
        Self { processes, recent: Memo::new(8) }
    }

    /// The name and mappings that the sampled thread had at the time.
    #[inline]
    pub fn of(&mut self, sample: &SampleId) -> &Snapshot<'a> {
        let SampleId { pid, tid, time, .. } = *sample;
        // A sample with no time is best served by everything that became known.
        let time = if time == 0 { u64::MAX } else { time };
        let slot = self.recent.slot(tid);
        slot.take_if(|(ids, task)| *ids != [pid, tid] || !task.during.contains(time));
        &slot.get_or_insert_with(|| ([pid, tid], self.processes.at(pid, tid, time))).1
    }
}
