//! `prec list`.

use std::io::Write;

use serde_json::json;

use crate::cli::message;
use crate::cli::output::{print_json, to_stdout};
use crate::error::Result;
use crate::event::catalogue::{self, EventKind, ListedEvent};

/// Each kind with the words that select it, its own name first, and perf's label for it.
const KINDS: &[(EventKind, &[&str], &str)] = &[
    (EventKind::Hardware, &["hardware", "hw"], "Hardware event"),
    (EventKind::Software, &["software", "sw"], "Software event"),
    (EventKind::Timer, &["tool"], "Tool event"),
    (EventKind::Cache, &["cache", "hwcache"], "Hardware cache event"),
    (EventKind::Pmu, &["pmu"], "Kernel PMU event"),
    (EventKind::Vendor, &["vendor", "pfm"], "Vendor event"),
    (EventKind::Tracepoint, &["tracepoint"], "Tracepoint event"),
];

#[derive(Debug, clap::Args)]
#[group(id = "list")]
pub(super) struct Args {
    /// Print JSON
    #[arg(short, long)]
    json: bool,

    /// A kind (hw, sw, tool, cache, pmu, vendor, tracepoint), part of a name or a description, or a pattern such as 'sched:*'
    #[arg(value_name = "PATTERN")]
    patterns: Vec<String>,
}

pub(super) fn run(args: &Args) -> Result<()> {
    let selects =
        |words: &[&str], pattern: &str| words.iter().any(|word| word.eq_ignore_ascii_case(pattern));
    let (kinds, names): (Vec<_>, Vec<_>) =
        args.patterns.iter().partition(|pattern| KINDS.iter().any(|kind| selects(kind.1, pattern)));
    let mut found = Vec::new();
    for &(kind, words, label) in KINDS {
        let asked_for = kinds.iter().any(|pattern| selects(words, pattern));
        let whole = asked_for || args.patterns.is_empty();
        if !whole && names.is_empty() {
            continue;
        }
        match catalogue::entries(kind) {
            Ok(mut entries) => {
                entries.retain(|entry| whole || names.iter().any(|pattern| entry.matches(pattern)));
                found.extend(entries.into_iter().map(|entry| (entry, words[0], label)));
            }
            Err(error) if asked_for => return Err(error),
            Err(error) => {
                message::note(format_args!("{} events are not listed: {error}", words[0]))
            }
        }
    }
    if found.is_empty() {
        message::note("no event that can be counted here matches; `prec doctor` shows the limits");
    }
    if args.json {
        let describe = |(entry, kind, _): &(ListedEvent, &str, &str)| json!({"name": entry.name, "aliases": entry.aliases, "kind": kind, "encoding": entry.encoding, "unit": entry.unit, "description": entry.description});
        return print_json(&json!({"events": found.iter().map(describe).collect::<Vec<_>>()}));
    }
    to_stdout(|out| {
        for (entry, _, label) in &found {
            writeln!(
                out,
                "  {:<50} [{label}]",
                entry.spellings().collect::<Vec<_>>().join(" OR ")
            )?;
            entry.description.iter().try_for_each(|text| writeln!(out, "       [{text}]"))?;
        }
        Ok(())
    })
}
