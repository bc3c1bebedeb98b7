//! What is at an output path.

use std::fs;
use std::io;
use std::os::unix::fs::{FileTypeExt, MetadataExt};
use std::path::Path;

use prec_kernel_abi::file::{DIRECTORY_HEADER, DIRECTORY_LINK};

use crate::data::claim::is_live;
use crate::data::guard::{has_magic, is_member_name, is_part_of_recording};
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
                () => {
                    Self::of_header(path)?.unwrap_or(Self::Other("a file that is not a recording"))
                }
            })
        };
        if is_part_of_recording(path) {
            return Ok(Self::Other("part of a recording"));
        }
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
        let of_header = |name| Self::of_header(&path.join(name)).ok().flatten();
        Ok(match of_header(DIRECTORY_HEADER).or_else(|| of_header(DIRECTORY_LINK)) {
            None if names.is_empty() => Self::EmptyDirectory,
            None => Self::Other("a directory that is neither empty nor a recording"),
            Some(found) if names.iter().all(|it| it.to_str().is_some_and(is_member_name)) => found,
            Some(_) => Self::Other("a directory with other files beside a recording"),
        })
    }

    /// Gives `None` for a file that does not start as a recording does.
    fn of_header(path: &Path) -> io::Result<Option<Self>> {
        let file = mapped_file::open_regular(path)?;
        let live = Self::Other("a recording that is still being written");
        Ok(has_magic(&file)?.then(|| if is_live(&file) { live } else { Self::Recording }))
    }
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
