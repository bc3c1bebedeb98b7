//! A sampled process, and the harmless things that a runtime can do to it.

use std::io;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use object::{Object, ObjectSegment};
use prec_kernel_abi::side_band::FileId;

use super::effects::Effects;
use crate::binary::elf::Elf;
use crate::binary::finder::Finder;
use crate::binary::place::Place;
use crate::sys::foreign::{self, Rights};

/// The mapping of code by which a runtime was recognised.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct MappedFile {
    /// As the process sees it.
    pub path: Box<[u8]>,
    pub id: FileId,
    pub range: Range<u64>,
    pub file_offset: u64,
}

pub(super) struct Process {
    pub pid: u32,
    pub file: MappedFile,
    pub finder: Arc<Finder>,
    effects: Arc<Effects>,
    rights: OnceLock<Option<Arc<Rights>>>,
}

impl Process {
    pub fn new(pid: u32, file: MappedFile, finder: Arc<Finder>, effects: Arc<Effects>) -> Self {
        Self { pid, file, finder, effects, rights: OnceLock::new() }
    }

    /// Fills `bytes` from the process's memory, which is untrusted, with one system call.
    pub fn read(&self, address: u64, bytes: &mut [u8]) -> io::Result<()> {
        let is_whole = self.read_some(address, bytes)? == bytes.len();
        if is_whole { Ok(()) } else { Err(io::ErrorKind::UnexpectedEof.into()) }
    }

    /// The same, as far as the memory is mapped.
    pub fn read_some(&self, address: u64, bytes: &mut [u8]) -> io::Result<usize> {
        foreign::read_memory(self.pid, address, bytes)
    }

    /// The recognised file, and what to add to an address in it to get that in the process.
    pub fn binary(&self) -> Option<(Elf, u64)> {
        let MappedFile { path, id, range, file_offset } = &self.file;
        let place = Place { pid: self.pid, range: range.clone() };
        let elf = self.finder.binary(path, *id, &[place]).ok()?.elf;
        let mapped = *file_offset..file_offset.saturating_add(range.end - range.start);
        // A segment that is not aligned shares a page with its neighbour, so the most bytes win.
        let overlap = |(start, size): (u64, u64)| {
            start.saturating_add(size).min(mapped.end).saturating_sub(start.max(mapped.start))
        };
        let in_file = {
            let file = elf.parse()?;
            let segment = file.segments().max_by_key(|it| overlap(it.file_range()))?;
            segment.address().wrapping_sub(segment.file_range().0)
        };
        Some((elf, range.start.wrapping_sub(*file_offset).wrapping_sub(in_file)))
    }

    /// Its user, its root directory and its own pid, as they were when first asked for.
    pub fn rights(&self) -> Option<&Arc<Rights>> {
        self.rights.get_or_init(|| Rights::of(self.pid).ok().map(Arc::new)).as_ref()
    }

    /// Tells the user something, once however many processes say it.
    pub fn notice(&self, text: impl Into<String>) {
        self.effects.notice(text.into());
    }

    /// Has a file that prec caused removed, with the process's rights, once the process has ended
    /// or the recording does. `path` is as the process sees it.
    pub fn remove_at_end(&self, path: impl AsRef<Path>) {
        let path = PathBuf::from(path.as_ref());
        self.rights().into_iter().for_each(|it| self.effects.remove_later(self.pid, it, &path));
    }
}
