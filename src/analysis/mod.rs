//! Rows, call trees and comparisons of profiles, as data.
//!
//! A [`rows::Grouping`] says which row each frame belongs to, and walks the stacks of each row.
//! Everything else is built on it: [`call_tree`] merges a row's stacks, [`report`] puts rows and
//! trees together, and [`compare`] joins the rows of two profiles.

pub(crate) mod annotation;
pub(crate) mod browse;
pub(crate) mod build_ids;
pub(crate) mod call_tree;
pub(crate) mod compare;
pub(crate) mod keys;
pub(crate) mod latency;
pub(crate) mod neighbours;
pub(crate) mod report;
pub(crate) mod rows;
pub(crate) mod runs;
pub(crate) mod sched;
pub(crate) mod tasks;
pub(crate) mod time_ranges;
pub(crate) mod unmatched;
pub(crate) mod zoom;
