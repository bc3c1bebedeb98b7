//! Where a recording goes, and what happens to whatever is there.

mod occupant;

use std::io::IsTerminal;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use self::occupant::Occupant;
pub(crate) use self::occupant::remove_recording;
use super::Patience;
use crate::data::claim::NameClaim;
use crate::data::guard::refuse_planted_links;
use crate::error::{Error, ErrorKind, Result};

/// A checked place for a recording. Checking changes nothing on disk, but no other process can
/// claim the place while this lives.
#[derive(Clone, Debug)]
pub(crate) struct Destination {
    /// With no slash at the end.
    path: PathBuf,
    pub(super) placement: Placement,
    directory: bool,
    pub(super) patience: Option<Patience>,
    _claim: Arc<NameClaim>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Placement {
    Stdout,
    Discard,
    Create,
    UseEmpty,
    MoveAside,
}

impl Destination {
    /// `-` is standard output. The recording is a directory if `directory` is set, if the path
    /// ends in a slash, or if it is an empty directory.
    pub fn check(typed: &Path, directory: bool) -> Result<Self> {
        if typed.as_os_str() == "-" {
            return Self::stdout(directory);
        }
        if typed.as_os_str().is_empty() {
            return Err(Error::usage("the output path is empty").remedy("name a file or directory"));
        }
        let mut directory = directory || typed.as_os_str().as_bytes().ends_with(b"/");
        let path: PathBuf = typed.components().collect();
        path.parent().into_iter().try_for_each(refuse_planted_links)?;
        let _claim = Arc::new(NameClaim::take(&path)?);
        let refuse = |what: &str| {
            Error::new(
                ErrorKind::Other,
                format!("{} is {what}; it was left as it is", path.display()),
            )
            .remedy("choose another output path, or move it away")
        };
        let placement = match Occupant::of(&path)? {
            Occupant::Nothing => Placement::Create,
            Occupant::Null => Placement::Discard,
            Occupant::EmptyFile if directory => {
                return Err(refuse("a file, and this recording needs a directory"));
            }
            Occupant::EmptyFile => Placement::UseEmpty,
            Occupant::EmptyDirectory => {
                directory = true;
                Placement::UseEmpty
            }
            Occupant::Recording if !is_movable(&path) => {
                return Err(refuse("an earlier recording that cannot be moved aside"));
            }
            Occupant::Recording => {
                check_old_name(&path)?;
                Placement::MoveAside
            }
            Occupant::Other(what) => return Err(refuse(what)),
        };
        Ok(Self {
            path,
            placement,
            directory: directory && placement != Placement::Discard,
            patience: None,
            _claim,
        })
    }

    fn stdout(directory: bool) -> Result<Self> {
        if directory {
            return Err(Error::usage("a directory recording cannot go to a pipe")
                .remedy("leave out -M, or name a directory"));
        }
        if std::io::stdout().is_terminal() {
            return Err(Error::usage("a recording is binary, and standard output is a terminal")
                .remedy("pipe it to a reader, or name a file"));
        }
        let _claim = Arc::default();
        Ok(Self {
            path: "standard output".into(),
            placement: Placement::Stdout,
            directory,
            patience: None,
            _claim,
        })
    }

    /// Lets `patience` end a wait for the reader of a pipe.
    #[must_use]
    pub fn with_patience(self, patience: Patience) -> Self {
        Self { patience: Some(patience), ..self }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn is_directory(&self) -> bool {
        self.directory
    }

    pub fn is_pipe(&self) -> bool {
        self.placement == Placement::Stdout
    }

    /// Whether the recording will be a file or directory, which can be renamed.
    pub fn is_on_disk(&self) -> bool {
        !matches!(self.placement, Placement::Stdout | Placement::Discard)
    }
}

pub(super) fn old_name(path: &Path) -> PathBuf {
    path.with_added_extension("old")
}

/// Only a recording may be replaced, under the old name too.
pub(super) fn check_old_name(path: &Path) -> Result<()> {
    let old = old_name(path);
    NameClaim::take(&old)?;
    let what = match Occupant::of(&old)? {
        Occupant::Other(what) => what,
        Occupant::Null => "a device",
        _ => return Ok(()),
    };
    Err(Error::new(
        ErrorKind::Other,
        format!("{} cannot move to {}, which is {what}", path.display(), old.display()),
    )
    .remedy("choose another output path, or move one of them away"))
}

/// `.`, `..` and mount points cannot be renamed.
fn is_movable(path: &Path) -> bool {
    let device = |path: &Path| path.metadata().map(|metadata| metadata.dev()).ok();
    path.file_name().is_some() && (!path.is_dir() || device(path) == device(&path.join("..")))
}
