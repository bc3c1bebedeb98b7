//! Shared locks on single bytes of a file or directory, as marks that other processes can see.
//!
//! They leave nothing on disk, and end with their holder, however it ends.

use std::fs::File;
use std::io;
use std::ops::Range;
use std::os::fd::AsRawFd;

/// Dropping it unlocks the byte, even if a forked child still has the descriptor.
#[derive(Debug)]
pub(crate) struct ByteLock {
    file: File,
    offset: i64,
}

impl ByteLock {
    /// `file` is open for reading. The byte need not exist.
    pub fn place(file: &File, offset: i64) -> io::Result<Self> {
        request(file, libc::F_OFD_SETLK, libc::F_RDLCK, offset..offset + 1)?;
        Ok(Self { file: file.try_clone()?, offset })
    }

    /// Whether one of these bytes is locked through another opening of the file.
    pub fn is_any_in(file: &File, bytes: Range<i64>) -> bool {
        // A wider lock is some other program's, and says nothing about these bytes.
        !bytes.is_empty()
            && request(file, libc::F_OFD_GETLK, libc::F_WRLCK, bytes)
                .is_ok_and(|found| i32::from(found.l_type) != libc::F_UNLCK && found.l_len == 1)
    }
}

impl Drop for ByteLock {
    fn drop(&mut self) {
        let _ = request(&self.file, libc::F_OFD_SETLK, libc::F_UNLCK, self.offset..self.offset + 1);
    }
}

fn request(file: &File, command: i32, kind: i32, bytes: Range<i64>) -> io::Result<libc::flock> {
    let mut lock = libc::flock {
        l_type: kind as i16,
        l_whence: libc::SEEK_SET as i16,
        l_start: bytes.start,
        l_len: bytes.end - bytes.start,
        l_pid: 0,
    };
    // SAFETY: the descriptor is open, and both commands read and write only the one `flock`.
    let result = unsafe { libc::fcntl(file.as_raw_fd(), command, &raw mut lock) };
    if result == 0 { Ok(lock) } else { Err(io::Error::last_os_error()) }
}
