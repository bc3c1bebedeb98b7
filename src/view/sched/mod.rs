//! The tables of `perf sched`, in its layout.

mod cells;
mod history;
pub(crate) mod latency;
mod summary;

pub(crate) use self::history::{Layout, Lines};
pub(crate) use self::summary::write as write_summary;
