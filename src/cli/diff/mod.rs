//! `prec diff`.

mod change;
mod print;

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;

use self::change::{Change, compare};
use crate::cli::analyse::keys::{SortKey, plan_for};
use crate::cli::analyse::read_profile;
use crate::cli::analyse::rows::Grouping;
use crate::cli::filter_args::FilterArgs;
use crate::cli::input::ReadingArgs;
use crate::cli::message;
use crate::cli::output::{print_json, to_stdout};
use crate::cli::symbol_args::SymbolArgs;
use crate::cli::values::percentage;
use crate::error::{Error, ErrorKind, Result};
use crate::escape::printable;
use crate::profile::{Event, Frame, Plan, Profile, UNKNOWN, plain_name};

pub(super) const EXAMPLES: &str = "\
Examples:
  prec diff main.data branch.data                  what changed
  prec diff main.data branch.data --fail-above 2   exit with 1 if a function gained 2 points";

#[derive(Debug, clap::Args)]
#[group(id = "diff")]
#[command(args_override_self = true)]
pub(in crate::cli) struct Args {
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

/// One event in both recordings.
struct Comparison<'a> {
    events: [&'a Event; 2],
    changes: Vec<Change<'a>>,
}

pub(super) fn run(args: &Args) -> Result<ExitCode> {
    let profiles = [args.read(&args.old)?, args.read(&args.new)?];
    let frames = profiles.each_ref().map(comparable_frames);
    let groupings =
        frames.each_ref().map(|frames| Grouping::new(frames, &args.sort, args.children));
    let comparisons = pair_events(&profiles)?.into_iter().map(|events| {
        let mut changes = compare(events, [0, 1].map(|side| groupings[side].rows(events[side])));
        changes.retain(|change| args.all || change.is_significant());
        Comparison { events, changes }
    });
    let comparisons: Vec<_> = comparisons.collect();
    let failures: Vec<_> =
        comparisons.iter().flat_map(|it| &it.changes).filter(|change| args.fails(change)).collect();
    if args.json {
        print_json(&print::json(args, &comparisons, !failures.is_empty()))?;
    } else {
        to_stdout(|out| Ok(print::text(out, args, &comparisons)?))?;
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
        let plan = Plan { filter, callers: self.children, ..plan_for(&self.sort) };
        let profile = read_profile(&recording, &self.symbols.machine(&recording)?, &plan)?;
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

/// Offsets differ between builds, so all code without a symbol gets one name.
fn comparable_frames(profile: &Profile) -> Vec<Frame> {
    let unknown = Arc::<str>::from(UNKNOWN);
    let named = |frame: &Frame| Frame {
        function: frame.function.clone().or_else(|| Some(unknown.clone())),
        ..frame.clone()
    };
    profile.frames.0.iter().map(named).collect()
}

/// Events go together by name, or else by their name without modifiers such as `:ppp`.
fn pair_events(profiles: &[Profile; 2]) -> Result<Vec<[&Event; 2]>> {
    let [mut old, mut new] = profiles.each_ref().map(|profile| {
        profile.events().iter().filter(|event| event.samples() > 0).collect::<Vec<_>>()
    });
    let mut pairs = Vec::new();
    let forms: [fn(&str) -> &str; 2] = [|name| name, plain_name];
    for form in forms {
        new.retain(|&event| {
            let partner = old.iter().position(|old| form(old.name()) == form(event.name()));
            pairs.extend(partner.map(|index| [old.remove(index), event]));
            partner.is_none()
        });
    }
    let [old, new] = [old, new].map(|events| {
        events.iter().map(|event| printable(event.name())).collect::<Vec<_>>().join(", ")
    });
    if pairs.is_empty() {
        let cause =
            format!("the recordings have no event in common: the old has {old}, the new has {new}");
        return Err(
            Error::new(ErrorKind::InvalidData, cause).remedy("record both with the same -e")
        );
    }
    for (side, names) in [("old", old), ("new", new)].iter().filter(|(_, names)| !names.is_empty())
    {
        message::warning(format_args!("only the {side} recording has samples of {names}"));
    }
    Ok(pairs)
}
