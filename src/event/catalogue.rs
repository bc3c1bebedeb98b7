//! The events that this machine has.

use prec_kernel_abi::attr::event_type::HARDWARE;

use super::lookup::{Lookup, opens};
use super::tracefs::Tracefs;
use super::{Purpose, generic, resolve};
use crate::error::Result;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Hardware,
    Software,
    Timer,
    Cache,
    Pmu,
    Tracepoint,
}

#[derive(Debug)]
pub(crate) struct Entry {
    /// What `-e` takes.
    pub name: String,
    pub aliases: Vec<String>,
    /// The terms that a PMU's event stands for.
    pub encoding: Option<String>,
    pub unit: Option<String>,
}

/// The events of one kind. Hardware, software and cache events are tried first; the others are
/// what the kernel says it has.
pub(crate) fn entries(kind: Kind) -> Result<Vec<Entry>> {
    let lookup = Lookup::this();
    let entry = |name: String| Entry { name, aliases: Vec::new(), encoding: None, unit: None };
    let works = |entry: &Entry| {
        let groups = resolve::groups(&entry.name, &lookup, Purpose::Counting).unwrap_or_default();
        groups.iter().flat_map(|group| &group.events).any(opens)
    };
    let mut entries: Vec<_> = match kind {
        Kind::Hardware | Kind::Software => {
            let named = generic::NAMED
                .iter()
                .filter(|named| (named.1 == HARDWARE) == (kind == Kind::Hardware));
            let with_aliases = |names: &[&str]| Entry {
                aliases: names[1..].iter().map(|&alias| alias.to_owned()).collect(),
                ..entry(names[0].to_owned())
            };
            named.map(|named| with_aliases(named.0)).filter(works).collect()
        }
        Kind::Timer => generic::TIMERS.iter().map(|timer| entry(timer.0.to_owned())).collect(),
        Kind::Cache => generic::cache_names().map(entry).filter(works).collect(),
        Kind::Pmu => {
            let aliases = lookup.pmus().iter().flat_map(|pmu| {
                pmu.alias_names().filter_map(move |name| Some((pmu, pmu.alias(&name)?)))
            });
            aliases
                .map(|(pmu, alias)| Entry {
                    encoding: Some(format!("{}/{}/", pmu.name, alias.definition)),
                    unit: alias.unit.map(|unit| unit.name),
                    ..entry(format!("{}/{}/", pmu.name, alias.name))
                })
                .collect()
        }
        Kind::Tracepoint => {
            Tracefs::open()?.find("*", "*").iter().map(|point| entry(point.full_name())).collect()
        }
    };
    entries.sort_by(|a, b| a.name.cmp(&b.name));
    Ok(entries)
}
