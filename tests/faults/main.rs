//! The promises of `docs/recording.md`, each under the fault that it is about.

#[allow(dead_code, reason = "the recording tests use the rest")]
#[path = "../record/harness.rs"]
mod harness;
#[path = "../support/mod.rs"]
mod support;

mod attach;
mod killed;
mod links;
mod many_mappings;
mod outputs;
mod overload;
mod pipes;
mod puppet;
mod writes;
