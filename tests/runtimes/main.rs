//! The stacks of language runtimes.

#[path = "../support/mod.rs"]
mod support;

mod names;
mod python;
