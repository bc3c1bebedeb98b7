//! Files that appear whole or not at all.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::data::claim::NameClaim;
use crate::data::guard::{refuse_planted_links, refuse_recording};
use crate::data::staged::StagedFile;
use crate::error::{Error, Result};
use crate::sys::inode::is_same_file;

/// A checked place for a file. Checking leaves nothing on disk, but no other process can claim
/// the place while this lives.
#[derive(Clone, Debug)]
pub(crate) struct Output {
    path: PathBuf,
    /// With its directory resolved.
    real: PathBuf,
    _claim: Arc<NameClaim>,
}

impl Output {
    /// `recordings` are those to be read. They need not exist yet.
    pub fn check(path: &Path, recordings: &[&Path]) -> Result<Self> {
        let refuse = |what: &str| {
            let cause = format!("cannot write {}: it is {what}", path.display());
            Err(Error::usage(cause).remedy("choose another output path"))
        };
        if path.as_os_str().as_encoded_bytes().ends_with(b"/") || path.is_dir() {
            return refuse("a directory");
        }
        refuse_planted_links(path)?;
        let real = resolved(path).map_err(|error| cannot_create(path, error))?;
        for &recording in recordings.iter().filter(|&&recording| recording != "-") {
            if is_same_file(path, recording) || resolved(recording).is_ok_and(|it| it == real) {
                return refuse("the recording itself");
            }
            if recording.canonicalize().is_ok_and(|it| real.parent() == Some(&it)) {
                return refuse("inside the recording");
            }
        }
        match fs::symlink_metadata(path) {
            // Renaming would replace the link or the device, such as /dev/stdout, itself.
            Ok(metadata) if !metadata.is_file() => {
                return refuse("a link, device, FIFO or socket (`-o -` writes a stream)");
            }
            Err(error) if error.kind() != io::ErrorKind::NotFound => {
                return Err(cannot_create(path, error));
            }
            _ => {}
        }
        let this = Self { path: path.to_owned(), real, _claim: NameClaim::take(path)?.into() };
        refuse_recording(path)?;
        this.stage()?;
        Ok(this)
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn is_same_as(&self, other: &Self) -> bool {
        self.real == other.real
    }

    pub fn stage(&self) -> Result<Staged<'_>> {
        let staged = StagedFile::beside(&self.real).map_err(|it| cannot_create(&self.path, it))?;
        let file = staged.file.try_clone().map_err(|it| cannot_create(&self.path, it))?;
        Ok(Staged { output: self, file, staged })
    }
}

/// An output that is being written.
pub(crate) struct Staged<'a> {
    output: &'a Output,
    pub file: File,
    staged: StagedFile,
}

impl Staged<'_> {
    /// Takes the place of what is at the output's path, and gives the file's size.
    pub fn publish(self) -> Result<u64> {
        // The command that `--export` waited for may have recorded to this path.
        refuse_recording(&self.output.path)?;
        let published = self.staged.publish().and_then(|()| self.file.metadata());
        published.map(|it| it.len()).map_err(|it| Error::file("write", &self.output.path, it))
    }
}

fn resolved(path: &Path) -> io::Result<PathBuf> {
    let name = path.file_name().ok_or_else(|| io::Error::other("that names no file"))?;
    Ok(path.with_file_name(".").canonicalize()?.join(name))
}

fn cannot_create(path: &Path, error: io::Error) -> Error {
    Error::file("create", path, error)
        .or_remedy("choose an output path in a directory that exists and that you may write to")
}
