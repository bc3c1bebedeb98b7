//! Times that count from an earlier line.
//!
//! Threads make the lines in any order, so each leaves a mark with its time, and the writer turns
//! that into text. No other text has a control code in it.

use std::io::{self, Write};

use super::text::Text;

const MARK: u8 = 0;

/// What a line's time counts from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Since {
    #[default]
    ClockStart,
    FirstLine,
    PreviousLine,
}

pub(super) fn mark(time: u64, out: &mut Vec<u8>) {
    out.add([MARK]).add(time.to_le_bytes());
}

/// Takes whole lines in their order.
pub(super) struct Rebased<W> {
    pub out: W,
    pub since: Since,
    pub nanoseconds: bool,
    /// Zero until a line has a time.
    pub base: u64,
}

impl<W: Write> Write for Rebased<W> {
    fn write(&mut self, lines: &[u8]) -> io::Result<usize> {
        let (mut rest, mut text) = (lines, Vec::new());
        while self.since != Since::ClockStart
            && let Some(at) = rest.iter().position(|&byte| byte == MARK)
            && let Some((time, after)) = rest[at + 1..].split_first_chunk()
        {
            let time = u64::from_le_bytes(*time);
            let base = if self.base == 0 { time } else { self.base };
            self.base = if self.since == Since::FirstLine { base } else { time };
            text.add(&rest[..at]).seconds(5, time.saturating_sub(base), self.nanoseconds);
            rest = after;
        }
        self.out.write_all(&text)?;
        self.out.write_all(rest).map(|()| lines.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}
