//! `prec info`.

use crate::cli::input::InputArgs;
use crate::cli::message;
use crate::cli::output::{print_json, progress_bar, to_stdout};
use crate::error::Result;
use crate::view::info::Info;

#[derive(Debug, clap::Args)]
pub(super) struct Args {
    #[command(flatten)]
    input: InputArgs,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub(super) fn run(args: &Args) -> Result<()> {
    let recording = args.input.open()?;
    let bar = progress_bar("counting", recording.data_size());
    let tally = recording.tally(move |size| bar.inc(size))?;
    if tally.unreadable_samples > 0 {
        let count = tally.unreadable_samples;
        message::warning(format_args!(
            "samples that are damaged, or of no listed event, are skipped: {count}"
        ));
    }
    let info = Info { recording: &recording, tally };
    if args.json { print_json(&info.json()) } else { to_stdout(|out| Ok(info.write(out)?)) }
}
