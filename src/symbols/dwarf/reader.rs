//! The DWARF sections of one file, as gimli reads them.

use std::convert::Infallible;

use gimli::{DwarfSections, LittleEndian, SectionId};

use crate::binary::bytes::Bytes;
use crate::binary::elf::Elf;

pub(super) type Reader<'a> = gimli::EndianSlice<'a, LittleEndian>;

pub(super) fn reader(bytes: &Bytes) -> Reader<'_> {
    Reader::new(bytes, LittleEndian)
}

pub(super) fn sections_of(
    elf: &Elf,
    name: impl Fn(SectionId) -> Option<&'static str>,
) -> DwarfSections<Bytes> {
    let Ok(sections) = DwarfSections::load(|id| Ok::<_, Infallible>(section(elf, id, name(id))));
    sections
}

/// Leaves out the sections that say nothing of code, since they may take long to decompress.
fn section(elf: &Elf, id: SectionId, name: Option<&str>) -> Bytes {
    use SectionId::{DebugLoc, DebugLocLists, DebugMacinfo, DebugMacro, DebugNames, DebugTypes};
    let is_needed = !matches!(
        id,
        DebugLoc | DebugLocLists | DebugMacinfo | DebugMacro | DebugNames | DebugTypes
    );
    name.filter(|_| is_needed).and_then(|name| elf.section(name)).unwrap_or_default()
}
