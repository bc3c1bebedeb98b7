//! Binaries that are held open while they are recorded, for a reader in the same run.
//!
//! By the time of reading, a file may have been deleted or replaced, or its container gone.

use std::fs::File;
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::Path;
use std::sync::{Arc, Mutex};

use crossbeam_channel::Sender;
use prec_kernel_abi::record::{Records, misc};
use prec_kernel_abi::side_band::{FileId, Mmap, SideBand};
use rustc_hash::{FxHashMap, FxHashSet};

use super::build_id;
use super::elf::Elf;
use super::paths::{as_path, undeleted, under};
use super::place::{Place, mapped_file};
use crate::Result;
use crate::sys::inode::Inode;
use crate::sys::mapped_file::open_regular;
use crate::sys::poison::IgnorePoison;
use crate::sys::{limits, scheduling};

/// Each takes a descriptor, and keeps a deleted file's space in use.
const MAX_FILES: u64 = 16_384;
/// Batches of records that may wait. The recorder drops further ones rather than wait itself.
const QUEUE_LENGTH: usize = 4096;

#[derive(Debug, Default)]
pub(crate) struct KeptFiles(Mutex<FxHashMap<Vec<u8>, Vec<KeptFile>>>);

#[derive(Debug)]
struct KeptFile {
    file: File,
    id: FileId,
    /// The mtime when it was opened.
    written: i128,
}

impl KeptFiles {
    /// Starts a thread that opens each binary in the side-band records that are sent to it.
    /// Nobody joins it, since it may be stuck in a file system.
    pub fn start() -> Result<(Arc<Self>, Sender<Vec<u8>>)> {
        let (sender, batches) = crossbeam_channel::bounded::<Vec<u8>>(QUEUE_LENGTH);
        let this = Arc::new(Self::default());
        // The recorder needs descriptors too.
        let (kept, mut room) = (Arc::clone(&this), MAX_FILES.min(limits::raise_descriptors() / 4));
        scheduling::spawn("prec-keep", move || {
            // A process can map one unreachable file many times, and each search is slow.
            let mut failed = FxHashSet::default();
            for batch in batches {
                for mmap in
                    Records::new(&batch).filter_map(|it| binary_in(SideBand::decode(it).ok()??))
                {
                    if room == 0 || kept.has(&mmap) || failed.contains(&(mmap.pid, mmap.file)) {
                        continue;
                    }
                    if let Some(file) = open(&mmap) {
                        let mut all = kept.0.lock().ignore_poison();
                        all.entry(undeleted(mmap.path).to_vec()).or_default().push(file);
                        room -= 1;
                    } else if failed.insert((mmap.pid, mmap.file)) && failed.len() > QUEUE_LENGTH {
                        failed.clear();
                    }
                }
            }
        })?;
        Ok((this, sender))
    }

    /// The file that was mapped from `path` as `id`, unless it has been written to since.
    pub(super) fn get(&self, path: &[u8], id: FileId) -> Option<Elf> {
        let (path, all) = (undeleted(path), self.0.lock().ignore_poison());
        all.get(path)?.iter().find_map(|kept| {
            // A reader may have the build id of a file whose mapping had none.
            let is_same = kept.id == id
                || matches!((kept.id, id), (FileId::Inode { .. }, FileId::BuildId(id))
                    if build_id::of_file(&kept.file).is_some_and(|it| it.matches(&id)));
            let elf = Elf::of_file(as_path(path), is_same.then_some(&kept.file)?).ok()?;
            (elf.inode.written == kept.written).then_some(elf)
        })
    }

    fn has(&self, mmap: &Mmap) -> bool {
        let all = self.0.lock().ignore_poison();
        all.get(undeleted(mmap.path)).is_some_and(|all| all.iter().any(|it| it.id == mmap.file))
    }
}

fn binary_in(record: SideBand<'_>) -> Option<Mmap<'_>> {
    let SideBand::Mmap(mmap) = record else { return None };
    let is_file = !matches!(mmap.file, FileId::None | FileId::Inode { inode: 0, .. });
    (is_file && mmap.executable && mmap.cpu_mode != misc::KERNEL).then_some(mmap)
}

fn open(mmap: &Mmap) -> Option<KeptFile> {
    let (path, id) = (as_path(undeleted(mmap.path)), mmap.file);
    let is_right = |file: &File| match id {
        FileId::BuildId(id) => build_id::of_file(file).is_some_and(|found| found.matches(&id)),
        // Overlay file systems put their own bits above the inode number.
        FileId::Inode { inode, .. } => {
            file.metadata().is_ok_and(|it| it.ino() as u32 == inode as u32)
        }
        FileId::None => false,
    };
    let try_path = |path: &Path| open_regular(path).ok().filter(is_right);
    let range = mmap.start..mmap.start.saturating_add(mmap.length);
    let file = try_path(&under(format!("/proc/{}/root", mmap.pid).as_ref(), path))
        .or_else(|| try_path(path))
        .or_else(|| try_path(&mapped_file(&Place { pid: mmap.pid as u32, range }, path)?))?;
    // A JIT's shared memory is mapped from a file too, and must be freed with its process.
    let mut magic = [0; 4];
    file.read_exact_at(&mut magic, 0).ok().filter(|()| magic == *b"\x7fELF")?;
    Some(KeptFile { id, written: Inode::of(&file).ok()?.written, file })
}
