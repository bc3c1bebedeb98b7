//! The jitdumps of running processes, read as far as they have been written.

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use rustc_hash::FxHashMap;

use super::loaders::{GRACE, Loaders};
use crate::process::Processes;
use crate::sys::poison::IgnorePoison;
use crate::unwind::jit_tables::{JitTables, OpenDump};
use crate::unwind::rules::Loading;

/// A ring's thread reads this much itself, which takes less time than to wait for a loader.
const MAX_READ_IN_PLACE: u64 = 256 << 10;

/// By pid, each with the number of checkpoints that have found it unused.
#[derive(Default)]
pub(super) struct OpenDumps(Mutex<FxHashMap<i32, (Arc<SharedDump>, u32)>>);

struct SharedDump {
    /// `None` if it cannot be opened or read on.
    dump: Mutex<Option<OpenDump>>,
    /// A loader has been given a job on it. Relaxed: `dump` has its own lock.
    is_loading: AtomicBool,
}

impl OpenDumps {
    pub fn open(&self, pid: i32, path: PathBuf, loaders: &Loaders) {
        let shared = Arc::new(SharedDump { dump: Mutex::default(), is_loading: true.into() });
        self.0.lock().ignore_poison().insert(pid, (Arc::clone(&shared), 0));
        loaders.soon(move |finder| {
            *shared.dump.lock().ignore_poison() = OpenDump::new(finder, pid as u32, &path);
            shared.is_loading.store(false, Ordering::Relaxed);
        });
    }

    pub fn tables(&self, pid: i32, loaders: &Loaders) -> Result<Option<Arc<JitTables>>, Loading> {
        let shared = self.0.lock().ignore_poison().get(&pid).map(|(shared, _)| Arc::clone(shared));
        let Some(shared) = shared else { return Ok(None) };
        if shared.is_loading.load(Ordering::Relaxed) {
            return Err(Loading);
        }
        let mut dump = shared.dump.lock().ignore_poison();
        if dump.as_ref().is_none_or(|dump| dump.unread_size() <= MAX_READ_IN_PLACE) {
            dump.take_if(|dump| dump.read_on().is_err());
            return Ok(dump.as_ref().and_then(OpenDump::tables));
        }
        if !shared.is_loading.swap(true, Ordering::Relaxed) {
            let shared = Arc::clone(&shared);
            loaders.at_once(move |_| {
                shared.dump.lock().ignore_poison().take_if(|dump| dump.read_on().is_err());
                shared.is_loading.store(false, Ordering::Relaxed);
            });
        }
        Err(Loading)
    }

    pub fn close_unused(&self, processes: &Processes) {
        self.0.lock().ignore_poison().retain(|&pid, (_, idle)| {
            *idle = if processes.knows(pid) { 0 } else { *idle + 1 };
            *idle < GRACE
        });
    }
}
