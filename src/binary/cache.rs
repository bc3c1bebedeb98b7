//! The user's cache directory, and writing into it.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};

pub(crate) fn path_variable(name: &str) -> Option<PathBuf> {
    std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}

pub(crate) fn user_cache() -> Option<PathBuf> {
    path_variable("XDG_CACHE_HOME").or_else(|| Some(path_variable("HOME")?.join(".cache")))
}

/// A cache entry that is being written. It appears whole or not at all.
pub(crate) struct Partial {
    pub file: File,
    pub path: PathBuf,
}

impl Partial {
    pub fn beside(target: &Path) -> io::Result<Self> {
        static COUNT: AtomicU64 = AtomicU64::new(0);
        target.parent().map(fs::create_dir_all).transpose()?;
        let suffix =
            format!("{}-{}.partial", std::process::id(), COUNT.fetch_add(1, Ordering::Relaxed));
        let path = target.with_added_extension(suffix);
        Ok(Self { file: File::create_new(&path)?, path })
    }

    pub fn publish(self, target: &Path) -> io::Result<()> {
        fs::rename(&self.path, target)
    }
}

impl Drop for Partial {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.path);
    }
}
