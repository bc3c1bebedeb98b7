//! `printf`'s columns, without `core::fmt`.

use crate::escape::printable;
use crate::tracepoint::Digits;

const NANOSECONDS: u64 = 1_000_000_000;

pub(in crate::view) trait Text {
    fn add(&mut self, text: impl AsRef<[u8]>) -> &mut Self;

    fn spaces(&mut self, count: usize) -> &mut Self;

    /// Makes everything from `start` on safe for a terminal.
    fn escape_from(&mut self, start: usize) -> &mut Self;

    #[inline]
    fn right(&mut self, width: usize, text: &[u8]) -> &mut Self {
        self.spaces(width.saturating_sub(text.len())).add(text)
    }

    #[inline]
    fn left(&mut self, width: usize, text: &[u8]) -> &mut Self {
        self.add(text).spaces(width.saturating_sub(text.len()))
    }

    /// Text from a recording, or from a file that it names.
    #[inline]
    fn name(&mut self, name: impl AsRef<[u8]>) -> &mut Self {
        self.right_name(0, name.as_ref())
    }

    #[inline]
    fn right_name(&mut self, width: usize, name: &[u8]) -> &mut Self {
        if is_plain(name) {
            self.right(width, name)
        } else {
            self.right(width, printable(name).as_bytes())
        }
    }

    #[inline]
    fn number(&mut self, value: impl Into<i64>) -> &mut Self {
        self.add(&*Digits::signed(value.into()))
    }

    /// With `0x`.
    #[inline]
    fn hex(&mut self, value: u64) -> &mut Self {
        self.add("0x").add(&*Digits::hex(value))
    }

    /// `width` is that of the whole seconds.
    #[inline]
    fn seconds(&mut self, width: usize, time: u64, with_nanoseconds: bool) -> &mut Self {
        let fraction = Digits::decimal(time % NANOSECONDS).zero_padded(9);
        self.right(width, &Digits::decimal(time / NANOSECONDS)).add(".");
        self.add(&fraction[..if with_nanoseconds { 9 } else { 6 }])
    }
}

impl Text for Vec<u8> {
    #[inline]
    fn add(&mut self, text: impl AsRef<[u8]>) -> &mut Self {
        self.extend_from_slice(text.as_ref());
        self
    }

    #[inline]
    fn spaces(&mut self, count: usize) -> &mut Self {
        self.resize(self.len() + count, b' ');
        self
    }

    fn escape_from(&mut self, start: usize) -> &mut Self {
        if is_plain(&self[start..]) {
            return self;
        }
        let raw = self.split_off(start);
        self.name(raw)
    }
}

#[inline]
fn is_plain(text: &[u8]) -> bool {
    // With no early exit, it is vectorised.
    text.iter().fold(true, |all, byte| all & matches!(byte, b' '..=b'~'))
}
