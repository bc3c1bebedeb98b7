//! A binary that profiles are written for.

use std::fmt::Display;
use std::path::Path;

use super::Inspection;
use crate::binary::elf::Elf;
use crate::binary::finder::{Binary, Finder};
use crate::error::{Error, ErrorKind, Result};
use crate::escape::printable_path;

/// An ELF file, and the file that has its symbols. They are read only to render a profile.
#[derive(Clone)]
pub(crate) struct Subject {
    pub elf: Elf,
    pub inspection: Inspection,
    pub(super) symbols: Elf,
}

impl Subject {
    pub fn open(path: &Path) -> Result<Self> {
        Ok(Self::new(Elf::open(path).map_err(|error| Error::file("read", path, error))?))
    }

    pub fn new(elf: Elf) -> Self {
        Self { inspection: Inspection::of(&elf), symbols: elf.clone(), elf }
    }

    /// A stripped binary gets its symbols from a debug file, if there is one. The profile then
    /// suits the binary as it was before it was stripped.
    pub fn found(finder: &Finder, binary: &Binary) -> Self {
        let this = Self::new(binary.elf.clone());
        Self { symbols: finder.with_section(binary, ".symtab").unwrap_or(this.symbols), ..this }
    }

    /// `twin` is the same build, from another place.
    pub(super) fn with_symbols_of(self, twin: Self) -> Self {
        Self { symbols: twin.symbols, ..self }
    }

    /// `predicate` follows the binary's path.
    pub(super) fn error(&self, predicate: impl Display) -> Error {
        Error::new(
            ErrorKind::InvalidData,
            format!("{} {predicate}", printable_path(&self.elf.path)),
        )
    }
}
