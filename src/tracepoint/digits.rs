//! Numbers as text, several times faster than `core::fmt`.

use std::ops::Deref;

/// Enough for 64 bits in octal, or in decimal with a sign.
const CAPACITY: usize = 22;

pub(crate) struct Digits {
    bytes: [u8; CAPACITY],
    start: usize,
}

impl Digits {
    #[inline]
    pub fn decimal(value: u64) -> Self {
        Self::in_base::<10>(value)
    }

    #[inline]
    pub fn signed(value: i64) -> Self {
        let mut this = Self::decimal(value.unsigned_abs());
        if value < 0 {
            this.push_front(b'-');
        }
        this
    }

    #[inline]
    pub fn hex(value: u64) -> Self {
        Self::in_base::<16>(value)
    }

    pub(super) fn octal(value: u64) -> Self {
        Self::in_base::<8>(value)
    }

    /// Adds zeros in front, up to `width` digits.
    #[inline]
    pub fn zero_padded(mut self, width: usize) -> Self {
        self.start = self.start.min(CAPACITY.saturating_sub(width));
        self
    }

    #[inline]
    fn in_base<const BASE: u64>(mut value: u64) -> Self {
        let mut this = Self { bytes: [b'0'; CAPACITY], start: CAPACITY };
        loop {
            this.push_front(b"0123456789abcdef"[(value % BASE) as usize]);
            value /= BASE;
            if value == 0 {
                return this;
            }
        }
    }

    #[inline]
    fn push_front(&mut self, byte: u8) {
        self.start -= 1;
        self.bytes[self.start] = byte;
    }
}

impl Deref for Digits {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        &self.bytes[self.start..]
    }
}
