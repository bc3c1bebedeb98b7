//! Counting events, without samples.

mod counters;
mod counting;
pub(crate) mod defaults;
mod options;
mod ratios;
mod tally;
mod times;
pub(crate) mod topdown;
mod topology;

pub(crate) use counters::{Breakdown, Counters};
pub(crate) use counting::{Counting, CountingFrontend};
pub(crate) use options::CountingOptions;
pub(crate) use ratios::{Ratio, ratios};
pub(crate) use tally::{Column, CountRow, CountValue, RunTotals, Scope};
pub(crate) use topology::TopologyLevel;
