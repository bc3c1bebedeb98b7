//! `prec list`.

use std::io::Write;
use std::path::PathBuf;

use serde_json::json;

use crate::cli::message;
use crate::cli::output::to_stdout;
use crate::data::guard;
use crate::error::{Error, Result};
use crate::escape::printable_json;
use crate::event::catalogue::{self, EventKind, ListedEvent};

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

    /// A kind (hw, sw, tool, cache, pmu, vendor, tracepoint), part of a name or a description, or a pattern such as 'sched:*'
    #[arg(value_name = "PATTERN")]
    patterns: Vec<String>,
}

pub(super) fn run(args: &Args) -> Result<()> {
    let selects =
        |words: &[&str], pattern: &str| words.iter().any(|word| word.eq_ignore_ascii_case(pattern));
    let (kinds, names): (Vec<_>, Vec<_>) = args
        .patterns
        .iter()
        .partition(|pattern| KINDS.iter().any(|kind| selects(kind.words, pattern)));
    let mut found = Vec::new();
    for &KindName { kind, words, label } in KINDS {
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
