//! `prec diff`.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use crate::analysis::compare::{Comparison, ShareChange, Sides, comparable_frames, pair_events};
use crate::analysis::keys::{SortKey, retention_for};
use crate::analysis::rows::{Grouping, take_objects};
use crate::analysis::runs::compare_runs;
use crate::analysis::unmatched::why_unmatched;
use crate::cli::filter_args::FilterArgs;
use crate::cli::input::{ReadingArgs, read_profile};
use crate::cli::message;
use crate::cli::output::{print_json, to_stdout};
use crate::cli::sort_keys::comparable_key;
use crate::cli::symbol_args::SymbolArgs;
use crate::cli::values::percentage;
use crate::cli::zoom_args::ZoomArgs;
use crate::error::{Error, ErrorKind, Result};
use crate::profile::{Frame, Profile, Retention};
use crate::view::diff;

pub(super) const EXAMPLES: &str = "\
Examples:
  prec diff main.data branch.data                  what changed
  prec diff main.data branch.data --fail-above 2   exit with 1 if a function gained 2 points
  prec diff --absolute --old main.data mon.data --new branch.data tue.data   times, of two runs each";

/// What `-c` takes in `perf diff`.
const PERF_METHODS: [&str; 5] = ["delta", "delta-abs", "ratio", "wdiff", "cycles"];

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
    #[arg(hide = true)]
    more: Vec<PathBuf>,
    /// Several recordings of the old program, which show its noise from run to run
    #[arg(long = "old", value_name = "PATH", num_args = 1.., requires = "new_runs")]
    #[arg(conflicts_with_all = ["old", "new"])]
    old_runs: Vec<PathBuf>,
    /// Several recordings of the new one
    #[arg(long = "new", value_name = "PATH", num_args = 1.., requires = "old_runs")]
    #[arg(conflicts_with_all = ["old", "new"])]
    new_runs: Vec<PathBuf>,
    /// Compare time or counts, for each row and in total, in place of shares
    #[arg(long)]
    absolute: bool,
    /// What makes a row: these keys, or a tracepoint's FIELD or EVENT.FIELD
    #[arg(short, long, value_name = "KEY,…", value_delimiter = ',', default_value = "sym")]
    #[arg(value_parser = comparable_key())]
    sort: Vec<SortKey>,
    /// Compare shares that include everything that a function calls
    #[arg(long)]
    children: bool,
    /// Exit with 1 if a share grew by more than this many percentage points, and by more than
    /// its error; with --absolute, if a row or the total grew by this percentage of the old total
    #[arg(long, value_name = "PERCENT", value_parser = percentage)]
    fail_above: Option<f64>,
    /// Also show the rows that changed by no more than their error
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
    zoom: ZoomArgs,
    #[command(flatten)]
    symbols: SymbolArgs,
}

pub(super) fn run(args: &Args) -> Result<ExitCode> {
    if !args.more.is_empty() {
        return Err(Error::usage("a comparison has two sides")
            .remedy("compare one pair at a time, or list each side's runs after --old and --new"));
    }
    let (old, paths) = match args.old_runs.len() {
        0 => (1, vec![&args.old, &args.new]),
        old => (old, args.old_runs.iter().chain(&args.new_runs).collect()),
    };
    let profiles = paths.into_iter().map(|path| args.read(path)).collect::<Result<Vec<_>>>()?;
    let frames = comparable_frames(&profiles);
    let mut comparisons = if args.absolute || !args.old_runs.is_empty() {
        let runs: Vec<_> = profiles.iter().zip(frames.iter().map(|it| args.grouping(it))).collect();
        compare_runs(&runs, old, args.absolute, message::warning)?
    } else {
        let groupings = Sides { old: args.grouping(&frames[0]), new: args.grouping(&frames[1]) };
        let pairs = pair_events(Sides { old: &profiles[0], new: &profiles[1] }, message::warning)?;
        pairs.into_iter().map(|it| Comparison::new(it, &groupings)).collect()
    };
    for comparison in &mut comparisons {
        comparison.changes.retain(|change| args.all || change.is_significant());
    }
    let changes = comparisons.iter().flat_map(|it| it.changes.iter().chain(&it.total));
    let failures: Vec<_> = changes.filter(|change| args.fails(change)).collect();
    if args.json {
        print_json(&diff::json(&args.sort, &comparisons, !failures.is_empty()))?;
    } else {
        to_stdout(|out| Ok(diff::write(out, &args.sort, &comparisons)?))?;
    }
    failures.iter().map(|it| diff::failure(it, args.absolute)).for_each(message::error);
    Ok(if failures.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

impl Args {
    fn read(&self, path: &Path) -> Result<Profile> {
        let recording = self.reading.open_one_of_several(path, &format!("{}: ", path.display()))?;
        comparable_key().check(&self.sort, &recording)?;
        let (filter, machine) =
            (self.filter.filter(&recording)?, self.symbols.machine(&recording)?);
        let mut retention = self.zoom.zoom().retention(Retention {
            filter: filter.clone(),
            callers: self.children,
            ..retention_for(&self.sort)
        });
        let objects = take_objects(&mut retention.filter, self.children);
        let profile = read_profile(&recording, &machine, &retention)?;
        let refusal = |lack: &str| {
            Error::new(ErrorKind::InvalidData, format!("{} has no {lack}", path.display()))
        };
        if profile.events().iter().all(|event| event.samples() == 0)
            || !objects.is_empty() && self.grouping(profile.frames()).is_empty()
        {
            let Some(why) = why_unmatched(&filter, &recording, &machine)? else {
                return Err(refusal("samples to compare").remedy("record for longer"));
            };
            let is_method =
                |name: &String| PERF_METHODS.iter().any(|it| name.split(':').next() == Some(it));
            let remedy = if filter.thread_names.iter().any(is_method) {
                "leave it out: -c is --comms here, not perf's --compute, and shares are compared"
            } else {
                why.remedy_text().unwrap_or("filter less")
            };
            return Err(refusal(&format!("samples to compare: {}", why.cause())).remedy(remedy));
        }
        if self.children && !profile.events().iter().any(|event| event.has_call_chains) {
            return Err(refusal("call chains").remedy("record with -g, or leave out --children"));
        }
        if self.absolute && profile.lost_samples() > 0 {
            let (path, lost) = (path.display(), profile.lost_samples());
            message::warning(format_args!(
                "{path} lost {lost} samples, so its amounts are too low"
            ));
        }
        let profile = self.zoom.zoom().apply(profile);
        if profile.events().iter().all(|event| event.samples() == 0) {
            return Err(refusal("stack that --focus and --ignore keep")
                .remedy("`prec report -s sym` lists its functions"));
        }
        Ok(profile)
    }

    fn grouping<'a>(&'a self, frames: &'a [Frame]) -> Grouping<'a> {
        let objects = if self.children { self.filter.objects() } else { &[] };
        Grouping::new(frames, &self.sort, self.children, objects)
    }

    fn fails(&self, change: &ShareChange) -> bool {
        change.is_significant() && self.fail_above.is_some_and(|limit| change.growth() > limit)
    }
}
