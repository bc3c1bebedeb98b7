//! An ELF file in memory.

use std::fs::File;
use std::io;
use std::ops::Range;
use std::path::{Path, PathBuf};

use object::{Object, ObjectSection};
use prec_kernel_abi::side_band::BuildId;

use super::bytes::Bytes;
use super::{segments, unpack};
use crate::sys::inode::Inode;
use crate::sys::mapped_file;

/// A little-endian ELF file whose headers parse. Clones share its bytes.
#[derive(Clone)]
pub(crate) struct Elf {
    pub path: PathBuf,
    pub bytes: Bytes,
    pub build_id: Option<BuildId>,
    pub inode: Inode,
    pub is_archived: bool,
}

impl Elf {
    pub fn open(path: &Path) -> io::Result<Self> {
        Self::of_file(path, &mapped_file::open_regular(path)?)
    }

    pub fn of_file(path: &Path, file: &File) -> io::Result<Self> {
        let bytes = Bytes::of_file(file)?;
        let is_module =
            path.file_stem().is_some_and(|stem| stem.as_encoded_bytes().ends_with(b".ko"));
        let bytes = if is_module { unpack::file(bytes)? } else { bytes };
        Ok(Self { inode: Inode::of(file)?, ..Self::new(path, bytes)? })
    }

    pub fn new(path: &Path, bytes: Bytes) -> io::Result<Self> {
        let file = object::File::parse(&*bytes).ok().filter(object::File::is_little_endian);
        let file = file.ok_or_else(|| io::Error::other("not a whole little-endian ELF file"))?;
        let build_id = file.build_id().ok().flatten().and_then(BuildId::new);
        Ok(Self {
            path: path.to_owned(),
            bytes,
            build_id,
            inode: Inode::default(),
            is_archived: false,
        })
    }

    /// Its path, if the files that it names may be looked for from there. An archive is from
    /// elsewhere, and its names must not lead out of it.
    pub fn place(&self) -> Option<&Path> {
        (!self.is_archived).then_some(&self.path)
    }

    /// `None` only if the file was overwritten since it was opened.
    pub fn parse(&self) -> Option<object::File<'_>> {
        object::File::parse(&*self.bytes).ok()
    }

    /// Whether the section is there with its contents, not only with its header.
    pub fn has_section(&self, name: &str) -> bool {
        let range = self.parse().and_then(|file| file.section_by_name(name)?.file_range());
        range.is_some_and(|(_, size)| size > 0)
    }

    /// Where a section is in memory. See [`Self::section`] for a file with no section headers.
    pub fn addresses_of(&self, name: &str) -> Option<Range<u64>> {
        let file = self.parse()?;
        let (start, size) = match file.section_by_name(name) {
            Some(section) => (section.address(), section.size()),
            None => segments::section(&file, name).map(|(at, data)| (at, data.len() as u64))?,
        };
        Some(start..start.saturating_add(size))
    }

    /// A section's contents, decompressed. A file with no section headers still has its dynamic
    /// symbols and its unwind tables.
    pub fn section(&self, name: &str) -> Option<Bytes> {
        let log = |error| log::info!("passed over {name} of {}: {error}", self.path.display());
        self.try_section(name)?.map_err(log).ok()
    }

    /// Like [`Self::section`], with the reason if it is there but cannot be read.
    pub(super) fn try_section(&self, name: &str) -> Option<io::Result<Bytes>> {
        let file = self.parse()?;
        let Some(section) = file.section_by_name(name) else {
            return Some(Ok(self.bytes.share(segments::section(&file, name)?.1)));
        };
        Some(section.compressed_data().map_err(io::Error::other).and_then(|it| match it.format {
            object::CompressionFormat::None => Ok(self.bytes.share(it.data)),
            _ => unpack::section(it),
        }))
    }

    pub fn has_build_id(&self, id: &BuildId) -> bool {
        self.build_id.is_some_and(|own| own.matches(id))
    }

    /// The objection to this file, if it does not have the build id.
    pub fn lacks_build_id(&self, id: &BuildId) -> Option<String> {
        (!self.has_build_id(id)).then(|| match self.build_id {
            Some(found) => format!("its build id is {found}, not {id}"),
            None => format!("it lacks the build id {id}"),
        })
    }

    /// The objection to this file, if it does not have the section.
    pub fn lacks_section(&self, name: &str) -> Option<String> {
        (!self.has_section(name)).then(|| format!("it has no {name}"))
    }
}
