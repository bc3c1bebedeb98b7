//! `prec list`.

use std::io::Write;
use std::path::{Path, PathBuf};

use serde_json::json;

use crate::cli::message;
use crate::cli::output::to_stdout;
use crate::data::guard;
use crate::error::{Error, Result};
use crate::escape::{printable, printable_json};
use crate::event::catalogue::{self, EventKind, ListedEvent};
use crate::event::glob;
use crate::event::probe::ProbeKind;
use crate::symbols::probes::Probed;

struct KindName {
    kind: EventKind,
    /// The words that select it. The first is its name in JSON.
    words: &'static [&'static str],
    /// perf's label for it.
    label: &'static str,
}

#[rustfmt::skip]
const KINDS: &[KindName] = &[
    KindName { kind: EventKind::Hardware, words: &["hardware", "hw"], label: "Hardware event" },
    KindName { kind: EventKind::Software, words: &["software", "sw"], label: "Software event" },
    KindName { kind: EventKind::Timer, words: &["tool"], label: "Tool event" },
    KindName { kind: EventKind::Cache, words: &["cache", "hwcache"], label: "Hardware cache event" },
    KindName { kind: EventKind::Pmu, words: &["pmu"], label: "Kernel PMU event" },
    KindName { kind: EventKind::Vendor, words: &["vendor", "pfm"], label: "Vendor event" },
    KindName { kind: EventKind::Tracepoint, words: &["tracepoint"], label: "Tracepoint event" },
];

#[derive(Debug, clap::Args)]
#[group(id = "list")]
pub(super) struct Args {
    /// Print JSON
    #[arg(short, long)]
    json: bool,

    /// Print only the names, on one line
    #[arg(long, conflicts_with = "json")]
    raw_dump: bool,

    /// Write to this file, not to standard output
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,

    /// A kind (hw, sw, tool, cache, pmu, vendor, tracepoint), part of a name or a description, or a pattern such as 'sched:*'; or a binary, for its probes, and then parts of their names
    #[arg(value_name = "PATTERN")]
    patterns: Vec<String>,
}

/// An event, with the name and the label of its kind.
type Found = (ListedEvent, &'static str, &'static str);

fn events(patterns: &[String]) -> Result<Vec<Found>> {
    let selects =
        |words: &[&str], pattern: &str| words.iter().any(|word| word.eq_ignore_ascii_case(pattern));
    let (kinds, names): (Vec<_>, Vec<_>) =
        patterns.iter().partition(|pattern| KINDS.iter().any(|kind| selects(kind.words, pattern)));
    let mut found = Vec::new();
    for &KindName { kind, words, label } in KINDS {
        let asked_for = kinds.iter().any(|pattern| selects(words, pattern));
        let whole = asked_for || patterns.is_empty();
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
    Ok(found)
}

/// The probes of a binary whose names match any of `words`, or all if there are none.
fn probes(probed: &Probed, binary: &str, only: Option<&str>, words: &[String]) -> Vec<Found> {
    let kinds = [(ProbeKind::Usdt, "usdt", "USDT probe"), (ProbeKind::Entry, "uprobe", "Function")];
    let mut found = Vec::new();
    for (kind, word, label) in kinds.into_iter().filter(|it| only.is_none_or(|only| only == it.1)) {
        for (point, sites) in probed.names(kind) {
            let own = ListedEvent { name: point, ..ListedEvent::default() };
            if words.is_empty() || words.iter().any(|word| own.matches(word)) {
                let name = printable(&format!("{word}:{binary}:{}", own.name)).into_owned();
                let description = (sites > 1).then(|| format!("{sites} sites"));
                found.push((ListedEvent { name, description, ..own }, word, label));
            }
        }
    }
    found
}

/// The first word is a binary if it is a file's path, or else if it matches no event.
fn find(patterns: &[String]) -> Result<Vec<Found>> {
    let Some((first, words)) = patterns.split_first() else { return events(patterns) };
    let kind = first.split_once(':').filter(|it| ["uprobe", "usdt"].contains(&it.0));
    let (only, binary) = kind.map_or((None, &**first), |(kind, binary)| (Some(kind), binary));
    let of_binary = || Probed::open(binary, &[]).map(|it| probes(&it, binary, only, words));
    if binary.contains('/') && Path::new(binary).is_file() {
        return of_binary();
    }
    let found = events(patterns)?;
    if KINDS.iter().flat_map(|it| it.words).any(|it| it.eq_ignore_ascii_case(first)) {
        Ok(found)
    } else if found.iter().any(|it| it.0.matches(first)) {
        if Probed::open(binary, &[]).is_ok() {
            message::note(format_args!("for the probes of that program, list uprobe:{binary}"));
        }
        Ok(found)
    } else if only.is_some() && !glob::is_pattern(binary) || binary.starts_with("./") {
        of_binary()
    } else {
        Ok(of_binary().ok().filter(|it| !it.is_empty()).unwrap_or(found))
    }
}

pub(super) fn run(args: &Args) -> Result<()> {
    let found = find(&args.patterns)?;
    if found.is_empty() {
        message::note("no event that can be counted here matches; `prec doctor` shows the limits");
    }
    let text = if args.json {
        let describe = |(entry, kind, _): &(ListedEvent, &str, &str)| {
            json!({
                "name": entry.name, "aliases": entry.aliases, "kind": kind,
                "encoding": entry.encoding, "unit": entry.unit, "description": entry.description,
            })
        };
        let list = json!({"events": found.iter().map(describe).collect::<Vec<_>>()});
        format!("{}\n", printable_json(&format!("{list:#}")))
    } else if args.raw_dump {
        found.iter().map(|it| it.0.name.as_str()).collect::<Vec<_>>().join(" ") + "\n"
    } else {
        found.iter().map(|(entry, _, label)| lines(entry, label)).collect::<String>()
    };
    let Some(path) = &args.output else {
        return to_stdout(|out| Ok(out.write_all(text.as_bytes())?));
    };
    let (mut file, _claim) = guard::open_for_text(path, false)?;
    file.write_all(text.as_bytes()).map_err(|error| Error::file("write to", path, error))
}

fn lines(entry: &ListedEvent, label: &str) -> String {
    let names = entry.spellings().collect::<Vec<_>>().join(" OR ");
    let description = entry.description.as_ref().map(|text| format!("       [{text}]\n"));
    format!("  {names:<50} [{label}]\n{}", description.unwrap_or_default())
}
