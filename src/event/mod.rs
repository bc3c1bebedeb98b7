//! From the names that users type to attributes that the kernel accepts.

pub(crate) mod open;
mod sampling;
mod syntax;

use std::ffi::CString;

use prec_kernel_abi::attr::Attr;

pub use sampling::{CallGraph, Rate};
pub(crate) use syntax::parse;

use crate::sys::CpuMap;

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
    /// The leader's samples hold the counts of the whole group.
    pub sample_read: bool,
    /// Overrides the recording's rate.
    pub rate: Option<Rate>,
    /// Overrides the recording's call graphs.
    pub call_graph: Option<CallGraph>,
    /// A tracepoint filter.
    pub filter: Option<CString>,
}

impl Event {
    pub fn runs_on(&self, cpu: Option<u32>) -> bool {
        self.cpus.as_ref().zip(cpu).is_none_or(|(cpus, cpu)| cpus.contains(cpu))
    }
}
