//! How errors name a recording.

use std::fmt::Display;
use std::path::Path;

use crate::error::{Error, ErrorKind};

/// What messages call a file.
pub(super) fn label(path: &Path) -> impl Display {
    if path == "-" { Path::new("standard input") } else { path }.display()
}

/// `predicate` follows the file's name.
pub(super) fn invalid(path: &Path, predicate: impl Display) -> Error {
    Error::new(ErrorKind::InvalidData, format!("{} {predicate}", label(path)))
}

pub(super) fn damaged(path: &Path, cause: impl Display) -> Error {
    invalid(path, format_args!("is damaged: {cause}")).remedy("copy it again, or record again")
}
