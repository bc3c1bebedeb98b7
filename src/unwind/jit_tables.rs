//! The unwind tables in a process's jitdump.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;
use std::sync::{Arc, RwLock};

use crate::binary::finder::Finder;
use crate::binary::jit::code::Code;
use crate::binary::jit::dump::DumpReader;
use crate::binary::jit::files;
use crate::binary::jit::index::CodeIndex;
use crate::sys::poison::IgnorePoison;

/// Its functions from the first with tables on, since one without can take the place of that.
#[derive(Default)]
pub(crate) struct JitTables(RwLock<CodeIndex>);

impl JitTables {
    /// Gives `None` if the jitdump has no tables. Its faults are told when names are looked up.
    pub fn load(finder: &Finder, pid: u32, path: &Path) -> Option<Arc<Self>> {
        let mut dump = OpenDump::new(finder, pid, path)?;
        _ = dump.read_on();
        dump.tables()
    }

    /// Passes the function at an address to `look`.
    pub(super) fn with_code<T>(
        &self,
        address: u64,
        time: u64,
        look: impl FnOnce(&Code) -> Option<T>,
    ) -> Option<T> {
        let index = self.0.read().ignore_poison();
        look(&index.all()[index.find(address, time)?])
    }
}

/// A jitdump that may still grow.
pub(super) struct OpenDump {
    file: File,
    reader: DumpReader,
    tables: Option<Arc<JitTables>>,
}

impl OpenDump {
    pub fn new(finder: &Finder, pid: u32, path: &Path) -> Option<Self> {
        let file = files::dump(finder, pid, path).ok()?;
        Some(Self { file, reader: DumpReader::default(), tables: None })
    }

    pub fn tables(&self) -> Option<Arc<JitTables>> {
        self.tables.clone()
    }

    pub fn unread_size(&self) -> u64 {
        self.file.metadata().map_or(0, |file| file.len().saturating_sub(self.reader.position))
    }

    /// Reads what has been written since the last call.
    pub fn read_on(&mut self) -> io::Result<()> {
        let rest = (&self.file).take(self.unread_size());
        self.reader.read(rest, |code: Code| {
            if self.tables.is_some() || code.eh_frame().is_some() {
                self.tables.get_or_insert_default().0.write().ignore_poison().add(code);
            }
        })
    }
}
