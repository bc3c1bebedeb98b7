//! Where an archive goes, and how it gets there whole.

use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use crate::binary::directory::Directory;
use crate::data::claim::NameClaim;
use crate::data::guard::refuse_planted_links;
use crate::data::staged::{StagedPath, create_hidden};
use crate::error::{Error, ErrorKind, Result};

/// A path at which there is nothing, or an empty directory.
pub(crate) struct ArchivePath {
    path: PathBuf,
    /// Where the archive is until it is whole.
    hidden: PathBuf,
    _claim: NameClaim,
}

impl ArchivePath {
    /// Changes nothing on disk.
    pub fn check(typed: &Path) -> Result<Self> {
        if typed.as_os_str().is_empty() || typed == "-" {
            return Err(Error::usage("an archive is a directory")
                .remedy("name one with -o, and pack it with tar"));
        }
        let path: PathBuf = typed.components().collect();
        refuse_planted_links(path.parent().unwrap_or(&path))?;
        let _claim = NameClaim::take(&path)?;
        let failure = |error| Error::file("use", &path, error);
        let device = |path: &Path| path.metadata().map(|it| it.dev()).map_err(failure);
        let (_, hidden) = create_hidden(&path, "archive", |_| Ok(())).map_err(failure)?;
        let what = match path.symlink_metadata() {
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                let parent = path.with_file_name(".");
                parent.metadata().map_err(|error| {
                    Error::file("create", &path, error).remedy("make the directory above it")
                })?;
                return Ok(Self { path, hidden, _claim });
            }
            Err(error) => return Err(failure(error)),
            Ok(it) if it.is_symlink() => "a symbolic link",
            Ok(it) if !it.is_dir() => "not a directory",
            Ok(_) if path.read_dir().map_err(failure)?.next().is_some() => "not empty",
            Ok(it) if path.file_name().is_none() || it.dev() != device(&path.join(".."))? => {
                "a directory that cannot be replaced in one step"
            }
            Ok(_) => return Ok(Self { path, hidden, _claim }),
        };
        let cause = format!("{} is {what}; it was left as it is", path.display());
        Err(Error::new(ErrorKind::Other, cause).remedy("name a new directory"))
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub(super) fn site(&self) -> StagedArchive<'_> {
        StagedArchive { target: &self.path, staged: StagedPath(self.hidden.clone()) }
    }
}

/// A directory beside the target, which is deleted unless it is published.
pub(super) struct StagedArchive<'a> {
    target: &'a Path,
    staged: StagedPath,
}

impl StagedArchive<'_> {
    pub fn path(&self) -> &Path {
        &self.staged.0
    }

    pub fn open(&self) -> Result<Directory> {
        Directory::open(self.path()).map_err(|error| Error::file("create", self.target, error))
    }

    /// The error, with the name that the user knows.
    pub fn as_if_in_place(&self, error: &Error) -> Error {
        let [from, to] = [self.path(), self.target].map(|path| path.to_string_lossy());
        Error::new(error.kind(), error.to_string().replace(&*from, &to))
    }

    /// Renaming replaces an empty directory, and nothing else.
    pub fn publish(self) -> Result<()> {
        self.staged.publish(self.target).map_err(|error| {
            Error::file("create", self.target, error).or_remedy("name a new directory")
        })
    }
}
