//! Counting events, without samples.

mod counters;
mod counting;
pub(crate) mod defaults;
mod ratios;
mod tally;
mod times;
pub(crate) mod topdown;

pub(crate) use counters::{Breakdown, Counters};
pub(crate) use counting::{Counting, CountingOptions, Frontend};
pub(crate) use ratios::{Ratio, ratios};
pub(crate) use tally::{Column, CountRow, CountValue, RunTotals, Scope};
