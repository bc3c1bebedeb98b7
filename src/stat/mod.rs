//! Counting events, without samples.

mod counters;
pub(crate) mod defaults;
mod ratios;
mod tally;
pub(crate) mod times;

pub(crate) use counters::{Breakdown, Counters};
pub(crate) use ratios::{Ratio, ratios};
pub(crate) use tally::{Column, Measurement, Row, Scope, Summary, Value};
