//! A cache of bounded size, in which a new entry replaces the one with the same slot.

use std::hash::{BuildHasher, Hash};

use rustc_hash::FxBuildHasher;

const FIRST_SIZE: usize = 512;
const GROWTH: usize = 4;

pub(crate) struct Memo<T> {
    slots: Box<[T]>,
    max_size: usize,
    insertions: usize,
}

impl<T: Default> Memo<T> {
    /// It starts small, and grows to `1 << max_bits` slots if entries keep coming.
    pub fn new(max_bits: u32) -> Self {
        Self::sized(FIRST_SIZE, 1 << max_bits)
    }

    fn sized(size: usize, max_size: usize) -> Self {
        let slots = (0..size.min(max_size)).map(|_| T::default()).collect();
        Self { slots, max_size, insertions: 0 }
    }

    /// Where the entry for `key` belongs. The caller checks whose entry is there.
    #[inline]
    pub fn slot(&mut self, key: impl Hash) -> &mut T {
        &mut self.slots[FxBuildHasher.hash_one(key) as usize & (self.slots.len() - 1)]
    }

    /// [`Self::slot`], to put a new entry in.
    pub fn slot_to_fill(&mut self, key: impl Hash) -> &mut T {
        self.insertions += 1;
        if self.slots.len() < self.max_size && self.insertions > self.slots.len() {
            *self = Self::sized(self.slots.len() * GROWTH, self.max_size);
        }
        self.slot(key)
    }

    /// Frees the entries.
    pub fn clear(&mut self) {
        *self = Self::sized(1, self.max_size);
    }
}
