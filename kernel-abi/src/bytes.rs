//! Bounds-checked reads of little-endian fields at any alignment.

use std::fmt;

use zerocopy::FromBytes;

/// Unaligned 64-bit words, such as a call chain.
pub type Words<'a> = &'a [zerocopy::little_endian::U64];

/// A structure ended before one of its fields did.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Truncated;

impl fmt::Display for Truncated {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a field runs past the end of its record")
    }
}

impl std::error::Error for Truncated {}

/// Reads fields from the front of a byte slice.
#[derive(Clone, Copy, Debug)]
pub struct Cursor<'a>(&'a [u8]);

impl<'a> Cursor<'a> {
    #[inline]
    pub fn new(bytes: &'a [u8]) -> Self {
        Self(bytes)
    }

    /// What has not been read yet.
    #[inline]
    pub fn rest(&self) -> &'a [u8] {
        self.0
    }

    #[inline]
    pub fn read<T: FromBytes>(&mut self) -> Result<T, Truncated> {
        let (value, rest) = T::read_from_prefix(self.0).map_err(|_| Truncated)?;
        self.0 = rest;
        Ok(value)
    }

    #[inline]
    pub fn read_if<T: FromBytes>(&mut self, present: bool) -> Result<Option<T>, Truncated> {
        if present { self.read().map(Some) } else { Ok(None) }
    }

    #[inline]
    pub fn bytes(&mut self, length: u64) -> Result<&'a [u8], Truncated> {
        let length = usize::try_from(length).map_err(|_| Truncated)?;
        let (bytes, rest) = self.0.split_at_checked(length).ok_or(Truncated)?;
        self.0 = rest;
        Ok(bytes)
    }

    #[inline]
    pub fn words(&mut self, count: u64) -> Result<Words<'a>, Truncated> {
        let bytes = self.bytes(count.checked_mul(8).ok_or(Truncated)?)?;
        FromBytes::ref_from_bytes(bytes).map_err(|_| Truncated)
    }
}

/// The bytes before the first NUL, or all of them.
pub fn until_nul(bytes: &[u8]) -> &[u8] {
    &bytes[..bytes.iter().position(|&byte| byte == 0).unwrap_or(bytes.len())]
}

/// Appends `text`, a NUL, and more NULs up to a multiple of eight bytes.
pub(crate) fn push_padded(out: &mut Vec<u8>, text: &[u8]) {
    let end = out.len() + padded_length(text);
    out.extend_from_slice(text);
    out.resize(end, 0);
}

pub(crate) fn padded_length(text: &[u8]) -> usize {
    (text.len() + 1).next_multiple_of(8)
}
