//! From the names that users type to attributes that the kernel accepts.

mod argument;
pub(crate) mod catalogue;
mod cgroup;
mod generic;
pub(crate) mod glob;
mod lookup;
mod modifiers;
pub(crate) mod off_cpu;
pub(crate) mod open;
mod pmu;
mod resolve;
mod sampling;
mod syntax;
mod terms;
#[cfg(test)]
mod tests;
pub(crate) mod tracefs;
mod tracepoint;
pub(crate) mod vendor;

use std::ffi::CString;

use prec_kernel_abi::attr::Attr;

pub(crate) use cgroup::{Cgroup, set_cgroups};
pub(crate) use lookup::opens;
pub(crate) use modifiers::are_modifiers;
pub use sampling::{CallGraph, Rate};
pub(crate) use tracepoint::{set_filter, tracing_data};

use crate::error::Result;
use crate::sys::CpuMap;

/// Parses one `-e` argument, for a recording.
pub(crate) fn parse(text: &str) -> Result<Vec<Group>> {
    resolve::groups(text, &lookup::Lookup::this(), Purpose::Sampling)
}

/// Parses one `-e` argument, for counting.
pub(crate) fn parse_counters(text: &str) -> Result<Vec<Group>> {
    resolve::groups(text, &lookup::Lookup::this(), Purpose::Counting)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Purpose {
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
    /// How to show its count.
    pub unit: Option<Unit>,
    /// Counting may break up its group if that does not fit the PMU.
    pub weak: bool,
    /// Counting takes it from this timer, and `attr` means nothing.
    pub timer: Option<Timer>,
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
    pub fn runs_on(&self, cpu: Option<u32>) -> bool {
        self.cpus.as_ref().zip(cpu).is_none_or(|(cpus, cpu)| cpus.contains(cpu))
    }
}
