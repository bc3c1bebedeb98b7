//! Profiles in other tools' formats.
//!
//! A profile with the [`retention`] that suits some formats holds all that they need. A [`Job`]
//! writes any number of them from it, at the same time.

mod code;
mod fields;
mod firefox;
mod folded;
mod format;
mod gzip;
mod job;
mod json;
mod library;
mod output;
mod outputs;
mod parquet;
mod paths;
mod pprof;
mod selection;
mod svg;
mod tree;
mod write;

pub(crate) use self::format::{Format, FormatName};
pub(crate) use self::job::{Job, Options};
pub(crate) use self::outputs::Outputs;
pub(crate) use self::selection::{Selection, check_event_names};
pub(crate) use self::write::retention;
