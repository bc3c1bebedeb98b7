//! The way into the pass for other programs.

use std::path::{Path, PathBuf};

use super::model::Profile;
use super::retention::{Inlines, Retention};
use crate::data::read::Recording;
use crate::error::{Error, ErrorKind, Result};
use crate::sample::Machine;
use crate::symbols;

/// How to read recordings. It uses no network, and starts no process.
#[derive(Clone, Debug)]
#[must_use]
pub struct Reader {
    pub(crate) retention: Retention,
    symbols: symbols::Options,
    pub(crate) jobs: usize,
}

impl Default for Reader {
    fn default() -> Self {
        Self::new()
    }
}

impl Reader {
    /// Reads with a thread for each CPU, and names functions from symbol tables alone.
    pub fn new() -> Self {
        let retention = Retention {
            by_process: true,
            by_thread: true,
            callers: true,
            functions: true,
            ..Retention::default()
        };
        Self { retention, symbols: symbols::Options::from_environment(), jobs: 0 }
    }

    /// Sets the number of threads; 0 is one for each CPU. The profile is the same for any.
    pub fn jobs(self, jobs: usize) -> Self {
        Self { jobs, ..self }
    }

    /// Adds inlined frames, files and lines from debug information, which takes longer.
    pub fn debug_info(self, wanted: bool) -> Self {
        let inlines = if wanted { Inlines::All } else { Inlines::None };
        Self { retention: Retention { inlines, lines: wanted, ..self.retention }, ..self }
    }

    /// Looks for binaries under a directory that stands for the recorded machine's `/`.
    pub fn symfs(self, directory: impl Into<PathBuf>) -> Self {
        Self { symbols: symbols::Options { symfs: Some(directory.into()), ..self.symbols }, ..self }
    }

    /// Reads a file or a directory that prec or perf wrote, or standard input for `-`.
    ///
    /// # Errors
    /// If it cannot be read, or is no recording. One that was cut off, or whose binaries are
    /// missing, gives a profile with [warnings](Profile::warnings).
    pub fn read(&self, path: impl AsRef<Path>) -> Result<Profile> {
        let path = path.as_ref();
        thread_pool(self.jobs)?.install(|| self.read_keeping(path, &self.retention))
    }

    /// Works on rayon's current pool.
    pub(crate) fn read_keeping(&self, path: &Path, retention: &Retention) -> Result<Profile> {
        let recording = Recording::open(path)?;
        let machine = Machine::of(&recording, self.symbols.clone())?;
        let mut profile = retention.run(&recording, &machine, |_| ())?;
        profile.warnings.splice(..0, recording.warnings());
        Ok(profile)
    }
}

/// `jobs` may be 0, for one thread for each CPU.
pub(crate) fn thread_pool(jobs: usize) -> Result<rayon::ThreadPool> {
    rayon::ThreadPoolBuilder::new().num_threads(jobs).build().map_err(|error| {
        Error::new(ErrorKind::Other, format!("cannot start threads: {error}"))
            .remedy("ask for fewer jobs")
    })
}
