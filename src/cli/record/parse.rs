//! The parsers that `prec top` shares.

pub(in crate::cli) use crate::record::syntax::{CallGraphMode, call_graph, frequency, period};
