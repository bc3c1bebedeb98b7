//! From offsets in a file to the addresses that its symbols and DWARF use.

use object::{Object, ObjectSegment};

use super::elf::Elf;

#[derive(Debug)]
struct Segment {
    offset: u64,
    address: u64,
    size: u64,
}

/// A file's loadable segments.
#[derive(Debug)]
pub(crate) struct Layout(Vec<Segment>);

impl Layout {
    pub fn of(elf: &Elf) -> Self {
        let Some(file) = elf.parse() else { return Self(Vec::new()) };
        let is_hollow = file.section_by_name(".text").is_some() && !elf.has_section(".text");
        let mut end = 0_u64;
        let segments = file.segments().map(|segment| {
            let ((mut offset, mut size), address) = (segment.file_range(), segment.address());
            if is_hollow {
                // A debug file has lost the offsets. Linkers put each segment at the first
                // offset that agrees with its address modulo its alignment.
                offset = end.wrapping_add(address.wrapping_sub(end) % segment.align().max(1));
                size = segment.size();
                end = offset.wrapping_add(size);
            }
            Segment { offset, address, size }
        });
        Self(segments.collect())
    }

    pub fn offset_of(&self, address: u64) -> Option<u64> {
        self.0.iter().find_map(|segment| {
            let within = address.checked_sub(segment.address).filter(|&it| it < segment.size)?;
            segment.offset.checked_add(within)
        })
    }

    /// Goes by exact ranges, not by pages: lld and mold put several segments on one page.
    pub fn address_at(&self, offset: u64) -> Option<u64> {
        self.0.iter().find_map(|segment| {
            let within =
                offset.checked_sub(segment.offset).filter(|&within| within < segment.size)?;
            segment.address.checked_add(within)
        })
    }
}
