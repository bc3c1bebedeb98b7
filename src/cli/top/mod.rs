//! `prec top`.

mod plain;
mod sampling;
mod screen;

use std::io::{self, IsTerminal};
use std::process::ExitCode;
use std::time::Duration;

use super::selection::Selection;
use super::target::TargetArgs;
use super::{message, values};
use crate::cli::symbol_args::SymbolArgs;
use crate::error::Result;
use crate::event::{self, CallGraph, Rate};
use crate::live::{Monitor, Pace, Query};
use crate::record::Ending;
use crate::record::options::Capture;
use crate::record::syntax;

pub(super) const EXAMPLES: &str = "\
Examples:
  prec top                         the whole system; press ? for the keys
  prec top -g -p 21483,21485       two processes, with callers
  prec top --stdio --duration 10   plain tables, for ten seconds";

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
    symbols: SymbolArgs,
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
}

pub(super) fn run(args: &Args) -> Result<ExitCode> {
    let mut capture = Capture::new(args.target.target(false)?);
    capture.groups = args.events.selection.groups(event::parse)?;
    capture.rate = args.events.freq.or(args.events.count);
    if let Some(mode) = args.events.call_graph {
        capture.call_graph = mode.sampled;
    } else if args.events.graph {
        capture.call_graph = CallGraph::FramePointer { max_depth: None };
    }
    let monitor = Monitor::start(capture, args.symbols.options()?, &mut |it| message::note(it))?;
    let pace = Pace { delay: args.delay, duration: args.duration };
    let query = Query { by_thread: args.by_thread, ..Query::default() };
    let entries = args.entries.map(|entries| entries as usize);
    let is_dumb = std::env::var_os("TERM").is_some_and(|term| term == "dumb");
    // The log's lines would land in the middle of a full screen.
    let is_logging = log::max_level() > log::LevelFilter::Off && io::stderr().is_terminal();
    let is_plain = args.stdio || is_dumb || is_logging || !io::stdout().is_terminal();
    let show = if is_plain { plain::show } else { screen::show };
    if show(monitor, pace, query, entries)? == Ending::TargetsExited {
        message::note("every target has exited");
    }
    Ok(ExitCode::SUCCESS)
}
