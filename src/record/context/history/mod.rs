//! A memory of side-band records, from which each piece of a rotating recording gets its context.
//!
//! /proc would not do: it has forgotten a process that exited after its last sample.

mod mappings;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::sync::Arc;

use prec_kernel_abi::ksymbol::Ksymbol;
use prec_kernel_abi::record::{Record, Records, misc};
use prec_kernel_abi::side_band::{Comm, Mmap, SideBand, Task};

use self::mappings::MappingRecords;
use super::encoder::Encoder;

/// The most records that are folded in one go, beyond those that make room for new ones. No ring
/// is drained meanwhile.
const FOLD_STEP: usize = 1024;

#[derive(Debug)]
pub(in crate::record) struct History {
    encoder: Encoder,
    /// The kernel's mappings, and cgroups.
    permanent: Vec<u8>,
    /// The records of the kernel's generated functions, by their start.
    kernel_symbols: BTreeMap<u64, Arc<[u8]>>,
    /// What was alive after the last record that has been folded.
    processes: BTreeMap<i32, LiveProcess>,
    /// The records since, which samples that are not written yet may need as they are.
    recent: BTreeMap<Arrival, Arc<[u8]>>,
    recent_size: usize,
    added: u64,
    /// No sample needs the records up to this time as they are.
    settled: Option<u64>,
}

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Arrival {
    time: u64,
    /// How many records came before this one.
    serial: u64,
}

#[derive(Clone, Debug, Default)]
struct LiveProcess {
    parent: i32,
    threads: BTreeMap<i32, ThreadState>,
    /// A fork shares them, until either process maps something.
    mappings: Arc<MappingRecords>,
}

#[derive(Clone, Debug, Default)]
struct ThreadState {
    name: Vec<u8>,
    namespaces: Vec<u8>,
}

impl History {
    pub fn new(encoder: Encoder) -> Self {
        Self {
            encoder,
            permanent: Vec::new(),
            processes: BTreeMap::new(),
            kernel_symbols: BTreeMap::new(),
            recent: BTreeMap::new(),
            recent_size: 0,
            added: 0,
            settled: None,
        }
    }

    pub fn add(&mut self, records: &[u8]) {
        let mut count = 0;
        for record in Records::new(records).filter(|&record| is_context(record)) {
            let arrival = Arrival { time: self.encoder.time_of(record), serial: self.added };
            self.recent.insert(arrival, record.bytes().into());
            self.recent_size += record.bytes().len();
            self.added += 1;
            count += 1;
        }
        self.fold_settled(2 * count + FOLD_STEP);
    }

    /// The time of the newest record that is not folded.
    pub fn newest(&self) -> Option<u64> {
        self.recent.last_key_value().map(|(arrival, _)| arrival.time)
    }

    /// Keeps only the outcome of the records up to `time`. No sample that old may be left. If
    /// they are many, the next calls of [`Self::add`] share the work.
    pub fn fold_until(&mut self, time: u64) {
        self.settled = Some(time);
        self.fold_settled(FOLD_STEP);
    }

    /// Folds the oldest records until the others take no more than `size` bytes.
    pub fn limit(&mut self, size: usize) {
        while self.recent_size > size {
            self.fold_oldest();
        }
    }

    fn fold_settled(&mut self, most: usize) {
        for _ in 0..most {
            let oldest = self.recent.first_key_value().map(|(arrival, _)| arrival.time);
            if oldest.is_none() || oldest > self.settled {
                self.settled = None;
                return;
            }
            self.fold_oldest();
        }
    }

    fn fold_oldest(&mut self) {
        let Some((_, bytes)) = self.recent.pop_first() else { return };
        self.recent_size -= bytes.len();
        match Record::first_in(&bytes).and_then(Ksymbol::decode) {
            Some(symbol) if symbol.unregistered => _ = self.kernel_symbols.remove(&symbol.start),
            Some(symbol) => _ = self.kernel_symbols.insert(symbol.start, Arc::clone(&bytes)),
            None => self.apply(&bytes),
        }
    }

    fn apply(&mut self, bytes: &Arc<[u8]>) {
        match decode(bytes) {
            Some(SideBand::Mmap(Mmap { cpu_mode: misc::KERNEL, .. }) | SideBand::Cgroup { .. }) => {
                self.permanent.extend_from_slice(bytes);
            }
            Some(SideBand::Mmap(mmap)) => {
                let range = mmap.start..mmap.start.saturating_add(mmap.length);
                let process = self.processes.entry(mmap.pid).or_default();
                Arc::make_mut(&mut process.mappings).add(range, Arc::clone(bytes));
            }
            Some(SideBand::Comm(comm)) => {
                let process = self.processes.entry(comm.pid).or_default();
                if comm.exec {
                    process.mappings = Arc::default();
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
        self.kernel_symbols.values().for_each(|bytes| out.extend_from_slice(bytes));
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
            for bytes in process.mappings.records() {
                if let Some(SideBand::Mmap(mmap)) = decode(bytes) {
                    push(SideBand::Mmap(Mmap { pid, tid: pid, ..mmap }));
                }
            }
        }
        self.recent.values().for_each(|bytes| out.extend_from_slice(bytes));
        out
    }
}

fn is_context(record: Record) -> bool {
    match SideBand::decode(record) {
        // A loss belongs to one piece only.
        Ok(Some(SideBand::Lost { .. } | SideBand::LostSamples { .. })) | Err(_) => false,
        Ok(Some(_)) => true,
        Ok(None) => Ksymbol::decode(record).is_some(),
    }
}

fn decode(bytes: &[u8]) -> Option<SideBand<'_>> {
    SideBand::decode(Record::first_in(bytes)?).ok()?
}
