//! Text and screens, drawn from what the other modules work out.

pub(crate) mod annotate;
pub(crate) mod bolt;
pub(crate) mod browser;
pub(crate) mod columns;
pub(crate) mod diff;
pub(crate) mod evlist;
pub(crate) mod info;
pub(crate) mod report;
pub(crate) mod sched;
pub(crate) mod script;
pub(crate) mod service;
pub(crate) mod stat;
pub(crate) mod stopped;
mod table;
pub(crate) mod threads;
pub(crate) mod top;
