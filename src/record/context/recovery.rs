//! Making up for side-band records that a full ring lost, with a new look at /proc.
//!
//! What /proc shows is dated back to the start of the loss, so that the samples since then get
//! their names. It is never dated before a fork, exec or renaming that is on record, which would
//! undo it.

use std::sync::Mutex;

use prec_kernel_abi::record::{Records, record_type};
use prec_kernel_abi::side_band::{Comm, SideBand, Task};
use rustc_hash::FxHashMap;

use super::encoder::Encoder;
use super::processes::describe_processes;
use crate::error::Result;
use crate::sys::poison::IgnorePoison;
use crate::sys::procfs;

/// An exit that is lost, or comes a batch before its fork, leaves the thread listed.
/// The list is checked against /proc whenever it has doubled and grown by this much.
const SLACK: usize = 2048;

/// Whose records the rings get.
#[derive(Debug)]
pub(in crate::record) enum Tracked {
    Everything,
    /// These processes, and those that descend from them.
    Families(Vec<u32>),
}

#[derive(Clone, Copy, Debug, Default)]
struct LiveThread {
    pid: i32,
    /// The time of its last fork or exec.
    started: u64,
    /// The time of its last fork, exec or renaming.
    named: u64,
}

#[derive(Debug)]
pub(in crate::record) struct Recovery {
    encoder: Encoder,
    tracked: Tracked,
    /// Those that are running, as far as the records tell.
    threads: FxHashMap<i32, LiveThread>,
    check_at: usize,
    /// Those that /proc no longer has, though no exit is on record.
    gone: Vec<Task>,
    newest: u64,
    /// The start of the earliest loss that has not been made up for.
    loss: Option<u64>,
}

impl Recovery {
    pub fn new(encoder: Encoder, tracked: Tracked) -> Self {
        let (threads, gone) = Default::default();
        Self { encoder, tracked, threads, check_at: SLACK, gone, newest: 0, loss: None }
    }

    /// Takes in records that were not lost.
    pub fn note(&mut self, records: &[u8]) {
        use record_type::{COMM, EXIT, FORK};
        // Rings are drained one by one, so an exit can stand before its fork.
        let mut exits = Vec::new();
        for record in Records::new(records) {
            let time = self.encoder.time_of(record);
            self.newest = self.newest.max(time);
            if !matches!(record.header.record_type, COMM | EXIT | FORK) {
                continue;
            }
            let (pid, tid, starts) = match SideBand::decode(record) {
                Ok(Some(SideBand::Fork { task, .. })) => (task.pid, task.tid, true),
                Ok(Some(SideBand::Comm(Comm { pid, tid, exec, .. }))) => (pid, tid, exec),
                Ok(Some(SideBand::Exit(Task { tid, .. }))) => {
                    exits.push((tid, time));
                    continue;
                }
                _ => continue,
            };
            // A fork with no time has just come from /proc, and needs no check against it.
            self.check_at += 2 * usize::from(starts && time == 0);
            let thread = self.threads.entry(tid).or_default();
            (thread.pid, thread.named) = (pid, thread.named.max(time));
            if starts {
                thread.started = thread.started.max(time);
            }
        }
        for (tid, time) in exits {
            if self.threads.get(&tid).is_some_and(|thread| thread.named <= time) {
                self.threads.remove(&tid);
            }
        }
        if self.threads.len() >= self.check_at {
            self.find_gone();
        }
    }

    /// Records may have been lost after `time`.
    pub fn note_loss(&mut self, time: u64) {
        self.loss = Some(self.loss.map_or(time, |earlier| earlier.min(time)));
    }

    /// The time of the newest record.
    pub fn newest(&self) -> u64 {
        self.newest
    }

    pub fn is_due(&self) -> bool {
        self.loss.is_some()
    }

    /// Gives the names and mappings of the tracked processes that are still running.
    pub fn recover(&mut self) -> Result<Vec<u8>> {
        let Some(loss) = self.loss.take().filter(|_| procfs::has_our_ids()) else {
            return Ok(Vec::new());
        };
        self.find_gone();
        let out = Mutex::new(Vec::new());
        describe_processes(&self.processes(), &self.encoder, true, &|records| {
            self.date(&records, loss, &mut out.lock().ignore_poison());
            Ok(())
        })?;
        Ok(out.into_inner().ignore_poison())
    }

