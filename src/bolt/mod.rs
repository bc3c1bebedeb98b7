//! Profiles for BOLT and AutoFDO, and binaries optimised with them.
//!
//! 1. A [`Tally`] takes samples, and gives the [`Counts`] of each mapped file. Counts go by file
//!    offsets, so this needs no ELF file. They merge, and their fields are plain data.
//! 2. An [`Inspection`] says from a file's section headers what BOLT can do with it, and its
//!    [`Readiness`] ranks it.
//! 3. A [`Subject`] is an ELF file with its symbols. It renders counts in a [`Format`].
//!    [`Names`] gives each binary a file name of its own, and [`write_whole`] writes the file.
//!    A [`Batch`] does so for many binaries.
//! 4. An [`Optimizer`] runs llvm-bolt on a subject. [`find_tool`] finds that program.
//!
//! For recordings, [`Recorded`] joins the threads' tallies, and matches their files with binaries.

mod batch;
mod best_counts;
mod counts;
mod format;
mod functions;
mod inspection;
mod optimize;
mod output;
mod recorded;
mod subject;
mod tally;
mod tool;
mod translation;

pub(crate) use self::batch::{Batch, Outcome, ProfileRequest};
pub(crate) use self::best_counts::best_counts;
pub(crate) use self::counts::{Branch, Counts, OUTSIDE, Taken};
pub(crate) use self::format::Format;
pub(crate) use self::inspection::{Inspection, Readiness};
pub(crate) use self::optimize::{Evidence, Optimized, Optimizer};
pub(crate) use self::output::{Names, write_whole};
pub(crate) use self::recorded::{Recorded, SampledBinary};
pub(crate) use self::subject::Subject;
pub(crate) use self::tally::{Sampler, Tally};
pub(crate) use self::tool::{aggregate, find_tool};
