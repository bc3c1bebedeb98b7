//! The user's cache directory, and writing into it.

use std::io;
use std::path::{Path, PathBuf};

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
