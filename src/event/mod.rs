//! From the names that users type to attributes that the kernel accepts.

mod alias;
mod argument;
pub(crate) mod catalogue;
mod cgroup;
mod definition;
mod generic;
pub(crate) mod glob;
mod lookup;
mod modifiers;
pub(crate) mod off_cpu;
pub(crate) mod open;
mod pmu;
mod precision;
pub(crate) mod probe;
mod resolve;
mod sampling;
mod syntax;
mod terms;
#[cfg(test)]
mod tests;
pub(crate) mod tracefs;
mod tracepoint;
pub(crate) mod vendor;
pub(crate) mod wall;

pub(crate) use argument::nearest;
pub(crate) use cgroup::set_cgroups;
use definition::Purpose;
pub(crate) use definition::{Event, Group, Mention, Timer, Unit, check_probes};
pub(crate) use lookup::opens;
pub(crate) use modifiers::are_modifiers;
pub(crate) use open::attribute_text;
pub(crate) use precision::{PreciseSampling, precise_sampling};
pub use sampling::{CallGraph, Rate};
pub(crate) use tracepoint::{set_filter, tracing_data};

use crate::error::Result;

/// Parses one `-e` argument, for a recording.
pub(crate) fn parse(text: &str) -> Result<Vec<Group>> {
    resolve::groups(text, &lookup::Lookup::this(), Purpose::Sampling)
}

/// Parses one `-e` argument, for counting.
pub(crate) fn parse_counters(text: &str) -> Result<Vec<Group>> {
    resolve::groups(text, &lookup::Lookup::this(), Purpose::Counting)
}
