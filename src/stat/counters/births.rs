//! What /proc tells of threads that may be starting others.
//!
//! A new thread copies its parent's counters well before /proc lists it. So one that is being born
//! while they are opened can lack them, and show only later.

use std::time::{Duration, Instant};

use crate::sys::{procfs, value_file};

/// Starting a thread takes a small part of this much CPU time, in nanoseconds.
const BIRTH_COST: u64 = 500_000;
/// A thread that neither sleeps nor runs, such as one that waits for a disk, is watched this long.
const PATIENCE: Duration = Duration::from_millis(250);

/// The nanoseconds that a thread has run, as of its last tick or switch.
fn run_time(tid: u32) -> Option<u64> {
    let line: String = value_file::read(format!("/proc/{tid}/task/{tid}/schedstat"))?;
    line.split(' ').next()?.parse().ok()
}

/// Whether a thread is sure to have been switched in at least once.
pub(super) fn has_run(tid: u32) -> bool {
    run_time(tid).is_some_and(|time| time > 0) || !procfs::is_thread_alive(tid)
}

/// Running, or in a sleep that no signal ends. In any other state, a thread starts none.
fn is_active(tid: u32) -> bool {
    let line = std::fs::read(format!("/proc/{tid}/task/{tid}/stat")).unwrap_or_default();
    matches!(line.rsplit(|&byte| byte == b')').next(), Some([b' ', b'R' | b'D', ..]))
}

/// The threads that may still be in a birth that began before their counters were opened.
#[derive(Default)]
pub(super) struct Births(Vec<Parent>);

struct Parent {
    tid: u32,
    since: Instant,
    run_time: u64,
    /// The first step of its run time can be from before the counters, so it takes two.
    steps: u8,
}

impl Births {
    /// For a thread whose counters have just been opened.
    pub fn watch(&mut self, tid: u32) {
        if is_active(tid) {
            let run_time = run_time(tid).unwrap_or(0);
            self.0.push(Parent { tid, since: Instant::now(), run_time, steps: 0 });
        }
    }

    pub fn are_over(&mut self) -> bool {
        self.0.retain_mut(|parent| {
            if let Some(now) = run_time(parent.tid).filter(|&it| it >= parent.run_time + BIRTH_COST)
            {
                (parent.run_time, parent.steps) = (now, parent.steps + 1);
            }
            parent.steps < 2 && parent.since.elapsed() < PATIENCE && is_active(parent.tid)
        });
        self.0.is_empty()
    }
}
