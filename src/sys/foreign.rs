//! Another process's memory, and acting with its rights.

use std::fs::File;
use std::io;
use std::os::fd::AsRawFd;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use rustix::process::{Gid, Uid, chroot, fchdir, geteuid};
use rustix::thread::{self, CapabilitySet, CapabilitySets};

use super::value_file;

/// Gives the number of bytes that could be read. The process is not stopped.
pub(crate) fn read_memory(pid: u32, address: u64, bytes: &mut [u8]) -> io::Result<usize> {
    let local = libc::iovec { iov_base: bytes.as_mut_ptr().cast(), iov_len: bytes.len() };
    let remote = libc::iovec { iov_base: address as *mut _, iov_len: bytes.len() };
    // SAFETY: the kernel writes only into `bytes`, and checks the other process's range itself.
    let count = unsafe { libc::process_vm_readv(pid as i32, &local, 1, &remote, 1, 0) };
    usize::try_from(count).map_err(|_| io::Error::last_os_error())
}

/// Who a process is, and which files it sees. They outlive the process.
#[derive(Debug)]
pub(crate) struct Rights {
    /// The pid that it knows itself by.
    pub own_pid: u32,
    user: u32,
    group: u32,
    groups: Vec<u32>,
    root: File,
    /// It keeps a container's mounts, such as its /tmp, in place after its last process.
    _mounts: Option<File>,
}

impl Rights {
    pub fn of(pid: u32) -> io::Result<Self> {
        let mut options = File::options();
        let root =
            options.read(true).custom_flags(libc::O_PATH).open(format!("/proc/{pid}/root"))?;
        let _mounts = File::open(format!("/proc/{pid}/ns/mnt")).ok();
        let status = std::fs::read(format!("/proc/{pid}/status"))?;
        let status = String::from_utf8_lossy(&status);
        let numbers = |name| -> Vec<u32> {
            let words = value_file::field(&status, name).unwrap_or_default().split_whitespace();
            words.filter_map(|word| word.parse().ok()).collect()
        };
        // The last of a process's ids is the one for files.
        let last = |name| numbers(name).pop().ok_or(io::ErrorKind::InvalidData);
        let (user, group, groups) = (last("Uid")?, last("Gid")?, numbers("Groups"));
        Ok(Self { own_pid: last("NSpid").unwrap_or(pid), user, group, groups, root, _mounts })
    }

    /// Does `work` on a thread that has the process's user and groups if prec is root, and no
    /// capabilities. `work` gets the path of the process's `/`.
    pub fn act<T: Send>(&self, work: impl FnOnce(&Path) -> io::Result<T> + Send) -> io::Result<T> {
        std::thread::scope(|scope| {
            let thread =
                std::thread::Builder::new().spawn_scoped(scope, || work(&self.assume()?))?;
            thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        })
    }

    /// There is no way back for the calling thread.
    fn assume(&self) -> io::Result<PathBuf> {
        // SAFETY: it gives this thread its own root and working directory, and touches no memory.
        let is_apart = unsafe { libc::unshare(libc::CLONE_FS) } == 0;
        // Inside, absolute links lead where they do for the process.
        let is_inside = is_apart && fchdir(&self.root).and_then(|()| chroot(".")).is_ok();
        if geteuid().is_root() {
            let (user, group) = (Uid::from_raw(self.user), Gid::from_raw(self.group));
            let groups: Vec<_> = self.groups.iter().map(|&it| Gid::from_raw(it)).collect();
            // A user namespace may forbid this, which does not matter between root and root.
            thread::set_thread_groups(&groups)
                .or_else(|error| if self.user == 0 { Ok(()) } else { Err(error) })?;
            thread::set_thread_res_gid(group, group, group)?;
            thread::set_thread_res_uid(user, user, user)?;
        }
        let none = CapabilitySet::empty();
        let sets = CapabilitySets { effective: none, permitted: none, inheritable: none };
        thread::set_capabilities(None, sets)?;
        let outside = || format!("/proc/self/fd/{}", self.root.as_raw_fd()).into();
        Ok(if is_inside { "/".into() } else { outside() })
    }
}
