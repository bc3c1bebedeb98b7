//! The contents of a file, or a part of them, shared among their users.

use std::io;
use std::ops::{Deref, Range};
use std::path::Path;
use std::sync::Arc;

use crate::sys::mapped_file;

/// Shared bytes, mapped from a file or on the heap.
#[derive(Clone)]
pub(crate) struct Bytes {
    whole: Arc<dyn AsRef<[u8]> + Send + Sync>,
    range: Range<usize>,
}

impl Bytes {
    pub fn new(whole: impl AsRef<[u8]> + Send + Sync + 'static) -> Self {
        Self { range: 0..whole.as_ref().len(), whole: Arc::new(whole) }
    }

    pub fn map(path: &Path) -> io::Result<Self> {
        Ok(Self::new(mapped_file::map(&mapped_file::open_regular(path)?)?))
    }

    /// Where `part`, which was borrowed from these bytes, starts in them.
    pub fn offset_of(&self, part: &[u8]) -> usize {
        part.as_ptr().addr() - self.as_ptr().addr()
    }

    /// Shares `part`, which was borrowed from these bytes.
    pub fn share(&self, part: &[u8]) -> Self {
        let start = self.range.start + if part.is_empty() { 0 } else { self.offset_of(part) };
        Self { whole: Arc::clone(&self.whole), range: start..start + part.len() }
    }
}

impl Default for Bytes {
    fn default() -> Self {
        Self::new([])
    }
}

impl Deref for Bytes {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &(*self.whole).as_ref()[self.range.clone()]
    }
}
