//! A cache of fixed size, in which a new entry replaces the one with the same slot.

use std::hash::{BuildHasher, Hash};

use rustc_hash::FxBuildHasher;

pub(super) struct Memo<T>(Box<[T]>);

impl<T: Default> Memo<T> {
    /// Makes `1 << bits` slots.
    pub fn new(bits: u32) -> Self {
        Self((0..1usize << bits).map(|_| T::default()).collect())
    }

    /// Where the entry for `key` belongs. The caller checks whose entry is there.
    #[inline]
    pub fn slot(&mut self, key: impl Hash) -> &mut T {
        &mut self.0[FxBuildHasher.hash_one(key) as usize & (self.0.len() - 1)]
    }
}
