//! A memory of side-band records, from which each piece of a rotating recording gets its context.
//!
//! /proc would not do: it has forgotten a process that exited after its last sample.

use std::collections::BTreeMap;
use std::sync::Arc;

use prec_kernel_abi::record::{Record, Records, misc};
use prec_kernel_abi::side_band::{Comm, Mmap, SideBand, Task};

use super::Encoder;

#[derive(Debug)]
pub(in crate::record) struct Journal {
    encoder: Encoder,
    /// The kernel's mappings, and cgroups.
    permanent: Vec<u8>,
    /// What was alive after the last record that has been folded.
    processes: BTreeMap<i32, LiveProcess>,
    /// The records since, which samples that are not written yet may need as they are.
    recent: Vec<(u64, Arc<[u8]>)>,
    recent_size: usize,
}

#[derive(Clone, Debug, Default)]
struct LiveProcess {
    parent: i32,
    threads: BTreeMap<i32, ThreadState>,
    /// Their start, end and record, oldest first. Forks share the records.
    mappings: Vec<(u64, u64, Arc<[u8]>)>,
}

#[derive(Clone, Debug, Default)]
struct ThreadState {
    name: Vec<u8>,
    namespaces: Vec<u8>,
}

impl Journal {
    pub fn new(encoder: Encoder) -> Self {
        Self {
            encoder,
            permanent: Vec::new(),
            processes: BTreeMap::new(),
            recent: Vec::new(),
            recent_size: 0,
        }
    }

    pub fn add(&mut self, records: &[u8]) {
        for record in Records::new(records) {
            match SideBand::decode(record) {
                // A loss belongs to one piece only.
                Ok(Some(SideBand::Lost { .. } | SideBand::LostSamples { .. }) | None) | Err(_) => {}
                Ok(Some(_)) => {
                    self.recent.push((self.encoder.time_of(record), record.bytes().into()));
                    self.recent_size += record.bytes().len();
                }
            }
        }
    }

    /// The time of the newest record that is not folded.
    pub fn newest(&self) -> Option<u64> {
        self.recent.iter().map(|(time, _)| *time).max()
    }

    /// Keeps only the outcome of the records up to `time`. No sample that old may be left.
    pub fn fold_until(&mut self, time: u64) {
        self.recent.sort_by_key(|(time, _)| *time);
        self.fold_oldest(self.recent.partition_point(|(recent, _)| *recent <= time));
    }

    /// Folds the older half of the records if they take more than `size` bytes.
    pub fn limit(&mut self, size: usize) {
        if self.recent_size > size {
            self.recent.sort_by_key(|(time, _)| *time);
            self.fold_oldest(self.recent.len() / 2);
        }
    }

    fn fold_oldest(&mut self, count: usize) {
        for (_, bytes) in self.recent.drain(..count).collect::<Vec<_>>() {
            self.recent_size -= bytes.len();
            self.apply(&bytes);
        }
    }

    fn apply(&mut self, bytes: &Arc<[u8]>) {
        match decode(bytes) {
            Some(SideBand::Mmap(Mmap { cpu_mode: misc::KERNEL, .. }) | SideBand::Cgroup { .. }) => {
                self.permanent.extend_from_slice(bytes);
            }
            Some(SideBand::Mmap(mmap)) => {
                let (start, end) = (mmap.start, mmap.start.saturating_add(mmap.length));
                let mappings = &mut self.processes.entry(mmap.pid).or_default().mappings;
                mappings.retain(|old| old.0 < start || old.1 > end);
                mappings.push((start, end, Arc::clone(bytes)));
            }
            Some(SideBand::Comm(comm)) => {
                let process = self.processes.entry(comm.pid).or_default();
                if comm.exec {
                    process.mappings.clear();
                }
                process.threads.entry(comm.tid).or_default().name = comm.name.to_vec();
            }
            Some(SideBand::Namespaces { pid, tid, links }) => {
                self.processes.entry(pid).or_default().threads.entry(tid).or_default().namespaces =
                    links.to_vec();
            }
            Some(SideBand::Fork { task, synthetic }) => self.fork(task, synthetic),
            Some(SideBand::Exit(task)) => {
                let threads = &mut self.processes.entry(task.pid).or_default().threads;
                threads.remove(&task.tid);
                if threads.is_empty() {
                    self.processes.remove(&task.pid);
                }
            }
            _ => {}
        }
    }

