//! The library's one error type.

use std::path::Path;
use std::{fmt, io};

/// The result of anything in this library that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A failure. It prints as its cause and then, on a line of its own, the remedy.
#[derive(Clone, Debug)]
pub struct Error {
    kind: ErrorKind,
    cause: String,
    remedy: Option<String>,
}

/// The sort of an [`Error`], for programs to act on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The request is malformed or contradicts itself, on any machine.
    Usage,
    /// A file, process, thread or CPU does not exist.
    NotFound,
    /// The kernel does not allow this user to do it.
    PermissionDenied,
    /// This machine or this release cannot do it.
    Unsupported,
    /// A file is not what it should be.
    InvalidData,
    /// The command to run does not exist.
    CommandNotFound,
    /// The command to run exists, but cannot be executed.
    CommandNotExecutable,
    /// Anything else, such as a full disk or an exhausted limit.
    Other,
}

impl Error {
    pub(crate) fn new(kind: ErrorKind, cause: impl Into<String>) -> Self {
        Self { kind, cause: cause.into(), remedy: None }
    }

    pub(crate) fn usage(cause: impl Into<String>) -> Self {
        Self::new(ErrorKind::Usage, cause)
    }

    /// A failed system call. `action` completes "cannot …".
    pub(crate) fn io(action: impl fmt::Display, error: impl Into<io::Error>) -> Self {
        let error = error.into();
        let kind = match error.kind() {
            io::ErrorKind::NotFound => ErrorKind::NotFound,
            io::ErrorKind::PermissionDenied => ErrorKind::PermissionDenied,
            _ => ErrorKind::Other,
        };
        let text = error.to_string();
        let reason = text.split(" (os error").next().unwrap_or(&text);
        let this = Self::new(kind, format!("cannot {action}: {reason}"));
        match error.raw_os_error() {
            Some(libc::ENOSPC | libc::EDQUOT) => {
                this.remedy("free some space, or write to another disk")
            }
            Some(libc::EFBIG) => this.remedy("raise the file size limit (`ulimit -f`)"),
            Some(libc::EMFILE) => this.remedy("raise the descriptor limit (`ulimit -n`)"),
            _ => this,
        }
    }

    /// A failed system call on a file. `verb` completes "cannot … PATH".
    pub(crate) fn file(verb: &str, path: &Path, error: impl Into<io::Error>) -> Self {
        Self::io(format_args!("{verb} {}", path.display()), error)
    }

    #[must_use]
    pub(crate) fn remedy(self, remedy: impl Into<String>) -> Self {
        Self { remedy: Some(remedy.into()), ..self }
    }

    /// Like [`Self::remedy`], but a more specific remedy that is already there stays.
    #[must_use]
    pub(crate) fn or_remedy(self, remedy: impl Into<String>) -> Self {
        if self.remedy.is_some() { self } else { self.remedy(remedy) }
    }

    #[must_use]
    pub(crate) fn with_kind(self, kind: ErrorKind) -> Self {
        Self { kind, ..self }
    }

    pub(crate) fn cause(&self) -> &str {
        &self.cause
    }

    pub(crate) fn remedy_text(&self) -> Option<&str> {
        self.remedy.as_deref()
    }

    /// The sort of this error.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.cause)?;
        self.remedy.iter().try_for_each(|remedy| write!(f, "\n  fix: {remedy}"))
    }
}

impl std::error::Error for Error {}

/// The text of a warning that has a remedy, laid out as an error's is.
pub(crate) fn advice(cause: impl Into<String>, remedy: impl Into<String>) -> String {
    Error::new(ErrorKind::Other, cause).remedy(remedy).to_string()
}
