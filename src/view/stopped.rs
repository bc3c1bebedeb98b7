//! The two ways in which printing can fail.

use std::io;

use crate::error::Error;

/// Why printing stopped. `?` makes one from either kind of error.
#[derive(Debug)]
pub(crate) enum Stopped {
    Output(io::Error),
    Failed(Error),
}

impl From<io::Error> for Stopped {
    fn from(error: io::Error) -> Self {
        Self::Output(error)
    }
}

impl From<Error> for Stopped {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}
