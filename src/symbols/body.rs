//! The machine code of one function.

use std::ops::Range;
use std::path::Path;
use std::time::SystemTime;

use object::{Architecture, Object, ObjectSegment};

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
        Ok(Self { start, address, bytes, architecture, time: 0, built })
    }
}

pub(super) fn modified(path: &Path) -> Option<SystemTime> {
    path.metadata().ok()?.modified().ok()
}

pub(super) fn no_code(cause: &str, remedy: &str) -> Error {
    Error::new(ErrorKind::NotFound, cause).remedy(remedy)
}
