//! A generated function.

use std::sync::Arc;

/// A function, from when it was generated until another takes its place.
#[derive(Clone, Debug, Default)]
pub(crate) struct Code {
    pub start: u64,
    pub size: u64,
    /// On `CLOCK_MONOTONIC`; zero if that is not known.
    pub time: u64,
    /// As the runtime wrote it.
    pub name: Arc<str>,
    /// Where its machine code is in the jitdump. It is 0 for a map's, which has none.
    pub place: u64,
    pub details: Option<Arc<Details>>,
}

/// What only a jitdump can say of a function.
#[derive(Debug)]
pub(crate) struct Details {
    /// Sorted by offset.
    pub lines: Vec<Line>,
    /// Its unwind tables, which count as lying at the next multiple of 8 bytes after the code.
    pub eh_frame: Box<[u8]>,
}

#[derive(Debug)]
pub(crate) struct Line {
    /// From the start of the function.
    pub offset: u64,
    pub file: Arc<str>,
    pub number: u32,
}

impl Code {
    pub fn line_at(&self, address: u64) -> Option<&Line> {
        let lines = &self.details.as_ref()?.lines;
        lines[..lines.partition_point(|line| line.offset <= address - self.start)].last()
    }

    pub fn eh_frame(&self) -> Option<&[u8]> {
        self.details.as_ref().map(|details| &*details.eh_frame).filter(|bytes| !bytes.is_empty())
    }
}
