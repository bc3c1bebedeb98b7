//! `prec archive`.

use std::path::PathBuf;

use super::message;
use super::signals::StopSignals;
use crate::archive::{self, ArchivePath, Contents};
use crate::cli::input::InputArgs;
use crate::cli::output::progress_bar;
use crate::cli::symbol_args::SearchArgs;
use crate::data::write::COMPRESSION_LEVELS;
use crate::error::{Error, ErrorKind, Result};
use crate::units::size_text;

#[derive(Debug, clap::Args)]
pub(super) struct Args {
    #[command(flatten)]
    input: InputArgs,
    /// The directory to make
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
    /// Compress samples with zstd, at a level from 1 to 22 [default: 1 if the input is compressed]
    #[arg(short = 'z', long, value_name = "LEVEL", num_args = 0..=1, default_missing_value = "1")]
    #[arg(value_parser = clap::value_parser!(i32).range(levels()))]
    compression_level: Option<i32>,
    /// Print no summary
    #[arg(short, long)]
    quiet: bool,
    #[command(flatten)]
    symbols: SearchArgs,
}

fn levels() -> std::ops::RangeInclusive<i64> {
    (*COMPRESSION_LEVELS.start()).into()..=(*COMPRESSION_LEVELS.end()).into()
}

pub(super) fn run(args: &Args) -> Result<()> {
    let target = ArchivePath::check(&args.output)?;
    let recording = args.input.open()?;
    let machine = args.symbols.machine(&recording)?;
    let bar = progress_bar("reading", recording.data_size());
    let contents = Contents::gather(&recording, &machine, |size| bar.inc(size))?;
    drop(bar);
    machine.symbolizer.warnings().into_iter().chain(contents.warnings()).for_each(message::warning);

    let signals = StopSignals::install(|| ())?;
    let bar = progress_bar("archiving", recording.data_size() + contents.size());
    let progress = move |done| {
        bar.set_position(done);
        if signals.received() {
            return Err(Error::new(ErrorKind::Other, "stopped by a signal; nothing was written"));
        }
        Ok(())
    };
    let written = archive::write(&recording, &contents, &target, args.compression_level, progress)?;
    if written.dropped > 0 {
        let count = written.dropped;
        message::warning(format_args!("records that perf would refuse are left out: {count}"));
    }
    if written.retyped > 0 {
        message::warning("the formats of the tracepoints are missing, so they are now raw events");
    }
    if !args.quiet {
        message::note(format_args!(
            "wrote {} samples ({}) and their symbols ({}) to {}",
            written.samples,
            size_text(written.size),
            size_text(contents.size()),
            target.path().display()
        ));
    }
    Ok(())
}
