//! Bytes to records and back, for the Linux perf event interface and the `perf.data` format.
//!
//! This crate does no I/O. It is an internal part of `prec-profiler`, which pins its exact
//! version; it makes no stability promise of its own.
#![forbid(unsafe_code)]

#[cfg(target_endian = "big")]
compile_error!("prec supports little-endian machines only");

pub mod attr;
mod bytes;
pub mod feature;
pub mod file;
pub mod ksymbol;
pub mod record;
pub mod sample;
pub mod side_band;
mod stack_end;

pub use bytes::{Cursor, Truncated, Words, until_nul};
