//! Which records other than samples get a line.

use prec_kernel_abi::record::{misc, record_type};
use prec_kernel_abi::side_band::SideBand;
use rustc_hash::FxHashMap;

use crate::data::read::Recording;
use crate::process::{Name, Processes};

/// In `misc`: a task that was switched out could have run on.
pub(super) const PREEMPTED: u16 = misc::SWITCH_OUT | misc::SWITCH_OUT_PREEMPT;

/// The records other than samples that get a line.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Shown {
    pub mappings: bool,
    pub tasks: bool,
    pub switches: bool,
    pub losses: bool,
}

impl Shown {
    /// The name of a type of record, if it is shown.
    pub(super) fn name(self, of_type: u32) -> Option<&'static str> {
        let (is_shown, name) = match of_type {
            record_type::MMAP => (self.mappings, "MMAP"),
            record_type::MMAP2 => (self.mappings, "MMAP2"),
            record_type::COMM => (self.tasks, "COMM"),
            record_type::FORK => (self.tasks, "FORK"),
            record_type::EXIT => (self.tasks, "EXIT"),
            record_type::SWITCH => (self.switches, "SWITCH"),
            record_type::SWITCH_CPU_WIDE => (self.switches, "SWITCH_CPU_WIDE"),
            record_type::LOST => (self.losses, "LOST"),
            _ => return None,
        };
        is_shown.then_some(name)
    }
}

/// By thread id, the name of each task that was running already, between its made-up fork and its
/// own name. Those records have the same time, so only their order tells.
pub(super) fn inherited_names(recording: &Recording, shown: Shown) -> FxHashMap<i32, Name> {
    let (mut processes, mut names) = (Processes::default(), FxHashMap::default());
    for (record, _) in recording.side_band().take_while(|(_, it)| shown.tasks && it.time == 0) {
        if let Ok(Some(content @ (SideBand::Comm(_) | SideBand::Fork { .. }))) =
            SideBand::decode(record)
        {
            processes.apply(0, &content);
            if let SideBand::Fork { task, .. } = content {
                names.insert(task.tid, processes.at(task.pid, task.tid, 0).name);
            }
        }
    }
    names
}
