//! The code that a process says it has generated, from its perf map and its jitdump as they grow.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::Read;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use crate::binary::finder::Finder;
use crate::binary::jit::code::Code;
use crate::binary::jit::dump::DumpReader;
use crate::binary::jit::files;
use crate::binary::paths::under;
use crate::sys::foreign::Rights;
use crate::sys::inode::Inode;
use crate::sys::mapped_file::open_regular;

/// A part of a map that is read at once. It is more than the longest line.
const CHUNK_SIZE: u64 = 2 << 20;
/// What is read of one file in one round, so that a huge one does not starve the others.
const MAX_READ: u64 = 256 << 20;

pub(super) struct GeneratedCode {
    rights: Option<Rights>,
    /// A map that was last written before this is an earlier process's.
    started: Option<i128>,
    /// With the bytes that have been read.
    map: Option<(File, u64)>,
    dump: Option<(File, DumpReader)>,
    /// By first address. Code that other code overlaps is gone.
    current: BTreeMap<u64, Code>,
}

impl GeneratedCode {
    pub fn new(pid: u32, finder: &Finder) -> Self {
        let (rights, started) = (Rights::of(pid).ok(), files::start_if_running(finder, pid));
        Self { rights, started, map: None, dump: None, current: BTreeMap::new() }
    }

    pub fn is_empty(&self) -> bool {
        self.current.is_empty()
    }

    pub fn at(&self, address: u64) -> Option<&Code> {
        let (_, code) = self.current.range(..=address).next_back()?;
        (address - code.start < code.size).then_some(code)
    }

    /// Opens the files if they are there by now. `dump` is the one that the process mapped.
    pub fn open(&mut self, dump: Option<&PathBuf>) {
        let Some(rights) = &self.rights else { return };
        let open = |path: &Path| rights.act(|root| open_regular(&under(root, path))).ok();
        if self.map.is_none() {
            let is_own =
                |file: &File| Inode::of(file).is_ok_and(|it| Some(it.written) >= self.started);
            let file = open(format!("/tmp/perf-{}.map", rights.own_pid).as_ref());
            self.map = file.filter(is_own).map(|file| (file, 0));
        }
        if self.dump.is_none() {
            self.dump = dump.and_then(|path| open(path)).map(|file| (file, DumpReader::default()));
        }
    }

    /// Reads what has been written since the last call, and shows it to `see`.
    pub fn read_on(&mut self, mut see: impl FnMut(&Code)) {
        let current = &mut self.current;
        let mut add = |code: Code| {
            let end = code.start.saturating_add(code.size);
            while let Some((&start, old)) = current.range(..end).next_back()
                && start.saturating_add(old.size) > code.start
            {
                current.remove(&start);
            }
            see(&code);
            current.insert(code.start, code);
        };
        if let Some((file, position)) = &mut self.map {
            let size = file.metadata().map_or(0, |it| it.len());
            // Some runtimes write their map afresh.
            *position = if size < *position { 0 } else { *position };
            let end = size.min(*position + MAX_READ);
            while *position < end {
                let mut bytes = vec![0; (end - *position).min(CHUNK_SIZE) as usize];
                let count = file.read_at(&mut bytes, *position).unwrap_or(0);
                let Some(last) = bytes[..count].iter().rposition(|&byte| byte == b'\n') else {
                    break;
                };
                files::whole_lines(&bytes[..=last]).into_iter().for_each(&mut add);
                *position += last as u64 + 1;
            }
        }
        if let Some((file, reader)) = &mut self.dump {
            let unread = file.metadata().map_or(0, |it| it.len().saturating_sub(reader.position));
            // Readers say what is wrong with a damaged one.
            _ = reader.read((&*file).take(unread.min(MAX_READ)), &mut add);
        }
    }
}
