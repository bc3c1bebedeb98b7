//! `prec record` against the real kernel, checked with stock perf.

#[path = "../support/attributes.rs"]
mod attributes;
#[path = "../support/mod.rs"]
mod support;

mod accounts;
mod bpf;
mod children;
mod command_line;
mod context;
mod control;
mod drains;
mod events;
mod exit_status;
mod flags;
mod harness;
mod library;
mod pieces;
mod probes;
mod storage;
mod synthesis;
mod targets;
