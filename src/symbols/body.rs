//! The machine code of one function.

use std::ops::Range;
use std::path::Path;
use std::time::SystemTime;

use object::{Architecture, Object, ObjectSection, ObjectSegment, ObjectSymbol, RelocationTarget};

use crate::binary::bytes::Bytes;
use crate::binary::elf::Elf;
use crate::{Error, ErrorKind, Result};

pub(crate) struct Body {
    /// The position of its first byte.
    pub start: u64,
    /// The address that its file gives that byte.
    pub address: u64,
    pub bytes: Bytes,
    pub architecture: Architecture,
    /// A time at which it was there.
    pub time: u64,
    /// When its file was written.
    pub built: Option<SystemTime>,
    /// In code that is not linked yet: the sorted addresses of the operands that are still blank,
    /// each with the symbol or section that it will refer to.
    pub blanks: Vec<(u64, String)>,
}

impl Body {
    /// The code at `addresses` in `elf`. Positions are `distance` above addresses.
    pub(super) fn in_elf(elf: &Elf, addresses: Range<u64>, distance: u64) -> Result<Self> {
        let Range { start: address, end } = addresses;
        let found = elf.parse().and_then(|file| {
            // The last symbol of a segment may have no size, and so seem to reach past it.
            let segment =
                file.segments().find(|it| address.wrapping_sub(it.address()) < it.size())?;
            let rest = segment.data().ok()?.get((address - segment.address()) as usize..)?;
            let bytes = &rest[..rest.len().min(end.saturating_sub(address) as usize)];
            (!bytes.is_empty()).then(|| (elf.bytes.share(bytes), file.architecture()))
        });
        let (bytes, architecture) = found.ok_or_else(|| {
            no_code(
                "only its debug file was found, which has no code",
                "name a directory that has the binary with --symfs",
            )
        })?;
        let (start, built) = (address.wrapping_add(distance), modified(&elf.path));
        Ok(Self { start, address, bytes, architecture, time: 0, built, blanks: Vec::new() })
    }

    /// The code of the one function of that name in a kernel module's file.
    pub(super) fn in_module(elf: &Elf, name: &str, start: u64) -> Option<Self> {
        let file = elf.parse()?;
        let mut namesakes = file.symbols().filter(|it| it.name() == Ok(name));
        let symbol = namesakes.next().filter(|_| namesakes.next().is_none())?;
        let (address, size) = (symbol.address(), symbol.size());
        let section = file.section_by_index(symbol.section_index()?).ok()?;
        let bytes = section.data_range(address, size).ok()?.filter(|it| !it.is_empty())?;
        let inside = section.relocations().filter(|it| it.0.wrapping_sub(address) < size);
        let blank = |(at, relocation): (u64, object::Relocation)| {
            let RelocationTarget::Symbol(index) = relocation.target() else { return None };
            let target = file.symbol_by_index(index).ok()?;
            let name = match target.name().ok()? {
                "" => file.section_by_index(target.section_index()?).ok()?.name().ok()?,
                name => name,
            };
            Some((at, name.to_owned()))
        };
        let mut blanks = Vec::from_iter(inside.filter_map(blank));
        blanks.sort();
        let (bytes, architecture) = (elf.bytes.share(bytes), file.architecture());
        let built = modified(&elf.path);
        Some(Self { start, address, bytes, architecture, time: 0, built, blanks })
    }
}

pub(super) fn modified(path: &Path) -> Option<SystemTime> {
    path.metadata().ok()?.modified().ok()
}

pub(super) fn no_code(cause: &str, remedy: &str) -> Error {
    Error::new(ErrorKind::NotFound, cause).remedy(remedy)
}
