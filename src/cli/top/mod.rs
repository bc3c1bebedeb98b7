//! `prec top`.

mod plain;
mod sampling;
mod screen;

use std::io::{self, IsTerminal};
use std::process::ExitCode;
use std::time::Duration;

use clap::builder::NonEmptyStringValueParser;

use super::selection::Selection;
use super::target::TargetArgs;
use super::zoom_args::ZoomArgs;
use super::{browser, message, values};
use crate::analysis::keys::SortKey;
use crate::cli::symbol_args::SymbolArgs;
use crate::error::Result;
use crate::event::{self, CallGraph, Rate};
use crate::live::{Monitor, Pace, Wanted};
use crate::record::Ending;
use crate::record::options::Capture;
use crate::record::syntax;
use crate::runtime;
use crate::sample::{Filter, Mode};
use crate::view::browser::Settings;

pub(super) const EXAMPLES: &str = "\
Examples:
  prec top                         the whole system; press ? for the keys
  prec top -g -p 21483,21485       two processes, with callers
  prec top --stdio --duration 10   plain tables, for ten seconds";

const PLAIN_ENTRIES: usize = 20;

#[derive(Debug, clap::Args)]
pub(super) struct Args {
    /// Seconds between refreshes
    #[arg(short, long, value_name = "SECONDS", default_value = "1", value_parser = values::seconds)]
    delay: Duration,
    /// End after this many seconds
    #[arg(long, value_name = "SECONDS", value_parser = values::seconds)]
    duration: Option<Duration>,
    /// Show at most this many functions [default: all; 20 with --stdio]
    #[arg(short = 'E', long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    entries: Option<u32>,
    /// What makes a row
    #[arg(short, long, value_name = "KEY,…", value_delimiter = ',', default_value = "dso,sym")]
    sort: Vec<SortKey>,
    /// Add a column with the number of samples, which fades as the shares do
    #[arg(short = 'n', long)]
    show_nr_samples: bool,
    /// A row for each function in each thread
    #[arg(long)]
    by_thread: bool,
    /// Print a plain table at each refresh; the default if standard output is no terminal
    #[arg(long)]
    stdio: bool,
    #[command(flatten)]
    target: TargetArgs,
    #[command(flatten)]
    events: SamplingArgs,
    #[command(flatten)]
    filters: FilterArgs,
    #[command(flatten)]
    zoom: ZoomArgs,
    #[command(flatten)]
    symbols: SymbolArgs,
}

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Filters")]
struct FilterArgs {
    /// Leave out the samples that are taken in the kernel
    #[arg(short = 'K', long, alias = "hide_kernel_symbols", conflicts_with = "hide_user_symbols")]
    hide_kernel_symbols: bool,
    /// Leave out the samples that are taken in user code
    #[arg(short = 'U', long, alias = "hide_user_symbols")]
    hide_user_symbols: bool,
    /// Only threads with these names
    #[arg(long, alias = "comm", value_name = "NAME,…", value_delimiter = ',')]
    #[arg(value_parser = NonEmptyStringValueParser::new())]
    comms: Vec<String>,
    /// Only the functions of these binaries, by file name or path
    #[arg(long, alias = "dso", value_name = "NAME,…", value_delimiter = ',')]
    #[arg(value_parser = NonEmptyStringValueParser::new())]
    dsos: Vec<String>,
}

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Events")]
struct SamplingArgs {
    #[command(flatten)]
    selection: Selection,
    /// Samples for each second of run time, or `max` [default: 4000]
    #[arg(short = 'F', long, value_name = "HZ", value_parser = syntax::frequency)]
    freq: Option<Rate>,
    /// One sample for every so many events
    #[arg(short, long, value_name = "PERIOD", value_parser = syntax::period, conflicts_with = "freq")]
    count: Option<Rate>,
    /// Also show callers, found by frame pointers
    #[arg(short = 'g')]
    graph: bool,
    /// Also show callers: `fp[,DEPTH]`, `unwind[,STACK_BYTES]`, `dwarf[,STACK_BYTES]` or `lbr`
    #[arg(long, value_name = "MODE", value_parser = syntax::call_graph)]
    call_graph: Option<syntax::CallGraphMode>,
    /// Show the best stacks that prec can get: unwound, and with the frames of language runtimes
    #[arg(long, conflicts_with = "call_graph")]
    stacks: bool,
}

pub(super) fn run(args: &Args) -> Result<ExitCode> {
    let mut capture = Capture::new(args.target.target(false)?);
    capture.groups = args.events.selection.groups(event::parse)?;
    capture.rate = args.events.freq.or(args.events.count);
    if args.events.stacks {
        capture.call_graph = CallGraph::Dwarf { stack_size: syntax::UNWOUND_STACK_SIZE };
        runtime::stacks(&mut capture, false)?;
    } else if let Some(mode) = args.events.call_graph {
        capture.call_graph = mode.sampled;
    } else if args.events.graph {
        capture.call_graph = CallGraph::FramePointer { max_depth: None };
    }
    let filters = &args.filters;
    let hidden =
        [(filters.hide_kernel_symbols, Mode::Kernel), (filters.hide_user_symbols, Mode::User)];
    let wanted = Wanted {
        keys: args.sort.clone(),
        threads: Filter { thread_names: filters.comms.clone(), ..Filter::default() },
        zoom: args.zoom.zoom(),
        hidden: hidden
            .into_iter()
            .filter_map(|(is_hidden, mode)| is_hidden.then_some(mode))
            .collect(),
    };
    let monitor =
        Monitor::start(capture, args.symbols.options()?, wanted, &mut |it| message::note(it))?;
    let pace = Pace { delay: args.delay, duration: args.duration };
    // The log's lines would land in the middle of a full screen.
    let is_logging = log::max_level() > log::LevelFilter::Off && io::stderr().is_terminal();
    let is_plain = args.stdio || is_logging || !browser::has_screen();
    let mut settings = Settings::new(&args.sort);
    (settings.objects, settings.shows_samples) = (filters.dsos.clone(), args.show_nr_samples);
    settings.layout.by_thread = args.by_thread;
    let usual = if is_plain { PLAIN_ENTRIES } else { usize::MAX };
    settings.layout.entries = args.entries.map_or(usual, |entries| entries as usize);
    let show = if is_plain { plain::show } else { screen::show };
    if show(monitor, pace, settings)? == Ending::TargetsExited {
        message::note("every target has exited");
    }
    Ok(ExitCode::SUCCESS)
}
