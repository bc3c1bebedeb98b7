//! Files mapped for reading.

use std::fs::{self, File};
use std::io;
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;

/// Opens a regular file. A FIFO or device is refused unopened, since opening one can block.
pub(crate) fn open_regular(path: &Path) -> io::Result<File> {
    let not_regular = || io::Error::new(io::ErrorKind::InvalidInput, "not a regular file");
    if !fs::metadata(path)?.is_file() {
        return Err(not_regular());
    }
    // The path may have changed hands since the check.
    let flags = libc::O_NONBLOCK | libc::O_NOCTTY;
    let file = File::options().read(true).custom_flags(flags).open(path)?;
    if file.metadata()?.is_file() { Ok(file) } else { Err(not_regular()) }
}

pub(crate) fn map(file: &File) -> io::Result<memmap2::Mmap> {
    // SAFETY: the mapping is read-only and is only ever parsed with bounds checks. Another
    // process that rewrites the file can make the result wrong, or end us with SIGBUS by
    // truncating it; prec's own writers append, and replace files by renaming.
    unsafe { memmap2::Mmap::map(file) }
}
