//! The flags that say what the rows of a report are.

use std::num::NonZeroUsize;

use clap::builder::NonEmptyStringValueParser;
use prec_kernel_abi::attr::SampleType;
use regex_lite::Regex;

use crate::analysis::keys::SortKey;
use crate::analysis::zoom::{Zoom, cut_stacks, only_events};
use crate::cli::sort_keys::any_key;
use crate::cli::zoom_args::pattern;
use crate::data::read::Recording;
use crate::error::{Error, Result};
use crate::export::check_event_names;
use crate::profile::Profile;

const USUAL_KEYS: &[SortKey] = &[SortKey::Comm, SortKey::Dso, SortKey::Sym];
const BRANCH_KEYS: &[SortKey] =
    &[SortKey::Comm, SortKey::DsoFrom, SortKey::SymFrom, SortKey::SymTo, SortKey::Cycles];
/// Among perf's keys, it asks for the order of `--latency`.
const LATENCY: SortKey = SortKey::Field("latency");
/// perf's default.
const USUAL_PARENT: &str = "^sys_|^do_page_fault";

#[derive(Debug, clap::Args)]
pub(super) struct RowArgs {
    /// What makes a row: these keys, or a tracepoint's FIELD or EVENT.FIELD [default: comm,dso,sym]
    #[arg(short, long, value_name = "KEY,…", value_delimiter = ',', value_parser = any_key())]
    sort: Vec<SortKey>,
    /// Only this event; repeat it for more
    #[arg(short, long, value_name = "NAME", value_parser = NonEmptyStringValueParser::new())]
    event: Vec<String>,
    /// Only the rows of these functions
    #[arg(
        id = "functions",
        short = 'S',
        long = "symbols",
        value_name = "NAME,…",
        value_delimiter = ','
    )]
    #[arg(value_parser = NonEmptyStringValueParser::new())]
    pub symbols: Vec<String>,
    /// Add the key `parent`: the innermost function of each stack that this matches
    #[arg(short, long, value_name = "REGEX", value_parser = pattern)]
    parent: Option<Regex>,
    /// Leave out the stacks that have no parent
    #[arg(short = 'x', long)]
    exclude_other: bool,
    /// Keep only the innermost N addresses of each stack
    #[arg(long, value_name = "N")]
    max_stack: Option<NonZeroUsize>,
    /// Count the branches in each sample's branch stack, in place of samples
    #[arg(short, long, overrides_with = "no_branch_stack")]
    branch_stack: bool,
    /// Count samples [default]
    #[arg(long)]
    no_branch_stack: bool,
}

impl RowArgs {
    /// `shown` are the keys that -F lists. With `is_whole`, they replace the usual ones.
    pub fn keys(&self, shown: Vec<SortKey>, is_whole: bool) -> Result<Vec<SortKey>> {
        let mut keys: Vec<_> = self.sort.iter().copied().filter(|&key| key != LATENCY).collect();
        if keys.is_empty() && !is_whole {
            keys.extend(if self.counts_branches(&shown) { BRANCH_KEYS } else { USUAL_KEYS });
        }
        for key in shown.into_iter().chain(self.parent.as_ref().map(|_| SortKey::Parent)) {
            if !keys.contains(&key) {
                keys.push(key);
            }
        }
        if self.counts_branches(&keys) {
            let stray = keys.iter().find(|it| !it.is_about_branches() && !it.is_about_thread());
            let stray = stray.map(|key| format!("the key `{}`", key.name()));
            let flags = [
                (self.max_stack.is_some(), "--max-stack"),
                (self.exclude_other, "-x"),
                (self.no_branch_stack, "--no-branch-stack"),
            ];
            if let Some(stray) = stray.or(flags.iter().find(|it| it.0).map(|it| it.1.into())) {
                return Err(Error::usage(format!("{stray} does not apply to branches"))
                    .remedy("leave it out, or leave out -b and keys such as symbol_from"));
            }
        }
        Ok(keys)
    }

    pub fn sorts_by_latency(&self) -> bool {
        self.sort.contains(&LATENCY)
    }

    pub fn counts_branches(&self, keys: &[SortKey]) -> bool {
        self.branch_stack || keys.iter().any(|key| key.is_about_branches())
    }

    /// The pattern of parents, if anything needs one.
    pub fn parents(&self, keys: &[SortKey]) -> Result<Vec<Regex>> {
        let is_needed = self.exclude_other || keys.contains(&SortKey::Parent);
        let parent = || self.parent.clone().map_or_else(|| pattern(USUAL_PARENT), Ok);
        is_needed.then(parent).into_iter().collect()
    }

    /// Refuses what the recording does not have.
    pub fn check(&self, recording: &Recording, keys: &[SortKey]) -> Result<()> {
        let mut fields = recording.events().iter().map(|event| event.attr.sample_type);
        if self.counts_branches(keys) && !fields.any(|it| it.contains(SampleType::BRANCH_STACK)) {
            return Err(Error::usage("the recording has no branch stacks").remedy("record with -b"));
        }
        any_key().check(keys, recording)?;
        check_event_names(recording, &self.event)
    }

    pub fn narrow(&self, profile: Profile, parents: &[Regex]) -> Profile {
        let mut profile = only_events(profile, &self.event);
        if let Some(addresses) = self.max_stack {
            profile = cut_stacks(profile, addresses.get());
        }
        let focus = if self.exclude_other { parents.to_vec() } else { Vec::new() };
        Zoom { focus, ignore: Vec::new() }.apply(profile)
    }
}
