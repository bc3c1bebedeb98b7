//! A JVM's memory, which is untrusted, and the encodings in it.

use std::cell::RefCell;

use rustc_hash::FxHashMap;

const PAGE: u64 = 4096;
/// No name in the JVM's tables is longer.
const MAX_TEXT: u64 = 128;

pub(super) trait Memory {
    /// Fills all of `bytes`.
    fn fill(&self, address: u64, bytes: &mut [u8]) -> Option<()>;

    fn bytes(&self, address: u64, length: u64) -> Option<Vec<u8>> {
        let mut bytes = vec![0; length as usize];
        self.fill(address, &mut bytes).map(|()| bytes)
    }

    /// A field of up to 8 bytes.
    fn number(&self, base: u64, offset: u64, size: usize) -> Option<u64> {
        let mut bytes = [0; 8];
        self.fill(base.wrapping_add(offset), &mut bytes[..size])?;
        Some(u64::from_le_bytes(bytes))
    }

    fn word(&self, base: u64, offset: u64) -> Option<u64> {
        self.number(base, offset, 8)
    }

    /// A C string, or the start of a long one.
    fn text(&self, address: u64) -> Option<String> {
        let to_page_end = || self.bytes(address, MAX_TEXT.min(PAGE - address % PAGE));
        let bytes = self.bytes(address, MAX_TEXT).or_else(to_page_end)?;
        Some(String::from_utf8_lossy(bytes.split(|&byte| byte == 0).next()?).into_owned())
    }
}

/// A copy of a structure, whose first byte has the address 0.
impl Memory for Vec<u8> {
    fn fill(&self, address: u64, bytes: &mut [u8]) -> Option<()> {
        bytes.copy_from_slice(self.get(address as usize..)?.get(..bytes.len())?);
        Some(())
    }
}

/// Reads each page once, for tables that have thousands of small parts.
pub(super) struct Paged<'a, M>(&'a M, RefCell<FxHashMap<u64, Option<Vec<u8>>>>);

impl<'a, M> Paged<'a, M> {
    pub fn new(memory: &'a M) -> Self {
        Self(memory, RefCell::default())
    }
}

impl<M: Memory> Memory for Paged<'_, M> {
    fn fill(&self, address: u64, bytes: &mut [u8]) -> Option<()> {
        let (mut pages, start) = (self.1.borrow_mut(), address - address % PAGE);
        let page = pages.entry(start).or_insert_with(|| self.0.bytes(start, PAGE)).as_ref();
        page.and_then(|it| it.fill(address - start, bytes)).or_else(|| self.0.fill(address, bytes))
    }
}

/// Numbers in the UNSIGNED5 coding of Pack200: base 64, until a byte is below 192.
pub(super) struct Stream<'a> {
    pub bytes: &'a [u8],
    /// What has been added to each byte, so that none is zero.
    pub bias: u8,
}

impl Stream<'_> {
    pub fn byte(&mut self) -> Option<u8> {
        self.bytes.split_off_first().copied()
    }

    pub fn unsigned(&mut self) -> Option<u32> {
        let mut sum = 0u32;
        for place in 0..5 {
            let byte = self.byte()?;
            sum = sum.wrapping_add(u32::from(byte.checked_sub(self.bias)?) << (6 * place));
            if byte < 192 {
                break;
            }
        }
        Some(sum)
    }

    /// In two's complement. The stream has the sign in the lowest bit.
    pub fn signed(&mut self) -> Option<u32> {
        self.unsigned().map(|it| (it >> 1) ^ (it & 1).wrapping_neg())
    }
}
