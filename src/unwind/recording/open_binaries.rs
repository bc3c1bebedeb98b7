//! The binaries of running processes.
//!
//! A file is opened as soon as it is mapped, since it may be deleted, or its container gone, by
//! the time a sample needs it. Its tables are loaded only then.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, OnceLock};

use prec_kernel_abi::side_band::{FileId, Mmap};
use rustc_hash::FxHashMap;

use super::loaders::{GRACE, Loaders};
use crate::binary::finder::{Binary, Finder};
use crate::binary::place::Place;
use crate::process::{Object, ObjectKind, Processes};
use crate::sys::poison::IgnorePoison;
use crate::unwind::rules::Loading;
use crate::unwind::tables::Tables;

type Key = (Box<[u8]>, FileId);

/// Each with the number of checkpoints that have found it unused.
#[derive(Default)]
pub(super) struct OpenBinaries(Mutex<FxHashMap<Key, (Arc<OpenBinary>, u32)>>);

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

impl OpenBinaries {
    pub fn open(&self, mmap: &Mmap, loaders: &Loaders) {
        let (key, mut entries) = ((mmap.path.into(), mmap.file), self.0.lock().ignore_poison());
        match entries.get_mut(&key) {
            // This process may reach a file that an earlier one could not.
            Some((entry, idle)) if !matches!(entry.binary.get(), Some(None)) => *idle = 0,
            _ => {
                let range = mmap.start..mmap.start.saturating_add(mmap.length);
                let place = Place { pid: mmap.pid as u32, range };
                let entry = OpenBinary::new(key.clone(), ObjectKind::File, place);
                entries.insert(key, (Arc::clone(&entry), 0));
                loaders.soon(move |finder| _ = entry.open(finder));
            }
        }
    }

    pub fn close_unused(&self, processes: &Processes) {
        let mut entries = self.0.lock().ignore_poison();
        for object in processes.objects() {
            entries.entry((object.path.clone(), object.file)).and_modify(|(_, idle)| *idle = 0);
        }
        entries.retain(|_, (_, idle)| {
            *idle += 1;
            *idle <= GRACE
        });
    }

    pub fn tables(
        &self,
        object: &Object,
        loaders: &Loaders,
    ) -> Result<Option<Arc<Tables>>, Loading> {
        let mut entries = self.0.lock().ignore_poison();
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
            let entry = Arc::clone(entry);
            loaders.at_once(move |finder| entry.load(finder));
        }
        entry.tables.get().cloned().ok_or(Loading)
    }
}
