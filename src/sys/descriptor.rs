//! Descriptors that this process was started with.

use std::fs::File;
use std::io::{self, Read};
use std::os::fd::{FromRawFd, RawFd};

use rustix::event::{PollFd, PollFlags, poll};

/// A copy of a descriptor, or an error if it is not open.
pub(crate) fn duplicate(number: RawFd) -> io::Result<File> {
    // SAFETY: the kernel checks the number, and the copy that it gives is ours alone.
    unsafe {
        match libc::fcntl(number, libc::F_DUPFD_CLOEXEC, 3) {
            ..0 => Err(io::Error::last_os_error()),
            copy => Ok(File::from_raw_fd(copy)),
        }
    }
}

/// Waits for input even if whoever opened the file made it non-blocking.
#[derive(Debug)]
pub(crate) struct Patient(pub File);

impl Read for Patient {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        poll(&mut [PollFd::new(&self.0, PollFlags::IN)], None)?;
        self.0.read(buffer)
    }
}
