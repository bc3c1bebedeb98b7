//! Recordings on disk.

pub(crate) mod claim;
pub(crate) mod convert;
pub(crate) mod guard;
pub(crate) mod read;
pub(crate) mod staged;
pub(crate) mod write;
