//! Recordings on disk.

pub(crate) mod convert;
pub(crate) mod read;
pub(crate) mod staged;
pub(crate) mod write;
