//! Trying files in turn, with a log of why each was passed over.

use std::fmt::Display;
use std::io;
use std::path::{Path, PathBuf};

use super::elf::Elf;

/// The first of `paths` that is an ELF file to which there is no `objection`.
pub(crate) fn search(
    paths: impl IntoIterator<Item = PathBuf>,
    objection: impl Fn(&Elf) -> Option<String>,
) -> Option<Elf> {
    paths.into_iter().filter_map(|path| open(&path).ok()).find(|elf| accepts(elf, objection(elf)))
}

pub(crate) fn open(path: &Path) -> io::Result<Elf> {
    Elf::open(path).inspect_err(|error| log_failure(path, error))
}

pub(crate) fn accepts(elf: &Elf, objection: Option<String>) -> bool {
    objection.inspect(|reason| log_passed_over(&elf.path, reason)).is_none()
}

pub(crate) fn log_passed_over(path: &Path, reason: impl Display) {
    log::info!("passed over {}: {reason}", path.display());
}

/// Most places are empty, so those are shown only at the more detailed level.
pub(crate) fn log_failure(path: &Path, error: &io::Error) {
    match error.kind() {
        io::ErrorKind::NotFound | io::ErrorKind::NotADirectory => {
            log::debug!("passed over {}: no such file", path.display());
        }
        _ => log_passed_over(path, error),
    }
}

/// Logs how a search for `what` ended.
pub(crate) fn log_outcome(found: Option<&Elf>, what: impl Display) {
    match found {
        Some(elf) => log::info!("using {} for {what}", elf.path.display()),
        None => log::info!("found no file for {what}"),
    }
}
