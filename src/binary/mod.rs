//! Finding and opening ELF files by build id.

#[cfg(feature = "symbols")]
pub(crate) mod archive;
pub(crate) mod build_id;
#[cfg(feature = "symbols")]
pub(crate) mod by_name;
#[cfg(feature = "symbols")]
pub(crate) mod bytes;
#[cfg(feature = "symbols")]
pub(crate) mod cache;
#[cfg(feature = "symbols")]
mod debug_files;
#[cfg(feature = "symbols")]
pub(crate) mod debuginfod;
#[cfg(feature = "symbols")]
pub(crate) mod directory;
#[cfg(feature = "symbols")]
pub(crate) mod elf;
#[cfg(feature = "symbols")]
pub(crate) mod finder;
#[cfg(feature = "symbols")]
pub(crate) mod go;
#[cfg(feature = "symbols")]
mod identity;
#[cfg(feature = "symbols")]
pub(crate) mod jit;
#[cfg(feature = "symbols")]
pub(crate) mod kept;
#[cfg(feature = "symbols")]
pub(crate) mod layout;
#[cfg(feature = "symbols")]
pub(crate) mod notices;
#[cfg(feature = "symbols")]
pub(crate) mod origin;
#[cfg(feature = "symbols")]
pub(crate) mod paths;
#[cfg(feature = "symbols")]
pub(crate) mod place;
#[cfg(feature = "symbols")]
pub(crate) mod search;
#[cfg(feature = "symbols")]
mod segments;
#[cfg(feature = "symbols")]
pub(crate) mod unpack;
#[cfg(feature = "symbols")]
pub(crate) mod usdt;
#[cfg(feature = "symbols")]
mod vdso;
