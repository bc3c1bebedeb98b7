//! The stacks of language runtimes.

#[path = "../support/mod.rs"]
mod support;

mod dotnet;
mod go;
mod hotspot;
mod names;
#[cfg(target_arch = "x86_64")]
mod narrow;
mod node;
mod python;
mod readers;
mod shares;
