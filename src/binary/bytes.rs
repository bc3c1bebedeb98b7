//! The contents of a file, or a part of them, shared among their users.

use std::fs::File;
use std::io;
use std::ops::{Deref, Range};
use std::os::unix::fs::FileExt;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock};

use crate::sys::{mapped_file, value_file};

/// A file of this size is quicker to read than to map, and takes less memory.
const SMALL: u64 = 16 << 10;
/// Once half of the process's mappings are used, the rest are saved for files larger than this.
const MEDIUM: u64 = 1 << 20;

static MAPPED_FILES: AtomicUsize = AtomicUsize::new(0);
static MAX_MAP_COUNT: LazyLock<usize> =
    LazyLock::new(|| value_file::read("/proc/sys/vm/max_map_count").unwrap_or(65_530));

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

    /// Maps or reads a file. It always leaves mappings for the allocator, which aborts without.
    pub fn of_file(file: &File) -> io::Result<Self> {
        let (size, mapped) = (file.metadata()?.len(), MAPPED_FILES.load(Ordering::Relaxed));
        if size <= SMALL || (size <= MEDIUM && mapped >= *MAX_MAP_COUNT / 2) {
            let mut bytes = vec![0; size as usize];
            file.read_exact_at(&mut bytes, 0)?;
            return Ok(Self::new(bytes));
        }
        if mapped >= *MAX_MAP_COUNT / 4 * 3 {
            let cause = "too many files are mapped; raise vm.max_map_count";
            return Err(io::Error::new(io::ErrorKind::QuotaExceeded, cause));
        }
        let mapping = mapped_file::map(file)?;
        MAPPED_FILES.fetch_add(1, Ordering::Relaxed);
        Ok(Self::new(CountedMapping(mapping)))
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
        static EMPTY: LazyLock<Bytes> = LazyLock::new(|| Bytes::new([]));
        EMPTY.clone()
    }
}

impl Deref for Bytes {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &(*self.whole).as_ref()[self.range.clone()]
    }
}

/// One of [`MAPPED_FILES`].
struct CountedMapping(memmap2::Mmap);

impl AsRef<[u8]> for CountedMapping {
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}

impl Drop for CountedMapping {
    fn drop(&mut self) {
        MAPPED_FILES.fetch_sub(1, Ordering::Relaxed);
    }
}
