//! Recordings on disk.

pub(crate) mod read;
pub(crate) mod write;
