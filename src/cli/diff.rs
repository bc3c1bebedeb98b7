//! `prec diff`.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use crate::analysis::compare::{Change, Comparison, Sides, comparable_frames, pair_events};
use crate::analysis::keys::{SortKey, retention_for};
use crate::analysis::rows::Grouping;
use crate::cli::filter_args::FilterArgs;
use crate::cli::input::{ReadingArgs, read_profile};
use crate::cli::message;
use crate::cli::output::{print_json, to_stdout};
use crate::cli::symbol_args::SymbolArgs;
use crate::cli::values::percentage;
use crate::error::{Error, ErrorKind, Result};
use crate::escape::printable;
use crate::profile::{Profile, Retention};
use crate::view::diff;

pub(super) const EXAMPLES: &str = "\
Examples:
  prec diff main.data branch.data                  what changed
  prec diff main.data branch.data --fail-above 2   exit with 1 if a function gained 2 points";

#[derive(Debug, clap::Args)]
#[group(id = "diff")]
#[command(args_override_self = true)]
pub(super) struct Args {
    /// The recording to compare with
    #[arg(default_value = "perf.data.old")]
    old: PathBuf,
    /// The recording to judge
    #[arg(default_value = "perf.data")]
    new: PathBuf,
    /// What makes a row
    #[arg(short, long, value_name = "KEY,…", value_delimiter = ',', default_value = "sym")]
    sort: Vec<SortKey>,
    /// Compare shares that include everything that a function calls
    #[arg(long)]
    children: bool,
    /// Exit with 1 if a share grew by more than this many percentage points, and by more than
    /// sampling error
    #[arg(long, value_name = "PERCENT", value_parser = percentage)]
    fail_above: Option<f64>,
    /// Also show the rows that changed by no more than sampling error
    #[arg(long)]
    all: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    reading: ReadingArgs,
    #[command(flatten)]
    filter: FilterArgs,
    #[command(flatten)]
    symbols: SymbolArgs,
}

pub(super) fn run(args: &Args) -> Result<ExitCode> {
    let profiles = Sides { old: args.read(&args.old)?, new: args.read(&args.new)? };
    let frames = profiles.map(comparable_frames);
    let groupings = frames.map(|frames| Grouping::new(frames, &args.sort, args.children));
    let pairs = pair_events(&profiles, message::warning)?.into_iter();
    let mut comparisons: Vec<_> = pairs.map(|it| Comparison::new(it, &groupings)).collect();
    for comparison in &mut comparisons {
        comparison.changes.retain(|change| args.all || change.is_significant());
    }
    let failures: Vec<_> =
        comparisons.iter().flat_map(|it| &it.changes).filter(|change| args.fails(change)).collect();
    if args.json {
        print_json(&diff::json(&args.sort, &comparisons, !failures.is_empty()))?;
    } else {
        to_stdout(|out| Ok(diff::write(out, &args.sort, &comparisons)?))?;
    }
    for change in &failures {
        let name = change.cells.iter().map(ToString::to_string).collect::<Vec<_>>().join(" ");
        let (name, growth) = (printable(&name), change.growth());
        message::error(format_args!(
            "{name} grew by {growth:.2} points, more than --fail-above allows"
        ));
    }
    Ok(if failures.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

impl Args {
    fn read(&self, path: &Path) -> Result<Profile> {
        let recording = self.reading.open_one_of_several(path, &format!("{}: ", path.display()))?;
        let filter = self.filter.filter(&recording)?;
        let retention = Retention { filter, callers: self.children, ..retention_for(&self.sort) };
        let profile = read_profile(&recording, &self.symbols.machine(&recording)?, &retention)?;
        let refusal = |lack: &str| {
            Error::new(ErrorKind::InvalidData, format!("{} has no {lack}", path.display()))
        };
        if profile.events().iter().all(|event| event.samples() == 0) {
            return Err(refusal("samples to compare").remedy("record for longer, or filter less"));
        }
        if self.children && !profile.events().iter().any(|event| event.has_call_chains) {
            return Err(refusal("call chains").remedy("record with -g, or leave out --children"));
        }
        Ok(profile)
    }

    fn fails(&self, change: &Change) -> bool {
        change.is_significant() && self.fail_above.is_some_and(|limit| change.growth() > limit)
    }
}
