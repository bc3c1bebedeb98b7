//! `prec script`: each sample as text, in time order, as `perf script` prints it.

mod branches;
mod columns;
mod fields;
mod frames;
mod header;
mod in_order;
mod members;
mod printer;
mod registers;
mod side_band;
mod text;

use std::io::{self, BufWriter, IsTerminal, Write};
use std::process::ExitCode;

use indicatif::ProgressBar;
use prec_kernel_abi::attr::event_type::TRACEPOINT;
use prec_kernel_abi::feature::bit;

use self::columns::Columns;
use self::fields::{Field, Request};
use self::frames::Depth;
use self::in_order::InOrder;
use self::members::Members;
use self::printer::{Printer, Script};
use self::side_band::Shown;
use super::message;
use crate::cli::filter_args::FilterArgs;
use crate::cli::input::InputArgs;
use crate::cli::output::{Stopped, progress_bar, to_stdout};
use crate::cli::symbol_args::SymbolArgs;
use crate::data::read::Recording;
use crate::error::Result;
use crate::escape::printable;
use crate::tracepoint::Formats;
use crate::unwind::StackEnds;

/// Records that one thread formats in one go. Their text should fit in its cache.
const PIECE: usize = 32;
/// The text of a piece with call chains is larger, and so is written without a copy.
const BUFFER: usize = 16 << 10;
/// perf's status for a field that was not recorded.
const MISSING_FIELD: u8 = 255;

#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Args {
    #[command(flatten)]
    input: InputArgs,
    /// The fields to print, or changes to the usual ones such as +pid,-period; hw:, sw:, trace:,
    /// raw: or break: in front limits them to one type of event
    #[arg(short = 'F', long, value_name = "FIELD,…", allow_hyphen_values = true)]
    #[arg(value_parser = Request::parse, long_help = fields::help())]
    fields: Vec<Request>,
    /// Print only each sample's own address, not its call chain
    #[arg(short = 'G', long)]
    hide_call_graph: bool,
    /// Print at most this many addresses of each call chain
    #[arg(long, value_name = "N")]
    max_stack: Option<usize>,
    /// Add the functions that were inlined at each address of a call chain [default for stacks
    /// recorded with --call-graph dwarf]
    #[arg(long, overrides_with = "no_inline")]
    inline: bool,
    /// Leave out inlined functions
    #[arg(long)]
    no_inline: bool,
    /// Print times to the nanosecond
    #[arg(long)]
    ns: bool,
    /// Start with a description of the recording
    #[arg(long)]
    header: bool,
    /// Print only that description
    #[arg(long)]
    header_only: bool,
    /// Do not decode hardware traces [always so]
    #[arg(long)]
    no_itrace: bool,
    #[command(flatten)]
    shown: Shown,
    #[command(flatten)]
    filter: FilterArgs,
    #[command(flatten)]
    symbols: SymbolArgs,
}

const EXAMPLES: &str = "\
Examples:
  prec script | inferno-collapse-perf | inferno-flamegraph > flame.svg
  prec script -F +pid --ns --time 812.5,813
  prec script -F comm,tid,time,ip,sym -G --show-task-events";

pub(super) fn run(args: &Args) -> Result<ExitCode> {
    let recording = args.input.open()?;
    if args.header || args.header_only {
        to_stdout(|out| Ok(out.write_all(&header::text(&recording))?))?;
    }
    if args.header_only {
        return Ok(ExitCode::SUCCESS);
    }
    let columns = Columns::of_events(&recording, &args.fields, !args.hide_call_graph);
    let Ok(columns) = columns.map_err(message::error) else { return Ok(MISSING_FIELD.into()) };
    let features = recording.features();
    let inlines = (args.inline || args.no_inline).then_some(args.inline);
    let script = Script {
        events: recording.events(),
        columns,
        filter: args.filter.filter(&recording)?,
        machine: args.symbols.machine(&recording)?,
        listed: features.build_ids().map(|entry| entry.path).collect(),
        formats: Formats::parse(features.raw(bit::TRACING_DATA).unwrap_or_default()),
        architecture: features.string(bit::ARCH).unwrap_or_else(|| std::env::consts::ARCH.into()),
        shown: args.shown,
        inherited_names: side_band::inherited_names(&recording, args.shown),
        depth: Depth { addresses: args.max_stack.unwrap_or(usize::MAX), inlines },
        nanoseconds: args.ns,
    };
    to_stdout(|out| {
        // A larger pipe wakes its reader less often. Other files refuse, which does no harm.
        if rustix::pipe::fcntl_getpipe_size(out.get_ref()).is_ok_and(|size| size < 1 << 20) {
            let _ = rustix::pipe::fcntl_setpipe_size(out.get_ref(), 1 << 20);
        }
        let out = &mut BufWriter::with_capacity(BUFFER, out.get_mut());
        let printers = print(&recording, &script, out)?;
        out.flush()?;
        warn(&script, &printers);
        if recording.losses()? != [0, 0] {
            message::warning("records were lost while recording; `prec info` counts them");
        }
        Ok(())
    })?;
    Ok(ExitCode::SUCCESS)
}

fn print<'a>(
    recording: &Recording,
    script: &'a Script,
    out: &mut (impl Write + Send),
) -> Result<Vec<Printer<'a>>, Stopped> {
    let bar = if io::stdout().is_terminal() {
        ProgressBar::hidden()
    } else {
        progress_bar("printing", recording.data_size())
    };
    let mut workers = InOrder::new(|| Printer::new(script));
    let mut members = Members::new(script.events);
    recording.walk(|batch, done| {
        members.read(batch);
        workers.write(batch.len().div_ceil(PIECE), out, |printer, piece, text| {
            for (index, entry) in batch.iter().enumerate().skip(piece * PIECE).take(PIECE) {
                printer.record(entry, members.of(index), text);
            }
        })?;
        bar.set_position(done);
        Ok::<_, Stopped>(())
    })?;
    Ok(workers.into_states())
}

fn warn(script: &Script, printers: &[Printer]) {
    script.machine.symbolizer.warnings().iter().for_each(message::warning);
    let events = || script.events.iter().zip(&script.columns);
    let mut stack_ends = StackEnds::default();
    printers.iter().for_each(|printer| stack_ends += printer.stack_ends);
    stack_ends.warning().into_iter().for_each(message::warning);
    for (event, _) in events().filter(|(_, columns)| columns.fields.has(Field::Trace)) {
        if event.attr.event_type == TRACEPOINT && !script.formats.has(event.attr.config) {
            let name = printable(&event.name);
            message::warning(format_args!("the recording has no format for the fields of {name}"));
        }
    }
    if let count @ 1.. = printers.iter().map(|it| it.unreadable_samples).sum::<u64>() {
        message::warning(format_args!(
            "samples that are damaged, or of no listed event, are skipped: {count}"
        ));
    }
}
