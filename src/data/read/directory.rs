//! Finding the files of a directory recording.

use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use prec_kernel_abi::file::{
    DIRECTORY_HEADER, DIRECTORY_LINK, MAGIC, ring_file_index, ring_file_name,
};

use super::messages::invalid;
use crate::error::{Error, ErrorKind, Result};

/// The file that has the header of the recording that `path` is, or is a part of.
pub(super) fn header_path(path: &Path) -> Result<PathBuf> {
    if path != "-" && path.is_dir() {
        return header_in(path).ok_or_else(|| {
            invalid(
                path,
                format_args!(
                    "is not a recording: it has no {DIRECTORY_HEADER} or {DIRECTORY_LINK}"
                ),
            )
            .remedy("name what `prec record` or `perf record` wrote")
        });
    }
    if fs::read_link(path).is_ok_and(|target| target == Path::new(DIRECTORY_HEADER)) {
        return Ok(path.with_file_name(DIRECTORY_HEADER));
    }
    let is_ring = ring_index(path).is_some() && path.is_file() && !has_magic(path);
    Ok(is_ring.then(|| header_in(parent(path))).flatten().unwrap_or_else(|| path.to_owned()))
}

fn header_in(directory: &Path) -> Option<PathBuf> {
    // A header that may not be looked at is still the header: opening it gives the cause.
    let is_there = |path: &PathBuf| path.is_file() || path.try_exists().is_err();
    [DIRECTORY_HEADER, DIRECTORY_LINK].map(|name| directory.join(name)).into_iter().find(is_there)
}

fn ring_index(path: &Path) -> Option<usize> {
    ring_file_index(path.file_name()?.to_str()?)
}

fn has_magic(path: &Path) -> bool {
    let mut head = [0; MAGIC.len()];
    File::open(path).and_then(|mut file| file.read_exact(&mut head)).is_ok() && head == MAGIC
}

fn parent(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// The directory that a header belongs to.
pub(super) fn of_header(header: &Path) -> Result<PathBuf> {
    if header.ends_with(DIRECTORY_HEADER) || header.ends_with(DIRECTORY_LINK) {
        return Ok(parent(header).to_owned());
    }
    match fs::canonicalize(header) {
        Ok(real) if header != "-" && real.ends_with(DIRECTORY_HEADER) => {
            Ok(parent(&real).to_owned())
        }
        _ => {
            Err(invalid(header, "is only the header of a directory recording, and has no samples")
                .remedy("name the directory, or make one file of it with `prec convert`"))
        }
    }
}

/// Every `data.N`, in order. There must be no gap, and at least `expected`.
pub(super) fn ring_paths(directory: &Path, expected: usize) -> Result<Vec<PathBuf>> {
    let failure = |error| Error::file("list", directory, error);
    let mut found = Vec::new();
    for entry in fs::read_dir(directory).map_err(failure)? {
        found.extend(ring_index(&entry.map_err(failure)?.path()));
    }
    found.sort_unstable();
    let path = |index| directory.join(ring_file_name(index));
    match (0..found.len().max(expected)).find(|index| found.get(*index) != Some(index)) {
        None => Ok(found.into_iter().map(path).collect()),
        Some(missing) => Err(invalid(&path(missing), "is missing from the recording")
            .with_kind(ErrorKind::NotFound)
            .remedy("copy the whole directory; an empty file of that name lets the rest be read")),
    }
}
