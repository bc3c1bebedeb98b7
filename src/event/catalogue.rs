//! The events that this machine has.

use prec_kernel_abi::attr::event_type::HARDWARE;

use super::lookup::{Lookup, opens};
use super::tracefs::Tracefs;
use super::vendor::tables;
use super::{Purpose, generic, glob, resolve};
use crate::error::Result;
use crate::sys::CpuMap;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum EventKind {
    Hardware,
    Software,
    Timer,
    Cache,
    Pmu,
    Vendor,
    Tracepoint,
}

#[derive(Debug, Default)]
pub(crate) struct ListedEvent {
    /// What `-e` takes.
    pub name: String,
    pub aliases: Vec<String>,
    /// The terms that a PMU's or a vendor's event stands for.
    pub encoding: Option<String>,
    pub unit: Option<String>,
    pub description: Option<String>,
}

impl ListedEvent {
    fn new(name: String) -> Self {
        Self { name, ..Self::default() }
    }

    pub fn spellings(&self) -> impl Iterator<Item = &str> {
        [&self.name].into_iter().chain(&self.aliases).map(String::as_str)
    }

    /// A pattern must match a whole name. A plain word may be anywhere in a name or the description.
    pub fn matches(&self, pattern: &str) -> bool {
        if glob::is_pattern(pattern) {
            return self.spellings().any(|name| glob::matches(pattern, name));
        }
        let pattern = format!("*{pattern}*");
        self.spellings()
            .chain(self.description.as_deref())
            .any(|text| glob::matches(&pattern, text))
    }
}

/// The events of one kind. Hardware, software and cache events are tried first; the others are
/// what the kernel or libpfm4 says there is.
pub(crate) fn entries(kind: EventKind) -> Result<Vec<ListedEvent>> {
    let lookup = Lookup::this();
    let entry = ListedEvent::new;
    let works = |entry: &ListedEvent| {
        let groups = resolve::groups(&entry.name, &lookup, Purpose::Counting).unwrap_or_default();
        groups.iter().flat_map(|group| &group.events).any(opens)
    };
    let mut entries: Vec<_> = match kind {
        EventKind::Hardware | EventKind::Software => {
            let named = generic::NAMED
                .iter()
                .filter(|named| (named.1 == HARDWARE) == (kind == EventKind::Hardware));
            let with_aliases = |names: &[&str]| ListedEvent {
                aliases: names[1..].iter().map(|&alias| alias.to_owned()).collect(),
                ..entry(names[0].to_owned())
            };
            named.map(|named| with_aliases(named.0)).filter(works).collect()
        }
        EventKind::Timer => generic::TIMERS.iter().map(|timer| entry(timer.0.to_owned())).collect(),
        EventKind::Cache => generic::cache_names().map(entry).filter(works).collect(),
        EventKind::Pmu => {
            let aliases = lookup.pmus().iter().filter(|pmu| !pmu.is_trace()).flat_map(|pmu| {
                pmu.alias_names().filter_map(move |name| Some((pmu, pmu.alias(&name)?)))
            });
            aliases
                .map(|(pmu, alias)| ListedEvent {
                    encoding: Some(format!("{}/{}/", pmu.name, alias.definition)),
                    unit: alias.unit.map(|unit| unit.name),
                    ..entry(format!("{}/{}/", pmu.name, alias.name))
                })
                .collect()
        }
        EventKind::Vendor => vendor_entries(&lookup)?,
        EventKind::Tracepoint => {
            Tracefs::open()?.find("*", "*").iter().map(|point| entry(point.full_name())).collect()
        }
    };
    entries.sort_by(|a, b| a.name.cmp(&b.name));
    Ok(entries)
}

fn vendor_entries(lookup: &Lookup) -> Result<Vec<ListedEvent>> {
    if !lookup.pmus().iter().any(|pmu| pmu.is_core()) {
        return Ok(Vec::new());
    }
    let tables = tables::tables(lookup)?;
    let is_hybrid = !lookup.hybrid_pmus().is_empty();
    let entry = |(table, event): (&tables::VendorTable, tables::VendorEvent)| {
        let (pmu, attr) = (table.pmu?, event.attr);
        let words = [("config1", attr.config1), ("config2", attr.config2)].into_iter();
        let more: String =
            words.filter(|it| it.1 != 0).map(|(key, value)| format!(",{key}={value:#x}")).collect();
        let is_qualified = is_hybrid && pmu.is_core();
        Some(ListedEvent {
            encoding: Some(format!("{}/config={:#x}{more}/", pmu.name, attr.config)),
            description: Some(event.description),
            ..ListedEvent::new(if is_qualified {
                format!("{}/{}/", pmu.name, event.name)
            } else {
                event.name
            })
        })
    };
    let entries: Vec<_> = tables::events(&tables).into_iter().filter_map(entry).collect();
    if entries.is_empty() {
        tables::known_processors()?;
    }
    Ok(entries)
}

/// The cores that have one PMU.
#[derive(Debug)]
pub(crate) struct CoreType {
    pub pmu: String,
    /// All, if not given.
    pub cpus: Option<CpuMap>,
    /// The kernel's names for its events.
    pub events: Vec<String>,
}

/// Those with a CPU online. There are none without a PMU.
pub(crate) fn core_types() -> Vec<CoreType> {
    let lookup = Lookup::this();
    let cores = lookup.pmus().iter().filter(|pmu| pmu.is_core());
    let online = cores.filter(|pmu| pmu.cores.as_ref().is_none_or(|cpus| !cpus.is_empty()));
    online
        .map(|pmu| CoreType {
            pmu: pmu.name.clone(),
            cpus: pmu.cores.clone(),
            events: pmu.alias_names().collect(),
        })
        .collect()
}
