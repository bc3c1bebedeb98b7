//! `prec script`.

use std::io::{self, BufWriter, IsTerminal, Write};
use std::process::ExitCode;

use indicatif::ProgressBar;

use crate::cli::filter_args::FilterArgs;
use crate::cli::input::InputArgs;
use crate::cli::message;
use crate::cli::output::{progress_bar, to_stdout};
use crate::cli::symbol_args::SymbolArgs;
use crate::error::Result;
use crate::view::script::{self, Columns, Depth, Request, Script, Shown, Since};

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
    #[arg(value_parser = Request::parse, long_help = script::fields_help())]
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
    /// Count times from the first line
    #[arg(long, conflicts_with = "deltatime")]
    reltime: bool,
    /// Count each time from the line before
    #[arg(long)]
    deltatime: bool,
    /// Only samples taken in these functions
    #[arg(short = 'S', long = "symbols", value_name = "NAME,…", value_delimiter = ',')]
    #[arg(value_parser = clap::builder::NonEmptyStringValueParser::new())]
    functions: Vec<String>,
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
    shown: ShownArgs,
    #[command(flatten)]
    filter: FilterArgs,
    #[command(flatten)]
    symbols: SymbolArgs,
}

#[derive(Clone, Copy, Debug, clap::Args)]
#[command(next_help_heading = "Other records")]
struct ShownArgs {
    /// Also print mappings
    #[arg(long = "show-mmap-events")]
    mappings: bool,
    /// Also print forks, new names and exits
    #[arg(long = "show-task-events")]
    tasks: bool,
    /// Also print context switches
    #[arg(long = "show-switch-events")]
    switches: bool,
    /// Also print where records were lost
    #[arg(long = "show-lost-events")]
    losses: bool,
}

const EXAMPLES: &str = "\
Examples:
  prec script | inferno-collapse-perf | inferno-flamegraph > flame.svg
  prec script -F +pid --ns --time 812.5,813
  prec script -F comm,tid,time,ip,sym -G --show-task-events";

pub(super) fn run(args: &Args) -> Result<ExitCode> {
    let recording = args.input.open()?;
    if args.header || args.header_only {
        to_stdout(|out| Ok(out.write_all(&script::header_text(&recording))?))?;
    }
    if args.header_only {
        return Ok(ExitCode::SUCCESS);
    }
    let columns = Columns::of_events(&recording, &args.fields, !args.hide_call_graph);
    let Ok(columns) = columns.map_err(message::error) else { return Ok(MISSING_FIELD.into()) };
    let inlines = (args.inline || args.no_inline).then_some(args.inline);
    let ShownArgs { mappings, tasks, switches, losses } = args.shown;
    let mut script = Script::new(
        &recording,
        columns,
        args.filter.filter(&recording)?,
        args.symbols.machine(&recording)?,
        Shown { mappings, tasks, switches, losses },
        Depth { addresses: args.max_stack.unwrap_or(usize::MAX), inlines },
        args.ns,
    );
    script.functions.clone_from(&args.functions);
    script.since = match (args.reltime, args.deltatime) {
        (true, _) => Since::FirstLine,
        (_, true) => Since::PreviousLine,
        _ => Since::ClockStart,
    };
    to_stdout(|out| {
        // A larger pipe wakes its reader less often. Other files refuse, which does no harm.
        if rustix::pipe::fcntl_getpipe_size(out.get_ref()).is_ok_and(|size| size < 1 << 20) {
            let _ = rustix::pipe::fcntl_setpipe_size(out.get_ref(), 1 << 20);
        }
        let out = &mut BufWriter::with_capacity(BUFFER, out.get_mut());
        let bar = if io::stdout().is_terminal() {
            ProgressBar::hidden()
        } else {
            progress_bar("printing", recording.data_size())
        };
        let written = script::write(&recording, &script, out, move |done| bar.set_position(done))?;
        out.flush()?;
        written.warnings.iter().for_each(message::warning);
        if written.samples == 0
            && !args.filter.warn_if_unmatched(&recording, &script.machine)?
            && !args.functions.is_empty()
        {
            message::warning("-S matches nothing; `prec report -s sym` lists the functions");
        }
        if recording.losses()?.any() {
            message::warning("records were lost while recording; `prec info` counts them");
        }
        Ok(())
    })?;
    Ok(ExitCode::SUCCESS)
}