    fn date(&self, records: &[u8], loss: u64, out: &mut Vec<u8>) {
        let thread = |tid| self.threads.get(&tid).copied().unwrap_or_default();
        for record in Records::new(records).filter_map(|record| SideBand::decode(record).ok()?) {
            let after = match record {
                SideBand::Mmap(mmap) => thread(mmap.pid).started,
                SideBand::Comm(Comm { pid, tid, .. }) | SideBand::Namespaces { pid, tid, .. } => {
                    thread(pid).started.max(thread(tid).named)
                }
                // At a fork, perf would forget what has been unmapped since the loss began.
                _ => continue,
            };
            self.encoder.push_at(after.max(loss) + 1, &record, out);
        }
    }

    fn processes(&self) -> Vec<u32> {
        let Tracked::Families(roots) = &self.tracked else { return procfs::processes() };
        // Those on record include orphans, whose descent /proc no longer shows.
        let on_record = self.threads.values().map(|thread| thread.pid as u32);
        procfs::families(on_record.chain(roots.iter().copied()).collect(), |_, _| true)
    }

    fn find_gone(&mut self) {
        let gone = self.threads.extract_if(|&tid, _| !procfs::is_thread_alive(tid as u32));
        let task = |(tid, LiveThread { pid, .. })| Task {
            pid,
            tid,
            parent_pid: 0,
            parent_tid: 0,
            time: 0,
        };
        let gone: Vec<_> = gone.map(task).collect();
        if procfs::has_our_ids() {
            self.gone.extend(gone);
        }
        self.check_at = 2 * self.threads.len() + SLACK;
    }

    /// The threads that have been found gone. Take them before a drain, and pass them to
    /// [`Self::exits`] after it, when their last records are in.
    pub fn take_gone(&mut self) -> Vec<Task> {
        std::mem::take(&mut self.gone)
    }

    /// Exit records, except for ids that are in use again.
    pub fn exits(&self, gone: Vec<Task>) -> Vec<u8> {
        let mut out = Vec::new();
        for task in gone.into_iter().filter(|task| !self.threads.contains_key(&task.tid)) {
            let exit = SideBand::Exit(Task { time: self.newest, ..task });
            self.encoder.push_at(self.newest, &exit, &mut out);
        }
        out
    }
}

#[cfg(test)]
mod tests {
    use prec_kernel_abi::attr::{Attr, SampleType};

    use super::*;

    fn encoder() -> Encoder {
        Encoder { attr: Attr { sample_type: SampleType::TIME, ..Attr::dummy() }, id: 1 }
    }

    #[test]
    fn an_exit_counts_by_its_time_and_not_by_its_place() {
        let task = |tid| Task { pid: tid, tid, parent_pid: 1, parent_tid: 1, time: 0 };
        let fork = |tid| SideBand::Fork { task: task(tid), synthetic: false };
        let exit = |tid| SideBand::Exit(task(tid));
        let mut records = Vec::new();
        // The second id is in use again.
        for (time, record) in [(6, exit(20)), (5, fork(20)), (6, fork(30)), (5, exit(30))] {
            encoder().push_at(time, &record, &mut records);
        }
        let mut recovery = Recovery::new(encoder(), Tracked::Everything);
        recovery.note(&records);
        assert_eq!(Vec::from_iter(recovery.threads.into_keys()), [30]);
    }

    #[test]
    fn threads_whose_exits_never_came_are_not_kept() {
        let encoder = encoder();
        let mut recovery = Recovery::new(encoder, Tracked::Everything);
        let mut records = Vec::new();
        // The kernel gives out no ids this high.
        for tid in (1 << 30..).take(SLACK).chain([std::process::id() as i32]) {
            let name = SideBand::Comm(Comm { pid: tid, tid, exec: true, name: b"name" });
            encoder.push_at(7, &name, &mut records);
        }
        recovery.note(&records);
        assert_eq!(recovery.threads.len(), 1);
        let gone = recovery.take_gone();
        let exits = recovery.exits(gone);
        let times: Vec<_> = Records::new(&exits).map(|exit| encoder.time_of(exit)).collect();
        assert_eq!(times, [7; SLACK]);
    }
}
