//! `prec convert`.

use std::path::{Path, PathBuf};

use crate::cli::filter_args::FilterArgs;
use crate::cli::input::InputArgs;
use crate::cli::message;
use crate::cli::output::progress_bar;
use crate::cli::signals::StopSignals;
use crate::cli::symbol_args::SearchArgs;
use crate::cli::values::default_compression;
use crate::data::convert::convert;
use crate::data::write::{COMPRESSION_LEVELS, Destination};
use crate::error::{Error, ErrorKind, Result};
use crate::sample::{Editing, Pass};
use crate::units::size_text;
use crate::unwind::needs_unwinding;

#[derive(Debug, clap::Args)]
#[command(mut_group("SearchArgs", |group| group.requires("unwind")))]
#[command(mut_arg("kallsyms", |flag| flag.hide(true).conflicts_with("unwind")))]
pub(in crate::cli) struct Args {
    #[command(flatten)]
    input: InputArgs,
    /// Where to write: a file, a directory if it ends in /, or - for a pipe stream
    #[arg(short, long, value_name = "PATH")]
    output: PathBuf,
    /// Write a directory
    #[arg(short = 'M', long)]
    multi: bool,
    /// Compress samples with zstd, at a level from 1 to 22 [default: 1; 5 with --unwind]
    #[arg(short = 'z', long, value_name = "LEVEL", num_args = 0..=1)]
    #[arg(value_parser = clap::value_parser!(i32).range(levels()))]
    compression_level: Option<Option<i32>>,
    /// Replace the copies of the stack that `--call-graph dwarf` records with call chains
    #[arg(long)]
    unwind: bool,
    /// Print no summary
    #[arg(short, long)]
    quiet: bool,
    #[command(flatten)]
    filters: FilterArgs,
    #[command(flatten)]
    symbols: SearchArgs,
}

fn levels() -> std::ops::RangeInclusive<i64> {
    (*COMPRESSION_LEVELS.start()).into()..=(*COMPRESSION_LEVELS.end()).into()
}

pub(super) fn run(args: &Args) -> Result<()> {
    protect_input(args.input.path(), &args.output)?;
    let destination = Destination::check(&args.output, args.multi)?;
    let recording = args.input.open()?;
    let filter = &args.filters.filter(&recording)?;
    if args.unwind && !recording.events().iter().any(|event| needs_unwinding(&event.attr)) {
        return Err(Error::usage("the recording has no copies of the stack to unwind")
            .remedy("leave out --unwind, or record with `--call-graph dwarf`"));
    }
    let machine = args.symbols.machine(&recording)?;
    let pass = Pass { filter: Some(filter), callers: args.unwind, ..Pass::new(&machine) };
    let editing = Editing::new(pass, recording.events());
    // A signal would leave half a file. A write to a pipe can block, so there it has to kill.
    let (stop, stopped) = std::sync::mpsc::channel();
    if destination.is_on_disk() {
        StopSignals::install(move || _ = stop.send(()))?;
    }
    let bar = progress_bar("converting", recording.data_size());
    let progress = move |done| {
        bar.set_position(done);
        if stopped.try_recv().is_ok() {
            return Err(Error::new(ErrorKind::Other, "stopped by a signal; nothing was written"));
        }
        Ok(())
    };
    let level = args.compression_level.map(|it| it.unwrap_or(default_compression(args.unwind)));
    let converted = convert(&recording, &destination, level, &editing, progress)?;
    machine.symbolizer.warnings().iter().for_each(message::warning);
    editing.into_ends().warning().into_iter().for_each(message::warning);
    if converted.dropped > 0 {
        let count = converted.dropped;
        message::warning(format_args!("records that perf would refuse are left out: {count}"));
    }
    if converted.retyped > 0 {
        message::warning("the formats of the tracepoints are missing, so they are now raw events");
    }
    if !args.quiet {
        let (samples, size) = (converted.samples, size_text(converted.size));
        message::note(format_args!(
            "wrote {samples} samples ({size}) to {}",
            destination.path().display()
        ));
    }
    Ok(())
}

/// What is at the output's place moves to `NAME.old`, and takes the place of what was there.
fn protect_input(input: &Path, output: &Path) -> Result<()> {
    let Ok(input) = input.canonicalize() else { return Ok(()) };
    let real = |path: &Path| path.canonicalize().ok().filter(|_| output != "-");
    let replaces_input =
        output.exists() && real(&output.with_added_extension("old")).as_ref() == Some(&input);
    let is_inside_input = real(output).is_some_and(|output| output.parent() == Some(&input));
    if replaces_input || is_inside_input {
        let cause = format!("writing {} would destroy {}", output.display(), input.display());
        return Err(Error::usage(cause).remedy("choose another output path"));
    }
    Ok(())
}
