//! Finding and opening ELF files by build id.

pub(crate) mod build_id;
