//! How each thread's wall time is split.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::event::Event;
use crate::sample::Machine;
use crate::sample::schedule::State;

#[derive(Clone, Debug)]
pub(crate) struct ThreadTimes {
    pub pid: i32,
    pub tid: i32,
    /// The name that it had at its end.
    pub name: String,
    /// In nanoseconds, for each of [`State::ALL`].
    pub times: [u64; 3],
}

impl ThreadTimes {
    /// The threads that wanted a CPU for longest come first.
    pub(super) fn of(wall: &Event, machine: &Machine) -> Vec<Self> {
        let mut sums = BTreeMap::<_, [u64; 3]>::new();
        for stack in &wall.stacks {
            let state = stack.origin.state().unwrap_or(State::Running);
            let sum =
                &mut sums.entry((stack.origin.pid, stack.origin.tid)).or_default()[state as usize];
            *sum = sum.saturating_add(stack.period());
        }
        let thread = |((pid, tid), times)| Self {
            pid,
            tid,
            name: machine.thread_name(tid, u64::MAX),
            times,
        };
        let mut threads: Vec<_> = sums.into_iter().map(thread).collect();
        threads.sort_by_key(|it| Reverse((it.times[0].saturating_add(it.times[1]), it.times[2])));
        threads
    }
}
