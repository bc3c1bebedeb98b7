//! A reader of DWARF that hides the code which the linker dropped.
//!
//! Linkers leave the functions and lines of such code at address zero, from where they overlap
//! live code. This moves them to a high address that no sample has. gimli skips the rows of a line
//! table that go backwards, and so also the later ones that gold leaves a little above zero.

use std::borrow::Cow;
use std::sync::atomic::{AtomicBool, Ordering};

use gimli::{EndianSlice, LittleEndian, ReaderOffsetId, Result};

use crate::binary::bytes::Bytes;

#[derive(Clone, Copy, Debug)]
pub(super) struct Reader<'a> {
    bytes: EndianSlice<'a, LittleEndian>,
    /// Whether an address of zero marks dropped code. Elsewhere it is a base, or ends a list.
    zero_is_dropped: &'a AtomicBool,
}

pub(super) fn reader(bytes: &Bytes) -> Reader<'_> {
    Reader::new(bytes)
}

impl<'a> Reader<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        static NEVER: AtomicBool = AtomicBool::new(false);
        Self { bytes: EndianSlice::new(bytes, LittleEndian), zero_is_dropped: &NEVER }
    }

    /// Hides dropped code from the time that `switch` is set.
    pub fn hiding_dropped_code(self, switch: &'a AtomicBool) -> Self {
        Self { zero_is_dropped: switch, ..self }
    }

    pub fn slice(&self) -> &'a [u8] {
        self.bytes.slice()
    }
}

/// Passes methods on to the slice.
macro_rules! forward {
    ($($name:ident(&$($mutable:ident)? $(, $argument:ident: $type:ty)?) -> $result:ty;)*) => {$(
        #[inline]
        fn $name(self: &$($mutable)? Self $(, $argument: $type)?) -> $result {
            gimli::Reader::$name(&$($mutable)? self.bytes $(, $argument)?)
        }
    )*};
}

impl gimli::Reader for Reader<'_> {
    type Endian = LittleEndian;
    type Offset = usize;

    forward! {
        endian(&) -> LittleEndian;
        len(&) -> usize;
        empty(&mut) -> ();
        truncate(&mut, length: usize) -> Result<()>;
        skip(&mut, length: usize) -> Result<()>;
        offset_id(&) -> ReaderOffsetId;
        lookup_offset_id(&, id: ReaderOffsetId) -> Option<usize>;
        find(&, byte: u8) -> Result<usize>;
        to_slice(&) -> Result<Cow<'_, [u8]>>;
        to_string(&) -> Result<Cow<'_, str>>;
        to_string_lossy(&) -> Result<Cow<'_, str>>;
        read_slice(&mut, buffer: &mut [u8]) -> Result<()>;
        read_u8(&mut) -> Result<u8>;
    }

    #[inline]
    fn offset_from(&self, base: &Self) -> usize {
        self.bytes.offset_from(base.bytes)
    }

    #[inline]
    fn split(&mut self, length: usize) -> Result<Self> {
        Ok(Self { bytes: self.bytes.split(length)?, ..*self })
    }

    /// Most numbers take one byte, and gimli's own way is a call for each.
    #[inline]
    fn read_uleb128(&mut self) -> Result<u64> {
        match self.bytes.slice() {
            [byte @ ..0x80, rest @ ..] => {
                self.bytes = EndianSlice::new(rest, LittleEndian);
                Ok((*byte).into())
            }
            _ => self.bytes.read_uleb128(),
        }
    }

    #[inline]
    fn read_address(&mut self, size: u8) -> Result<u64> {
        Ok(match self.bytes.read_address(size)? {
            // Relaxed: the lock of the context orders it.
            0 if self.zero_is_dropped.load(Ordering::Relaxed) => 0xf << (8 * size - 4),
            address => address,
        })
    }
}
