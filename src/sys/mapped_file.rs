//! Files mapped for reading.

use std::fs::{self, File};
use std::io;
use std::ops::Range;
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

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
    // process that rewrites the file can make the result wrong, or raise SIGBUS by truncating it
    // (see `survive_truncation`); prec's own writers append, and replace files by renaming.
    unsafe { memmap2::Mmap::map(file) }
}

/// A mapping of the kind that the kernel puts uprobes into. It is not for reading.
pub(crate) fn map_privately(file: &File) -> io::Result<memmap2::MmapRaw> {
    // SAFETY: no reference to the memory is ever made, so changes of the file do no harm.
    unsafe { memmap2::MmapOptions::new().map_copy_read_only(file) }.map(memmap2::MmapRaw::from)
}

/// Takes a range's pages out of the process, if the kernel agrees. The next read brings them back.
pub(crate) fn release(mapping: &memmap2::Mmap, range: Range<usize>) {
    let advice = memmap2::UncheckedAdvice::DontNeed;
    // SAFETY: mappings come from `map` above, so they are shared, read-only and of a file, whose
    // contents this leaves as they are. A page that stands for a lost end is zeros before and after.
    _ = unsafe { mapping.unchecked_advise_range(advice, range.start, range.len()) };
}

static PAGE_SIZE: AtomicUsize = AtomicUsize::new(0);
static TRUNCATED: AtomicBool = AtomicBool::new(false);

/// Installs a SIGBUS handler, so that the lost end of a mapped file reads as zeros. Copying a new
/// build over a program is enough to lose one.
pub(crate) fn survive_truncation() {
    PAGE_SIZE.store(rustix::param::page_size(), Ordering::SeqCst);
    // SAFETY: all zeros is a valid `sigaction`, and the handler has the form that SA_SIGINFO asks.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        action.sa_sigaction = replace_lost_page as *const () as usize;
        action.sa_flags = libc::SA_SIGINFO;
        libc::sigaction(libc::SIGBUS, &raw const action, std::ptr::null_mut());
    }
}

/// Whether any read has met such an end.
pub(crate) fn met_truncation() -> bool {
    TRUNCATED.load(Ordering::SeqCst)
}

extern "C" fn replace_lost_page(signal: i32, info: *mut libc::siginfo_t, _: *mut libc::c_void) {
    let size = PAGE_SIZE.load(Ordering::SeqCst);
    let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_FIXED;
    // SAFETY: the kernel passes a valid `info`, and these calls are async-signal-safe. With
    // BUS_ADRERR the page has no contents left, so replacing it destroys nothing.
    unsafe {
        let page = (*info).si_addr().map_addr(|address| address & !(size - 1));
        if (*info).si_code == libc::BUS_ADRERR
            && libc::mmap(page, size, libc::PROT_READ, flags, -1, 0) == page
        {
            TRUNCATED.store(true, Ordering::SeqCst);
        } else {
            libc::signal(signal, libc::SIG_DFL);
            libc::raise(signal);
        }
    }
}

#[cfg(test)]
mod tests {
    use std::io::Write;
    use std::os::unix::fs::FileExt;

    use super::*;

    fn is_present(byte: &u8) -> bool {
        let (page, mut entry) =
            (std::ptr::from_ref(byte).addr() / rustix::param::page_size(), [0; 8]);
        let pages = File::open("/proc/self/pagemap").unwrap();
        pages.read_exact_at(&mut entry, 8 * page as u64).unwrap();
        u64::from_ne_bytes(entry) >> 63 == 1
    }

    #[test]
    fn released_pages_leave_and_come_back_the_same() {
        let contents: Vec<_> = (0..3 * rustix::param::page_size() + 5).map(|it| it as u8).collect();
        let mut file = tempfile::tempfile().unwrap();
        file.write_all(&contents).unwrap();
        let bytes = map(&file).unwrap();
        let present = || [&bytes[0], &bytes[bytes.len() - 1]].map(is_present);
        assert_eq!((*bytes == contents, present()), (true, [true; 2]));
        release(&bytes, 0..bytes.len());
        assert_eq!(present(), [false; 2]);
        assert!(*bytes == contents);
    }

    #[test]
    fn the_lost_end_of_a_file_reads_as_zeros() {
        let page = rustix::param::page_size();
        let mut file = tempfile::tempfile().unwrap();
        file.write_all(&vec![7; 3 * page]).unwrap();
        let bytes = map(&file).unwrap();
        survive_truncation();
        file.set_len(page as u64).unwrap();
        assert_eq!(std::hint::black_box([bytes[0], bytes[page], bytes[3 * page - 1]]), [7, 0, 0]);
        assert!(met_truncation());
    }
}
