//! The DWARF sections of one file.

use std::convert::Infallible;

use gimli::{DwarfSections, SectionId};

use crate::binary::bytes::Bytes;
use crate::binary::elf::Elf;
use crate::binary::finder::Finder;

/// Leaves out the sections that say nothing of code, since they may take long to decompress.
pub(super) fn sections_of(
    finder: &Finder,
    elf: &Elf,
    name: impl Fn(SectionId) -> Option<&'static str>,
) -> DwarfSections<Bytes> {
    use SectionId::{DebugLoc, DebugLocLists, DebugMacinfo, DebugMacro, DebugNames, DebugTypes};
    let section = |id| match id {
        DebugLoc | DebugLocLists | DebugMacinfo | DebugMacro | DebugNames | DebugTypes => None,
        _ => finder.section(elf, name(id)?),
    };
    let Ok(sections) =
        DwarfSections::load(|id| Ok::<_, Infallible>(section(id).unwrap_or_default()));
    sections
}
