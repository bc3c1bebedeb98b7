//! What the scheduler did, in the terms of `perf sched`.
//!
//! [`Trace`] gives a recording's changes in time order, `replay` follows each thread through them,
//! and [`latencies`] and [`History`] add up what it finds.

mod details;
mod history;
mod latency;
mod order;
mod replay;
mod summary;
mod threads;
mod trace;

pub(crate) use self::details::{Details, Wanted};
pub(crate) use self::history::{Choice, History, Line, Moment};
pub(crate) use self::latency::{Latency, LatencyKey, latencies, merge_by_name, sort};
pub(crate) use self::replay::Stay;
pub(crate) use self::summary::{Summary, Totals};
pub(crate) use self::threads::Thread;
pub(crate) use self::trace::Trace;
