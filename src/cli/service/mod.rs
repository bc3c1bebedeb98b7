//! `prec service`.

mod export;
mod status;

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use libc::{SIGCHLD, SIGHUP, SIGINT, SIGTERM};

use super::input::reading_files;
use super::output::to_stdout;
use super::{message, signals};
use crate::error::Result;
use crate::escape::printable_lines;
use crate::service::{self, Message, Setup, Signal};
use crate::sys::{mapped_file, signal};

pub(super) const EXAMPLES: &str = "\
Examples:
  prec service run --config /etc/prec/service.toml
  prec service status
  prec service export --store web1/ --store web2/ --out-dir profiles/";

#[derive(Debug, clap::Subcommand)]
pub(super) enum Action {
    /// Sample in short windows and add them to a store, until stopped; SIGHUP reloads
    Run(RunArgs),
    /// Rank a store's binaries by heat and readiness, and say what each lacks
    Status(status::Args),
    /// Write the BOLT profiles of one store, or of several merged
    Export(export::Args),
}

#[derive(Debug, clap::Args)]
pub(super) struct RunArgs {
    /// Read settings from this TOML file
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Keep profiles in this directory [default: the configuration's, or /var/lib/prec]
    #[arg(long, value_name = "DIR")]
    store: Option<PathBuf>,
    /// Print the settings that would be used, and exit
    #[arg(long)]
    check: bool,
}

pub(super) fn run(action: Action) -> Result<ExitCode> {
    match action {
        Action::Run(args) => serve(args).map(|()| ExitCode::SUCCESS),
        Action::Status(args) => reading_files(|| status::run(&args).map(|()| ExitCode::SUCCESS)),
        Action::Export(args) => reading_files(|| export::run(&args)),
    }
}

fn serve(RunArgs { config, store, check }: RunArgs) -> Result<()> {
    let setup = Setup { config, store };
    if check {
        let (config, store) = setup.read()?;
        let text = config.to_toml(&store);
        return to_stdout(|out| Ok(out.write_all(text.as_bytes())?));
    }
    signals::survive_file_size_limit()?;
    // If SIGCHLD were ignored, the kernel would discard the status of `prec optimize`.
    signal::set_ignored(SIGCHLD, false);
    mapped_file::survive_truncation();
    let (sender, orders) = crossbeam_channel::unbounded();
    signals::forward([SIGHUP, SIGINT, SIGTERM], move |signal| {
        let _ = sender.send(if signal == SIGHUP { Signal::Reload } else { Signal::Stop });
    })?;
    service::run(&setup, &orders, |it| match it {
        Message::Note(text) => message::note(printable_lines(text)),
        Message::Warning(text) => message::warning(printable_lines(text)),
    })
}
