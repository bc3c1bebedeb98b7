//! `prec evlist`, in perf's text.

use crate::cli::input::InputArgs;
use crate::cli::output::to_stdout;
use crate::error::Result;
use crate::view::evlist::{self, Listing};

#[derive(Debug, clap::Args)]
pub(super) struct Args {
    #[command(flatten)]
    input: InputArgs,
    /// Show every field of each event's attribute that is not zero
    #[arg(short, long)]
    verbose: bool,
    /// Show each event's frequency or period
    #[arg(short = 'F', long)]
    freq: bool,
    /// Show each group on one line
    #[arg(short, long, conflicts_with_all = ["verbose", "freq"])]
    group: bool,
}

pub(super) fn run(args: &Args) -> Result<()> {
    let recording = args.input.open()?;
    let detail = match args {
        Args { group: true, .. } => Listing::Groups,
        Args { verbose: true, .. } => Listing::Attributes,
        Args { freq: true, .. } => Listing::Rates,
        _ => Listing::Names,
    };
    to_stdout(|out| Ok(evlist::write(out, &recording, detail)?))
}
