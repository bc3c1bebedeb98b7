//! Reading the structures of an interpreter, which are untrusted.

use super::layout::{BLOCK, Field, Layout};

#[derive(Clone, Copy)]
pub(super) struct Memory<'a> {
    pub layout: &'a Layout,
    /// Fills the bytes from an address, or gives false.
    pub read: &'a dyn Fn(u64, &mut [u8]) -> bool,
}

/// The start of a structure.
pub(super) struct Block<'a> {
    layout: &'a Layout,
    bytes: [u8; BLOCK],
}

impl<'a> Memory<'a> {
    pub fn words<const N: usize>(&self, base: u64, offset: u64) -> Option<[u64; N]> {
        let mut words = [[0; 8]; N];
        (self.read)(base.wrapping_add(offset), words.as_flattened_mut())
            .then(|| words.map(u64::from_ne_bytes))
    }

    pub fn word(&self, base: u64, field: Field) -> Option<u64> {
        self.words(base, self.layout[field].into()).map(|[word]| word)
    }

    pub fn block(&self, address: u64, size: u16) -> Option<Block<'a>> {
        let mut bytes = [0; BLOCK];
        (self.read)(address, &mut bytes[..size.into()])
            .then_some(Block { layout: self.layout, bytes })
    }

    pub fn bytes(&self, base: u64, offset: u64, length: usize) -> Option<Vec<u8>> {
        let mut bytes = vec![0; length];
        (self.read)(base.wrapping_add(offset), &mut bytes).then_some(bytes)
    }
}

impl Block<'_> {
    pub fn at(&self, offset: usize) -> u64 {
        self.bytes[offset..].first_chunk().map_or(0, |it| u64::from_ne_bytes(*it))
    }

    pub fn get(&self, field: Field) -> u64 {
        self.at(self.layout[field].into())
    }
}
