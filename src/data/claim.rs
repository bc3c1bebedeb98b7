//! An output belongs to the process that is writing it.
//!
//! A claim is on a name, so it holds before the file exists, and while files are renamed. It is a
//! lock on one byte of the directory, at an offset that is made of the name and the process.

use std::fs::File;
use std::hash::{BuildHasher, RandomState};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;
use std::sync::LazyLock;

use crate::error::{Error, ErrorKind, Result};
use crate::sys::byte_lock::ByteLock;

/// The bytes of one name, one for each possible holder.
const HOLDERS: i64 = 1 << 30;
/// Not the process id, which two containers can share.
static THIS_PROCESS: LazyLock<i64> =
    LazyLock::new(|| (RandomState::new().hash_one(()) as i64 & (HOLDERS - 1)).max(1));
/// All who append to a file count as one holder.
const APPENDERS: i64 = 0;
/// Far behind any data, since some file systems enforce locks.
const LIVE_MARK: i64 = 1 << 62;

/// Keeps other processes from claiming a path, until it is dropped. It holds nothing for a device
/// or a pipe, or where the directory cannot be read or locked.
#[derive(Debug, Default)]
pub(crate) struct NameClaim {
    _lock: Option<ByteLock>,
}

impl NameClaim {
    /// A process may claim a path more than once.
    pub fn take(path: &Path) -> Result<Self> {
        Self::take_as(path, *THIS_PROCESS)
    }

    /// A claim that others who append may share.
    pub fn take_to_append(path: &Path) -> Result<Self> {
        Self::take_as(path, APPENDERS)
    }

    fn take_as(path: &Path, holder: i64) -> Result<Self> {
        let Some((directory, first)) = bytes_of(path) else { return Ok(Self::default()) };
        let own = first + holder;
        let is_taken = || {
            let mut others = [first..own, own + 1..first + HOLDERS].into_iter();
            others.any(|bytes| ByteLock::is_any_in(&directory, bytes))
        };
        // A directory takes only shared locks. If two lock at once, both let go and look again.
        while !is_taken() {
            let lock = ByteLock::place(&directory, own).ok();
            if !is_taken() {
                return Ok(Self { _lock: lock });
            }
        }
        let cause = format!("another prec is writing {}; it was left as it is", path.display());
        Err(Error::new(ErrorKind::Other, cause)
            .remedy("choose another output path, or wait for that one to end"))
    }
}

/// The directory that holds `path`, and the first of the bytes that stand for its name.
fn bytes_of(path: &Path) -> Option<(File, i64)> {
    if path.metadata().is_ok_and(|it| !it.is_file() && !it.is_dir()) {
        return None;
    }
    let path = if path.file_name().is_some() { path } else { &path.canonicalize().ok()? };
    // Every release must compute the same number.
    let mut name = flate2::Crc::new();
    name.update(path.file_name()?.as_bytes());
    let mut options = File::options();
    let directory =
        options.read(true).custom_flags(libc::O_DIRECTORY).open(path.with_file_name("."));
    Some((directory.ok()?, i64::from(name.sum()) * HOLDERS))
}

/// Marks a recording's main file as being written. Unlike a claim, the mark stays with a file
/// that is moved, and a network file system shows it to other machines.
pub(super) fn mark_live(file: &File) -> Option<ByteLock> {
    ByteLock::place(file, LIVE_MARK).ok()
}

pub(super) fn is_live(file: &File) -> bool {
    ByteLock::is_any_in(file, LIVE_MARK..LIVE_MARK + 1)
}
