//! Build ids for mappings that come without one: those in /proc, and those for which the kernel
//! is too old or found the file's first page out of memory.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;

use prec_kernel_abi::side_band::{BuildId, FileId, Mmap};
use rustc_hash::FxHashMap;

use crate::binary::build_id;
use crate::sys::mapped_file;

/// Keeps memory flat on a build machine, where new programs never stop coming.
const MAX_REMEMBERED: usize = 1 << 14;

#[derive(Debug, Default)]
pub(in crate::record) struct BuildIds {
    known: FxHashMap<FileId, Option<BuildId>>,
}

impl BuildIds {
    /// Replaces the inode of an executable mapping with its file's build id, if it has one.
    pub fn complete(&mut self, mmap: &mut Mmap) {
        let FileId::Inode { inode: inode @ 1.., .. } = mmap.file else { return };
        if !mmap.executable || !mmap.path.starts_with(b"/") {
            return;
        }
        if self.known.len() >= MAX_REMEMBERED {
            self.known.clear();
        }
        let id = match self.known.get(&mmap.file) {
            Some(&id) => id,
            None => read(mmap, inode).and_then(|id| *self.known.entry(mmap.file).or_insert(id)),
        };
        mmap.file = id.map_or(mmap.file, FileId::BuildId);
    }

    /// Call this between batches: a file that is rewritten in place keeps its inode.
    pub fn forget(&mut self) {
        self.known.clear();
    }
}

/// Gives `None` if the mapped file itself cannot be reached.
fn read(mmap: &Mmap, inode: u64) -> Option<Option<BuildId>> {
    let Mmap { pid, start, length, path, .. } = *mmap;
    let in_its_root = [format!("/proc/{pid}/root").as_bytes(), path].concat();
    let by_range = format!("/proc/{pid}/map_files/{start:x}-{:x}", start.wrapping_add(length));
    // The second way also reaches a deleted file, and the third outlives the process.
    let ways =
        [&in_its_root, by_range.as_bytes(), path].map(|way| PathBuf::from(OsStr::from_bytes(way)));
    let files = ways.iter().filter_map(|way| mapped_file::open_regular(way).ok());
    // Devices are not compared: overlayfs and btrfs report others to stat than to mappings.
    let mut same =
        files.filter(|file| file.metadata().is_ok_and(|metadata| metadata.ino() == inode));
    same.next().map(|file| build_id::of_file(&file))
}
