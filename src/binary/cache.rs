//! The user's cache directory, and writing into it.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};

use rustix::fs::{AtFlags, renameat, unlinkat};

use super::directory::Directory;
use crate::data::staged::StagedFile;

pub(crate) fn path_variable(name: &str) -> Option<PathBuf> {
    std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}

pub(crate) fn user_cache() -> Option<PathBuf> {
    path_variable("XDG_CACHE_HOME").or_else(|| Some(path_variable("HOME")?.join(".cache")))
}

/// Starts a cache entry, which appears whole or not at all.
pub(crate) fn new_entry(path: &Path) -> io::Result<StagedFile> {
    let directory = Directory::make(path.parent().unwrap_or(path))?;
    StagedFile::in_directory(directory, path.file_name().unwrap_or_default())
}

/// A cache entry that is being written. It appears whole or not at all.
pub(crate) struct Partial {
    pub file: File,
    pub path: PathBuf,
    directory: Directory,
}

impl Partial {
    pub fn beside(target: &Path) -> io::Result<Self> {
        static COUNT: AtomicU64 = AtomicU64::new(0);
        let directory = Directory::make(target.parent().unwrap_or(target))?;
        let suffix =
            format!("{}-{}.partial", std::process::id(), COUNT.fetch_add(1, Ordering::Relaxed));
        let path = target.with_added_extension(suffix);
        Ok(Self { file: directory.create(name_of(&path))?, path, directory })
    }

    /// `target` is in the same directory.
    pub fn publish(self, target: &Path) -> io::Result<()> {
        Ok(renameat(&self.directory, name_of(&self.path), &self.directory, name_of(target))?)
    }
}

impl Drop for Partial {
    fn drop(&mut self) {
        let _ = unlinkat(&self.directory, name_of(&self.path), AtFlags::empty());
    }
}

fn name_of(path: &Path) -> &Path {
    path.file_name().unwrap_or_default().as_ref()
}
