//! `prec sched timehist`.

use std::io::{self, IsTerminal};
use std::ops::RangeInclusive;

use indicatif::ProgressBar;

use super::reading::{SourceArgs, chosen_cpus, require_cpus, warn};
use crate::analysis::sched::{Choice, Details, History, Line, Trace, Wanted};
use crate::analysis::time_ranges::TimeRanges;
use crate::cli::filter_args;
use crate::cli::output::{progress_bar, to_stdout};
use crate::cli::symbol_args::SymbolArgs;
use crate::cli::values::Ids;
use crate::data::read::Recording;
use crate::error::{Error, Result};
use crate::sample::Machine;
use crate::sys::CpuMap;
use crate::view::sched::{Layout, Lines, write_summary};
use crate::view::stopped::Stopped;

#[derive(Debug, clap::Args)]
pub(in crate::cli) struct Args {
    #[command(flatten)]
    source: SourceArgs,
    /// Print only each thread's totals
    #[arg(short, long, conflicts_with_all = ["wakeups", "next", "cpu_visual"])]
    summary: bool,
    /// Print each thread's totals after the lines
    #[arg(short = 'S', long)]
    with_summary: bool,
    /// Add a line for each wake-up
    #[arg(short, long)]
    wakeups: bool,
    /// Name the thread that gets the CPU next
    #[arg(short, long)]
    next: bool,
    /// Add a line for each move to another CPU
    #[arg(short = 'M', long)]
    migrations: bool,
    /// Mark each line's CPU in a column of its own
    #[arg(short = 'V', long)]
    cpu_visual: bool,
    /// Show the state in which each thread left; the totals then split its waits by state
    #[arg(long)]
    state: bool,
    /// Show the functions through which each thread left, if they were recorded [default]
    #[arg(short = 'g', long, overrides_with = "no_call_graph")]
    call_graph: bool,
    /// Show no functions
    #[arg(long)]
    no_call_graph: bool,
    /// Show at most this many functions on a line
    #[arg(long, value_name = "N", default_value_t = 5)]
    max_stack: usize,
    #[command(flatten)]
    choice: ChoiceArgs,
    #[command(flatten)]
    symbols: SymbolArgs,
}

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Filters")]
struct ChoiceArgs {
    /// Only these processes; 0 is the idle task
    #[arg(short, long, value_name = "PID,…", value_parser = filter_args::task_ids)]
    pid: Vec<Ids>,
    /// Only these threads
    #[arg(short, long, value_name = "TID,…", value_parser = filter_args::task_ids)]
    tid: Vec<Ids>,
    /// Only these CPUs, such as 0,2-3
    #[arg(short = 'C', long, value_name = "CPUS", value_parser = filter_args::cpus)]
    cpu: Vec<CpuMap>,
    /// Only this time: START,STOP in seconds (either may be empty), or 0%-50%
    #[arg(long, value_name = "RANGE", value_parser = TimeRanges::parse)]
    time: Option<TimeRanges>,
}

impl ChoiceArgs {
    fn choice(&self, recording: &Recording, trace: &Trace) -> Result<Choice> {
        let all = |lists: &[Ids]| lists.iter().flat_map(|ids| &ids.0).copied().collect();
        let (cpus, times) = (chosen_cpus(trace, &self.cpu)?, self.times(recording)?);
        Ok(Choice { pids: all(&self.pid), tids: all(&self.tid), cpus, times })
    }

    fn times(&self, recording: &Recording) -> Result<RangeInclusive<u64>> {
        let Some(time) = &self.time else { return Ok(0..=u64::MAX) };
        match &time.nanoseconds_in(recording)?[..] {
            [range] => Ok(range.clone()),
            _ => Err(Error::usage("--time takes one range here").remedy("run this for each range")),
        }
    }
}

/// Refuses the flags that show what was not recorded.
fn check(args: &Args, trace: &Trace) -> Result<()> {
    for (is_lacking, flag, event) in [
        (args.next && !trace.has_switch_fields(), "-n", "sched:sched_switch"),
        (args.wakeups && !trace.has_wake_ups(), "-w", "sched:sched_waking"),
    ] {
        if is_lacking {
            let cause = format!("{flag} needs the samples of {event}, which were not recorded");
            return Err(Error::usage(cause).remedy("record with `prec sched record`"));
        }
    }
    let with_cpus = [(args.cpu_visual, "-V"), (args.migrations, "-M")];
    with_cpus.iter().filter(|it| it.0).try_for_each(|(_, flag)| require_cpus(trace, flag))
}

pub(super) fn run(args: &Args) -> Result<()> {
    let symbols = args.symbols.options()?;
    let recording = args.source.open()?;
    let trace = Trace::of(&recording)?;
    check(args, &trace)?;
    let choice = args.choice.choice(&recording, &trace)?;
    let layout = Layout {
        cpus: trace.cpus,
        marks_cpus: args.cpu_visual,
        states: args.state,
        next: args.next,
        wake_ups: args.wakeups,
        migrations: args.migrations,
        callers: trace.has_call_chains() && !args.no_call_graph && !args.summary,
    };
    let callers = if layout.callers { args.max_stack } else { 0 };
    let wanted = Wanted { callers, next_names: args.next, woken_names: args.wakeups };
    let (details, mut warnings) = Details::of(&trace, wanted, || Machine::of(&recording, symbols))?;
    if args.call_graph && !trace.has_call_chains() {
        warnings.push("the switches have no call graphs; record with -g".to_owned());
    }
    let has_summary = args.summary || args.with_summary;
    if args.state && has_summary && !trace.has_switch_fields() {
        warnings
            .push("every block counts as sleep; `prec sched record` tells iowait apart".to_owned());
    }
    let bar = if io::stdout().is_terminal() && !args.summary {
        ProgressBar::hidden()
    } else {
        progress_bar("reading", recording.data_size())
    };
    to_stdout(|out| {
        let mut lines = Lines::new(layout, &details);
        if !args.summary {
            lines.write_heading(out)?;
        }
        let write = |moment, line: Line| {
            if args.summary {
                Ok(())
            } else {
                lines.write(out, moment, line).map_err(Stopped::from)
            }
        };
        let history = History::of(&trace, &choice, write, |size| bar.inc(size))?;
        bar.finish_and_clear();
        warnings.extend(history.warnings);
        if has_summary {
            write_summary(out, &history.summary, args.state, trace.cpus)?;
        }
        Ok(())
    })?;
    warn(&recording, &warnings).map(drop)
}
