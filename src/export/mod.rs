//! Profiles in other tools' formats.
//!
//! A profile with the [`retention`] that suits some formats holds all that they need. A [`Job`]
//! writes any number of them from it, at the same time.

mod chosen;
mod code;
mod firefox;
mod folded;
mod format;
mod gzip;
mod job;
mod json;
mod output;
mod parquet;
mod paths;
mod pprof;
mod svg;
mod tree;
mod write;

pub(crate) use self::chosen::{Chosen, check_event_names};
pub(crate) use self::format::Format;
pub(crate) use self::job::{Job, Options};
pub(crate) use self::output::{Output, Staged};
pub(crate) use self::write::retention;
