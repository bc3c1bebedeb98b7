//! Records Linux perf events into files that stock `perf` opens.
#![warn(missing_docs)]
// Some internals have the command as their only user.
#![cfg_attr(not(feature = "cli"), allow(dead_code, unused_imports))]

#[cfg(not(target_os = "linux"))]
compile_error!("prec uses Linux's perf events");

// Each module imports only from those above it.
mod error;

mod escape;

mod units;

mod sys;

mod event;

mod data;

mod tracepoint;

mod process;

mod binary;

pub mod record;

mod stat;

#[cfg(feature = "symbols")]
mod unwind;

#[cfg(feature = "symbols")]
mod symbols;

#[cfg(feature = "cli")]
mod runtime;

#[cfg(feature = "symbols")]
mod sample;

#[cfg(feature = "symbols")]
pub mod profile;

#[cfg(feature = "cli")]
mod analysis;

#[cfg(feature = "cli")]
mod live;

#[cfg(feature = "symbols")]
mod archive;

#[cfg(feature = "export")]
mod export;

#[cfg(feature = "export")]
mod bolt;

#[cfg(feature = "cli")]
mod service;

#[cfg(feature = "cli")]
mod doctor;

#[cfg(feature = "cli")]
mod view;

#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;

#[cfg(all(test, feature = "export"))]
mod scale;

pub use error::{Error, ErrorKind, Result};
pub use sys::{CpuMap, Thread, ThreadMap};
