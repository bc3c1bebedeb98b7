//! What an event is, once its name has been looked up.

use std::ffi::CString;
use std::fs::File;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use prec_kernel_abi::attr::{Attr, Flags};

use super::probe::Probe;
use super::sampling::{CallGraph, Rate};
use crate::error::{Error, Result};
use crate::sys::CpuMap;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Purpose {
    Sampling,
    Counting,
}

/// Events that the kernel schedules together. A lone event is a group of one.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Group {
    pub name: Option<String>,
    /// The leader comes first.
    pub events: Vec<Event>,
}

impl From<Event> for Group {
    fn from(event: Event) -> Self {
        Self { name: None, events: vec![event] }
    }
}

/// One event, as its syntax describes it.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Event {
    /// What reports call it.
    pub name: String,
    pub mention: Mention,
    /// What to count, and its modifiers. Recording and counting add the rest.
    pub attr: Attr,
    /// The only CPUs that its PMU works on.
    pub cpus: Option<CpuMap>,
    /// Take the highest precision that the PMU accepts.
    pub highest_precision: bool,
    /// The user named privilege levels, so they may not be narrowed to fit permissions.
    pub privilege_chosen: bool,
    /// The user named host or guest, so that may not be dropped to suit a PMU.
    pub side_chosen: bool,
    /// The leader's samples hold the counts of the whole group.
    pub sample_read: bool,
    /// Overrides the recording's rate.
    pub rate: Option<Rate>,
    /// Overrides the recording's call graphs.
    pub call_graph: Option<CallGraph>,
    /// In a system-wide place, it sees only this.
    pub cgroup: Option<Cgroup>,
    /// A tracepoint filter.
    pub filter: Option<CString>,
    /// The PMU that `cpus` comes from.
    pub pmu: Option<String>,
    /// Its PMU serves a whole package, and cannot follow a thread.
    pub uncore: bool,
    /// It is opened for each CPU, whatever the target is.
    pub whole_cpu: bool,
    /// How to show its count.
    pub unit: Option<Unit>,
    /// Counting may break up its group if that does not fit the PMU.
    pub weak: bool,
    /// Counting takes it from this timer, and `attr` means nothing.
    pub timer: Option<Timer>,
    /// A BPF program takes its hits, and `attr` is only what a recording stores.
    pub probe: Option<Probe>,
}

/// One name on the command line. It can stand for several events: one for each kind of core, for
/// each instance of an uncore PMU, or for each tracepoint that it matches.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Mention(u64);

impl Default for Mention {
    /// A new one, which sorts after all before it.
    fn default() -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        Self(NEXT.fetch_add(1, Ordering::Relaxed))
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Cgroup {
    /// As it was typed.
    pub name: String,
    pub(super) directory: Arc<File>,
}

impl PartialEq for Cgroup {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

/// A count times `scale` is a number of `name`.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Unit {
    pub name: String,
    pub scale: f64,
}

/// A time that is measured without a perf event.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Timer {
    Elapsed,
    User,
    System,
}

impl Event {
    /// A probe's program chooses the threads, so its events are for whole CPUs too.
    pub fn is_for_cpus(&self) -> bool {
        self.whole_cpu || self.probe.is_some()
    }

    pub fn runs_on(&self, cpu: Option<u32>) -> bool {
        self.cpus.as_ref().zip(cpu).is_none_or(|(cpus, cpu)| cpus.contains(cpu))
    }
}

/// Refuses what no probe can do. `excluded` are the privilege levels that are left out.
pub(crate) fn check_probes(groups: &[Group], excluded: Flags) -> Result<()> {
    for Group { events, .. } in groups {
        for (Event { name, .. }, probe) in
            events.iter().filter_map(|it| Some((it, it.probe.as_ref()?)))
        {
            let own =
                if probe.kind.is_in_kernel() { Flags::EXCLUDE_KERNEL } else { Flags::EXCLUDE_USER };
            if events.len() > 1 {
                return Err(Error::usage(format!("{name} cannot be in a group"))
                    .remedy("list it outside the braces, and leave out --group"));
            } else if excluded.contains(own) {
                return Err(Error::usage(format!("{name} is in the code that is left out"))
                    .remedy("leave out --all-user and --all-kernel"));
            }
        }
    }
    Ok(())
}
