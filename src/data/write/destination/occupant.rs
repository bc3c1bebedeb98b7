//! What is at an output path.

use std::fs;
use std::io::{self, Read};
use std::os::unix::fs::{FileTypeExt, MetadataExt};
use std::path::Path;

use prec_kernel_abi::file::{DIRECTORY_HEADER, DIRECTORY_LINK, MAGIC, ring_file_index};

use crate::error::{Error, Result};
use crate::sys::mapped_file;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Occupant {
    Nothing,
    Null,
    EmptyFile,
    EmptyDirectory,
    Recording,
    /// Something that must not be touched. The text completes "it is …".
    Other(&'static str),
}

impl Occupant {
    /// Follows no symbolic link: in a shared directory, someone else may have put it there.
    pub fn of(path: &Path) -> Result<Self> {
        let classify = |metadata: fs::Metadata| {
            let kind = metadata.file_type();
            Ok(match () {
                () if kind.is_symlink() => Self::Other("a symbolic link"),
                () if kind.is_dir() => Self::of_directory(path)?,
                () if kind.is_char_device() && metadata.rdev() == libc::makedev(1, 3) => Self::Null,
                () if !kind.is_file() => {
                    Self::Other("a device, FIFO or socket (`-o -` writes a stream)")
                }
                () if metadata.len() == 0 => Self::EmptyFile,
                () if starts_like_a_recording(path)? => Self::Recording,
                () => Self::Other("a file that is not a recording"),
            })
        };
        match fs::symlink_metadata(path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Self::Nothing),
            metadata => metadata.and_then(classify).map_err(|error| {
                Error::file("use", path, error)
                    .or_remedy("choose another output path, or move it away")
            }),
        }
    }

    /// A recording that also holds someone's other files does not count: a later run would
    /// delete them with it.
    fn of_directory(path: &Path) -> io::Result<Self> {
        let names = fs::read_dir(path)?
            .map(|entry| Ok(entry?.file_name()))
            .collect::<io::Result<Vec<_>>>()?;
        let is_ours = |name: &str| {
            [DIRECTORY_HEADER, DIRECTORY_LINK, "kcore_dir"].contains(&name)
                || ring_file_index(name).is_some()
        };
        let has_header = |name| starts_like_a_recording(&path.join(name)).unwrap_or(false);
        Ok(if names.is_empty() {
            Self::EmptyDirectory
        } else if !has_header(DIRECTORY_HEADER) && !has_header(DIRECTORY_LINK) {
            Self::Other("a directory that is neither empty nor a recording")
        } else if names.iter().all(|name| name.to_str().is_some_and(is_ours)) {
            Self::Recording
        } else {
            Self::Other("a directory with other files beside a recording")
        })
    }
}

fn starts_like_a_recording(path: &Path) -> io::Result<bool> {
    let mut start = Vec::new();
    mapped_file::open_regular(path)?.take(MAGIC.len() as u64).read_to_end(&mut start)?;
    Ok(start == MAGIC || start.iter().rev().eq(&MAGIC))
}

/// Deletes what is at `path` if it is a recording, or empty. Anything else stays.
pub(crate) fn remove_recording(path: &Path) -> Result<()> {
    let outcome = match Occupant::of(path)? {
        Occupant::Nothing | Occupant::Null | Occupant::Other(_) => Ok(()),
        _ if path.is_dir() => fs::remove_dir_all(path),
        _ => fs::remove_file(path),
    };
    outcome.map_err(|error| Error::file("remove", path, error))
}
