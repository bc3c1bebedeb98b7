//! Man pages and shell completions, made from the flags' definitions.

use std::io;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::CommandFactory;
use clap_complete::Shell;

use super::Cli;
use crate::error::{Error, Result};

#[derive(Debug, clap::Args)]
#[group(id = "manual")]
pub(super) struct Args {
    /// The directory to write to
    directory: PathBuf,
}

pub(super) fn run(args: &Args) -> Result<ExitCode> {
    write(&args.directory).map_err(|error| Error::file("write to", &args.directory, error))?;
    Ok(ExitCode::SUCCESS)
}

fn write(directory: &Path) -> io::Result<()> {
    let completions = directory.join("completions");
    std::fs::create_dir_all(&completions)?;
    clap_mangen::generate_to(Cli::command(), directory)?;
    for shell in [Shell::Bash, Shell::Fish, Shell::Zsh] {
        clap_complete::generate_to(shell, &mut Cli::command(), "prec", &completions)?;
    }
    Ok(())
}
