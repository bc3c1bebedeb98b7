//! Subcommands that need no symbols to read a recording, and what all readers share.

mod info;
mod input;
mod output;

use std::process::ExitCode;

pub(super) use input::InputArgs;
pub(super) use output::{print_json, printable, progress_bar, to_stdout};

use crate::error::Result;

#[derive(Debug, clap::Subcommand)]
pub(super) enum Command {
    /// Say what a recording holds, and what it lost
    Info(info::Args),
}

pub(super) fn run(command: Command) -> Result<ExitCode> {
    match command {
        Command::Info(args) => info::run(&args),
    }
    .map(|()| ExitCode::SUCCESS)
}
