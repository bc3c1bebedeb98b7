//! `prec export`.

mod exports;

use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::builder::NonEmptyStringValueParser;

pub(super) use self::exports::Exports;
use crate::cli::filter_args::FilterArgs;
use crate::cli::input::InputArgs;
use crate::cli::symbol_args::SymbolArgs;
use crate::cli::weight_args::WeightArgs;
use crate::cli::zoom_args::ZoomArgs;
use crate::data::read::Recording;
use crate::error::{Error, ErrorKind, Result};
use crate::export::{
    Format, FormatName, Job, Options, Outputs, Selection, check_event_names, retention,
};
use crate::profile::{Inlines, Latency, Profile, Retention};

const EXAMPLES: &str = "\
Examples:
  prec export -o profile.json.gz                   for https://profiler.firefox.com
  prec export -o cpu.pb.gz -o flame.svg            two formats from one pass
  prec export -o diff.svg --baseline main.data     colour what grew and what shrank
  prec export -o - --format folded --by-thread     for another tool, through a pipe";

#[derive(Debug, clap::Args)]
#[group(id = "export")]
#[command(args_override_self = true, after_help = EXAMPLES)]
pub(super) struct Args {
    #[command(flatten)]
    input: InputArgs,
    /// A file to write, or - for standard output; repeat it for more. The name gives the format:
    /// .json.gz, .json, .pb.gz, .pprof, .folded, .svg or .parquet
    #[arg(short, long, value_name = "PATH", required = true)]
    output: Vec<PathBuf>,
    /// The format of every output, whatever its name
    #[arg(long)]
    format: Option<FormatName>,
    /// Only this event; repeat it for more
    #[arg(short, long, value_name = "NAME", value_parser = NonEmptyStringValueParser::new())]
    event: Vec<String>,
    #[command(flatten)]
    weights: WeightArgs,
    /// Colour a flame graph by the change since this recording
    #[arg(long, value_name = "PATH")]
    baseline: Option<PathBuf>,
    /// Start folded stacks and flame graphs with the thread's name
    #[arg(long)]
    by_thread: bool,
    /// Join a pool's workers: threads whose names are equal but for a final number
    #[arg(long)]
    merge_threads: bool,
    /// The title of a flame graph or a Firefox profile [default: the busiest program]
    #[arg(long, value_name = "TEXT")]
    title: Option<String>,
    /// Leave out inlined functions
    #[arg(long)]
    no_inline: bool,
    /// Print no summary
    #[arg(short, long)]
    quiet: bool,
    #[command(flatten)]
    filter: FilterArgs,
    #[command(flatten)]
    zoom: ZoomArgs,
    #[command(flatten)]
    symbols: SymbolArgs,
}

pub(super) fn run(args: Args) -> Result<ExitCode> {
    let input = args.input.path();
    let recordings: Vec<_> = [input].into_iter().chain(args.baseline.as_deref()).collect();
    let format_of = |path: &Path| {
        args.format.map_or_else(|| Format::of_name(path), |name| Ok(name.for_file(path)))
    };
    let exports = Exports::new(Outputs::check(&args.output, format_of, &recordings)?);
    if exports.outputs.stream.is_some_and(Format::is_binary) && io::stdout().is_terminal() {
        return Err(Error::usage("that format is binary, and standard output is a terminal")
            .remedy("pipe it to a reader, or name a file"));
    }
    let formats = exports.outputs.formats();
    args.refuse_idle_flags(&formats)?;

    let recording = args.input.open()?;
    check_event_names(&recording, &args.event)?;
    let open = |path: &Path| args.input.reading.open_one_of_several(path, "the baseline: ");
    let baseline = args.baseline.as_deref().map(open).transpose()?;
    let current = args.load(recording, &formats)?;
    let baseline = baseline.map(|it| args.load(it, &[Format::Svg])).transpose()?;
    let baseline = baseline.as_ref().map(|it| Selection::new(it, &[]));
    if baseline.as_ref().is_some_and(|baseline| baseline.samples() == 0) {
        return Err(Error::new(ErrorKind::InvalidData, "the baseline has no samples")
            .remedy("record it for longer, or filter less"));
    }
    let is_cropped = args.filter.has_time();
    let Args { by_thread, merge_threads, title, .. } = args;
    let options = &Options { by_thread, merge_threads, is_cropped, title };
    let baseline = baseline.as_ref();
    exports.write(
        &Job { selection: &Selection::new(&current, &args.event), baseline, options },
        args.quiet,
    )?;
    // Exiting frees it all at once.
    std::mem::forget(current);
    Ok(ExitCode::SUCCESS)
}

impl Args {
    fn refuse_idle_flags(&self, formats: &[Format]) -> Result<()> {
        let has_svg = formats.contains(&Format::Svg);
        let has_firefox = formats.iter().any(|format| format.is_firefox());
        let has_names = formats.iter().any(|format| format.has_names_only());
        if self.weights.latency && has_firefox {
            return Err(Error::usage(
                "--latency would falsify the CPU use in Firefox Profiler's tracks",
            )
            .remedy("export that format by itself, without --latency"));
        }
        for (is_idle, flag, needs) in [
            (self.baseline.is_some() && !has_svg, "--baseline", "an .svg output"),
            (self.by_thread && !has_names, "--by-thread", "a .folded or .svg output"),
            (
                self.title.is_some() && !has_svg && !has_firefox,
                "--title",
                "an .svg or .json.gz output",
            ),
            (
                self.merge_threads && !has_firefox && !self.by_thread,
                "--merge-threads",
                "a .json.gz output, or --by-thread",
            ),
        ] {
            if is_idle {
                return Err(Error::usage(format!("{flag} changes none of these outputs"))
                    .remedy(format!("leave it out, or add {needs}")));
            }
        }
        Ok(())
    }

    fn load(&self, recording: Recording, formats: &[Format]) -> Result<Profile> {
        let inlines = if self.no_inline { Inlines::None } else { Inlines::All };
        let retention =
            Retention { filter: self.filter.filter(&recording)?, inlines, ..retention(formats) };
        let latency = if self.weights.latency { Latency::Instead } else { Latency::None };
        let retention = self.weights.retention(latency, retention)?;
        let profile =
            exports::read(recording, &retention, self.symbols.options()?, Some(&self.filter))?;
        Ok(self.zoom.apply(profile))
    }
}