    fn fork(&mut self, task: Task, synthetic: bool) {
        let parent = self.processes.get(&task.parent_pid).filter(|_| !synthetic);
        let thread = parent
            .and_then(|parent| parent.threads.get(&task.parent_tid))
            .cloned()
            .unwrap_or_default();
        if task.pid == task.tid {
            let mappings = parent.map(|parent| parent.mappings.clone()).unwrap_or_default();
            self.processes.insert(
                task.pid,
                LiveProcess { parent: task.parent_pid, threads: BTreeMap::new(), mappings },
            );
        }
        self.processes.entry(task.pid).or_default().threads.insert(task.tid, thread);
    }

    /// Records that tell a new reader everything.
    pub fn replay(&self) -> Vec<u8> {
        let mut out = self.permanent.clone();
        for (&pid, process) in &self.processes {
            let mut push = |record: SideBand| self.encoder.push(&record, &mut out);
            // A reader takes the fork of a first thread for a new process, so it goes first.
            let (first, others): (Vec<_>, Vec<_>) =
                process.threads.iter().partition(|(tid, _)| **tid == pid);
            for (&tid, thread) in first.into_iter().chain(others) {
                let parent = if tid == pid { process.parent } else { pid };
                let task = Task { pid, parent_pid: parent, tid, parent_tid: parent, time: 0 };
                push(SideBand::Fork { task, synthetic: true });
                push(SideBand::Comm(Comm { pid, tid, exec: false, name: &thread.name }));
                if !thread.namespaces.is_empty() {
                    push(SideBand::Namespaces { pid, tid, links: &thread.namespaces });
                }
            }
            for (_, _, bytes) in &process.mappings {
                if let Some(SideBand::Mmap(mmap)) = decode(bytes) {
                    push(SideBand::Mmap(Mmap { pid, tid: pid, ..mmap }));
                }
            }
        }
        self.recent.iter().for_each(|(_, bytes)| out.extend_from_slice(bytes));
        out
    }
}

fn decode(bytes: &[u8]) -> Option<SideBand<'_>> {
    SideBand::decode(Record::first_in(bytes)?).ok()?
}

#[cfg(test)]
mod tests {
    use prec_kernel_abi::attr::{Attr, SampleType};
    use prec_kernel_abi::sample::SampleId;
    use prec_kernel_abi::side_band::FileId;

    use super::*;

    fn mmap(pid: i32, path: &str) -> SideBand<'_> {
        let (cpu_mode, file, path) = (misc::USER, FileId::None, path.as_bytes());
        let (start, length, file_offset, protection, flags) = (0x1000, 0x1000, 0, 0, 0);
        SideBand::Mmap(Mmap {
            cpu_mode,
            executable: true,
            pid,
            tid: pid,
            start,
            length,
            file_offset,
            file,
            protection,
            flags,
            path,
        })
    }

    fn task(pid: i32, parent: i32) -> Task {
        Task { pid, parent_pid: parent, tid: pid, parent_tid: parent, time: 0 }
    }

    fn name(pid: i32, exec: bool) -> SideBand<'static> {
        SideBand::Comm(Comm { pid, tid: pid, exec, name: b"parent" })
    }

    #[test]
    fn a_child_keeps_its_parents_context_and_the_dead_are_forgotten() {
        let attr = Attr { sample_type: SampleType::TIME, ..Attr::dummy() };
        let mut journal = Journal::new(Encoder { attr, id: 1 });
        let fork = |synthetic| SideBand::Fork { task: task(2, 1), synthetic };
        let exit = |pid| SideBand::Exit(task(pid, 0));
        let history = [
            name(1, true),
            mmap(1, "/unloaded"),
            mmap(1, "/loaded"),
            fork(false),
            exit(1),
            exit(2),
        ];
        // Rings are drained in any order.
        for (time, record) in history.iter().enumerate().rev() {
            let mut bytes = Vec::new();
            record.encode(
                &SampleId { time: time as u64, ..SampleId::default() },
                attr.sample_type,
                &mut bytes,
            );
            journal.add(&bytes);
        }
        journal.fold_until(4);
        let replay = journal.replay();
        let records: Vec<_> =
            Records::new(&replay).filter_map(|record| decode(record.bytes())).collect();
        assert_eq!(records, [fork(true), name(2, false), mmap(2, "/loaded"), exit(2)]);
        journal.fold_until(5);
        assert!(journal.replay().is_empty());
    }
}
