//! What the tracker's thread and the threads of all rings share.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, OnceLock, RwLock};

use prec_kernel_abi::attr::Attr;
use prec_kernel_abi::sample::SampleId;
use rustc_hash::FxHashMap;

use super::open_files::OpenFiles;
use crate::process::{AddressSpace, During, Processes, Tracking};
use crate::sys::poison::IgnorePoison;
use crate::unwind::ends::StackEnds;

/// The bytes of samples that may wait for tables: in all, and more for each ring.
const BACKLOG: usize = 64 << 20;
const BACKLOG_PER_RING: usize = 8 << 20;

#[derive(Default)]
pub(super) struct SharedState {
    /// The user registers that samples keep.
    pub kept_registers: u64,
    pub attrs: OnceLock<Vec<Attr>>,
    pub events_by_id: Mutex<FxHashMap<u64, usize>>,
    /// Every ring's thread reads it, and only the tracker's writes.
    pub tracked: RwLock<TrackedProcesses>,
    pub files: OpenFiles,
    pub rings: AtomicUsize,
    pub backlog_size: AtomicUsize,
    pub ends: Mutex<StackEnds>,
}

#[derive(Default)]
pub(super) struct TrackedProcesses {
    pub processes: Processes,
    pub tracking: Option<Tracking>,
    pub unapplied: Vec<u8>,
}

impl SharedState {
    pub fn backlog_is_full(&self) -> bool {
        // Relaxed, wherever these are used: they are counts, and publish nothing.
        let limit = BACKLOG + BACKLOG_PER_RING * self.rings.load(Ordering::Relaxed);
        self.backlog_size.load(Ordering::Relaxed) > limit
    }

    /// A process's mappings, and for how long they hold as far as is known.
    pub fn space_of(&self, SampleId { pid, tid, time, .. }: SampleId) -> (During, AddressSpace) {
        let tracked = self.tracked.read().ignore_poison();
        let task = tracked.processes.at(pid, tid, time);
        (task.during, task.user.clone())
    }
}
