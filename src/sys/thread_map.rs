//! Sets of threads.

use super::procfs::{self, Thread};
use crate::error::{Error, ErrorKind, Result};

/// A sorted set of threads, as they were when it was made.
///
/// ```
/// let me = std::process::id();
/// let threads = prec::ThreadMap::of_processes([me, me])?;
/// assert_eq!(threads.iter().filter(|thread| thread.tid == me).count(), 1);
/// # Ok::<(), prec::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ThreadMap(Vec<Thread>);

impl ThreadMap {
    /// Every thread of these processes. A process that does not exist is an error that names it.
    pub fn of_processes(pids: impl IntoIterator<Item = u32>) -> Result<Self> {
        let mut threads = Vec::new();
        for pid in pids {
            let owner = procfs::owner_of(pid).ok_or_else(|| missing("process", pid))?;
            if owner != pid {
                return Err(Error::new(
                    ErrorKind::NotFound,
                    format!("{pid} is a thread of process {owner}"),
                )
                .remedy(format!(
                    "use `-t {pid}` for the thread, or `-p {owner}` for the process"
                )));
            }
            if !procfs::is_process_alive(pid) {
                return Err(missing("process", pid));
            }
            threads.extend(procfs::threads_of(pid));
        }
        Ok(threads.into_iter().collect())
    }

    /// Exactly these threads. A thread that does not exist is an error that names it.
    pub fn of_threads(tids: impl IntoIterator<Item = u32>) -> Result<Self> {
        let find = |tid| {
            let pid = procfs::owner_of(tid).filter(|_| procfs::is_thread_alive(tid));
            pid.map(|pid| Thread { pid, tid }).ok_or_else(|| missing("thread", tid))
        };
        tids.into_iter().map(find).collect()
    }

    /// The threads, by process id and then thread id.
    pub fn iter(&self) -> impl Iterator<Item = Thread> {
        self.0.iter().copied()
    }

    /// The number of threads.
    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// Whether there are no threads.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl FromIterator<Thread> for ThreadMap {
    fn from_iter<I: IntoIterator<Item = Thread>>(threads: I) -> Self {
        let mut threads: Vec<_> = threads.into_iter().collect();
        threads.sort_unstable();
        threads.dedup();
        Self(threads)
    }
}

fn missing(noun: &str, id: u32) -> Error {
    Error::new(ErrorKind::NotFound, format!("{noun} {id} does not exist, or has exited"))
        .remedy("check the id with `ps -eL`")
}
