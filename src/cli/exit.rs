//! Exit statuses.

use std::os::unix::process::ExitStatusExt;
use std::process::{ExitCode, ExitStatus};

use crate::error::{Error, ErrorKind};

pub(super) fn for_error(error: &Error) -> ExitCode {
    ExitCode::from(match error.kind() {
        ErrorKind::Usage => 2,
        ErrorKind::CommandNotExecutable => 126,
        ErrorKind::CommandNotFound => 127,
        _ => 1,
    })
}

/// The status that a shell would give for the command.
pub(super) fn for_command(status: ExitStatus) -> ExitCode {
    ExitCode::from(status.code().or(status.signal().map(|signal| 128 + signal)).unwrap_or(1) as u8)
}
