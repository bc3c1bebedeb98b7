//! Recordings on disk.

pub(crate) mod read;
