//! `prec evlist`, in perf's text.

use std::io::Write;

use prec_kernel_abi::attr::Flags;

use crate::cli::input::InputArgs;
use crate::cli::output::to_stdout;
use crate::error::Result;
use crate::escape::printable;
use crate::view::evlist::{attribute_text, write_groups};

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
    to_stdout(|out| {
        if args.group {
            return Ok(write_groups(&recording, out)?);
        }
        for event in recording.events().iter() {
            let (name, attr) = (printable(&event.name), &event.attr);
            if args.verbose {
                writeln!(out, "{name}: {}", attribute_text(attr))?;
            } else if args.freq {
                let unit = if attr.flags.contains(Flags::FREQ) { "freq" } else { "period" };
                writeln!(out, "{name}: sample_{unit}={}", attr.sample_period)?;
            } else {
                writeln!(out, "{name}")?;
            }
        }
        Ok(())
    })
}
