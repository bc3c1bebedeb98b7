//! The binaries of running processes, opened and loaded by threads that drain no ring.
//!
//! A file is opened as soon as it is mapped, since it may be deleted, or its container gone, by
//! the time a sample needs it. Its tables are loaded only then.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, OnceLock};

use crossbeam_channel::{Receiver, Sender, select_biased};
use prec_kernel_abi::record::{Records, misc};
use prec_kernel_abi::side_band::{FileId, SideBand};
use rustc_hash::FxHashMap;

use crate::binary::finder::{Binary, Finder, Place};
use crate::binary::origin::Origin;
use crate::error::Result;
use crate::process::{Object, ObjectKind, Processes, kind_of};
use crate::sys::poison::IgnorePoison;
use crate::sys::scheduling;
use crate::unwind::rules::{Catalog, Loading};
use crate::unwind::tables::Tables;

/// A few, so that one large or slow file does not hold up the rest.
const THREADS: usize = 3;
/// A file stays open for this many checkpoints after it was last mapped.
const GRACE: u32 = 4;

type Key = (Box<[u8]>, FileId);

pub(super) struct OpenBinaries {
    finder: Arc<Finder>,
    /// Each with the number of checkpoints that have found it unused.
    entries: Mutex<FxHashMap<Key, (Arc<OpenBinary>, u32)>>,
    /// They hold no more than `entries` does. Closing them ends the threads.
    to_open: Queue,
    to_load: Queue,
}

type Queue = (Sender<Arc<OpenBinary>>, Receiver<Arc<OpenBinary>>);

struct OpenBinary {
    key: Key,
    kind: ObjectKind,
    place: Place,
    binary: OnceLock<Option<Binary>>,
    is_wanted: AtomicBool,
    tables: OnceLock<Option<Arc<Tables>>>,
}

impl OpenBinary {
    fn new(key: Key, kind: ObjectKind, place: Place) -> Arc<Self> {
        let (binary, is_wanted, tables) = Default::default();
        Arc::new(Self { key, kind, place, binary, is_wanted, tables })
    }

    fn open(&self, finder: &Finder) -> Option<&Binary> {
        let ((path, file), places) = (&self.key, std::slice::from_ref(&self.place));
        self.binary.get_or_init(|| Tables::find(finder, self.kind, path, *file, places)).as_ref()
    }

    fn load(&self, finder: &Finder) {
        let load = || Tables::load(finder, self.open(finder)?).inspect(Tables::touch).map(Arc::new);
        self.tables.get_or_init(load);
    }
}

impl Default for OpenBinaries {
    fn default() -> Self {
        Self {
            finder: Arc::new(Finder::new(Origin::this_host(), None, None, None)),
            entries: Mutex::default(),
            to_open: crossbeam_channel::unbounded(),
            to_load: crossbeam_channel::unbounded(),
        }
    }
}

impl OpenBinaries {
    /// Nobody joins these threads: one may be stuck in a file system.
    pub fn start(&self) -> Result<()> {
        for _ in 0..THREADS {
            let (finder, to_open, to_load) =
                (Arc::clone(&self.finder), self.to_open.1.clone(), self.to_load.1.clone());
            let next = move || {
                select_biased! {
                    recv(to_load) -> entry => entry.map(|entry| entry.load(&finder)),
                    recv(to_open) -> entry => entry.map(|entry| _ = entry.open(&finder)),
                }
            };
            scheduling::spawn("prec-tables", move || while next().is_ok() {})?;
        }
        Ok(())
    }

    pub fn open_mapped(&self, side_band: &[u8]) {
        for record in Records::new(side_band) {
            if let Ok(Some(SideBand::Mmap(mmap))) = SideBand::decode(record)
                && mmap.executable
                && mmap.cpu_mode != misc::KERNEL
                && kind_of(&mmap) == Some(ObjectKind::File)
            {
                let (key, mut entries) =
                    ((mmap.path.into(), mmap.file), self.entries.lock().ignore_poison());
                match entries.get_mut(&key) {
                    // This process may reach a file that an earlier one could not.
                    Some((entry, idle)) if !matches!(entry.binary.get(), Some(None)) => *idle = 0,
                    _ => {
                        let range = mmap.start..mmap.start.saturating_add(mmap.length);
                        let place = Place { pid: mmap.pid as u32, range };
                        let entry = OpenBinary::new(key.clone(), ObjectKind::File, place);
                        let _ = self.to_open.0.send(Arc::clone(&entry));
                        entries.insert(key, (entry, 0));
                    }
                }
            }
        }
    }

    pub fn close_unused(&self, processes: &Processes) {
        let mut entries = self.entries.lock().ignore_poison();
        for object in processes.objects() {
            entries.entry((object.path.clone(), object.file)).and_modify(|(_, idle)| *idle = 0);
        }
        entries.retain(|_, (_, idle)| {
            *idle += 1;
            *idle <= GRACE
        });
        self.finder.notices.clear();
    }
}

impl Catalog for OpenBinaries {
    fn tables(&self, object: &Arc<Object>) -> Result<Option<Arc<Tables>>, Loading> {
        let mut entries = self.entries.lock().ignore_poison();
        let (entry, _) =
            entries.entry((object.path.clone(), object.file)).or_insert_with_key(|key| {
                let place = Place {
                    pid: object.first_use.pid as u32,
                    range: object.first_use.range.clone(),
                };
                (OpenBinary::new(key.clone(), object.kind, place), 0)
            });
        // Relaxed: the lock orders it.
        if !entry.is_wanted.swap(true, Ordering::Relaxed) {
            let _ = self.to_load.0.send(Arc::clone(entry));
        }
        entry.tables.get().cloned().ok_or(Loading)
    }
}
