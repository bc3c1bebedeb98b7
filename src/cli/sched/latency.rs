//! `prec sched latency`.

use super::reading::{SourceArgs, chosen_cpus, warn};
use crate::analysis::sched::{self, LatencyKey, Trace};
use crate::cli::output::{print_json, progress_bar, to_stdout};
use crate::cli::{filter_args, message};
use crate::error::{Error, Result};
use crate::sys::CpuMap;
use crate::view::sched::latency;

#[derive(Debug, clap::Args)]
pub(in crate::cli) struct Args {
    #[command(flatten)]
    source: SourceArgs,
    /// Sort by these, the highest first: avg, max, switch, runtime or pid
    #[arg(short, long, value_name = "KEY,…", value_parser = keys)]
    #[arg(default_value = "avg,max,switch,runtime")]
    sort: Keys,
    /// A row for each thread, and not for each name
    #[arg(short, long)]
    pids: bool,
    /// Only the time on these CPUs, such as 0,2-3, and the waits for them
    #[arg(short = 'C', long, alias = "CPU", value_name = "CPUS", value_parser = filter_args::cpus)]
    cpu: Vec<CpuMap>,
    /// Print JSON, with times in nanoseconds
    #[arg(long)]
    json: bool,
}

#[derive(Clone, Debug)]
struct Keys(Vec<LatencyKey>);

fn keys(list: &str) -> Result<Keys> {
    let refusal =
        |cause| Error::usage(cause).remedy("choose from avg, max, switch, runtime and pid");
    let key = |name| match name {
        "avg" => Ok(LatencyKey::Average),
        "max" => Ok(LatencyKey::Max),
        "switch" => Ok(LatencyKey::Switches),
        "runtime" => Ok(LatencyKey::RunTime),
        "pid" => Ok(LatencyKey::Tid),
        _ => Err(refusal(format!("`{name}` is not a key"))),
    };
    let names = list.split([',', ' ']).filter(|name| !name.is_empty());
    let keys = names.map(key).collect::<Result<Vec<_>>>()?;
    if keys.is_empty() { Err(refusal("the list is empty".to_owned())) } else { Ok(Keys(keys)) }
}

pub(super) fn run(args: &Args) -> Result<()> {
    let recording = args.source.open()?;
    let trace = Trace::of(&recording)?;
    let cpus = chosen_cpus(&trace, &args.cpu)?;
    let bar = progress_bar("reading", recording.data_size());
    let (rows, warnings) = sched::latencies(&trace, &cpus, |size| bar.inc(size))?;
    bar.finish_and_clear();
    recording.release_pages();
    let mut rows = if args.pids { rows } else { sched::merge_by_name(rows) };
    sched::sort(&mut rows, &args.sort.0);
    let lost = warn(&recording, &warnings)?;
    if rows.is_empty() && !cpus.is_empty() {
        message::warning("no thread waited for the CPUs that -C lists");
    }
    if args.json {
        return print_json(&latency::json(&rows, lost));
    }
    to_stdout(|out| Ok(latency::write(out, &rows)?))
}
