//! From copies of the stack to call chains.
//!
//! `tables` and `jit_tables` read call frame information into a `rule` for each address, `frame`
//! applies rules to registers, `guess` stands in where there are none, and the [`Unwinder`] repeats
//! that for a sample. `rewrite` makes a record of the result, and `recording` does all that while
//! the rings drain.

mod assistant;
mod ends;
mod events;
mod fast_path;
mod frame;
mod go;
mod goroutine;
mod guess;
mod instructions;
mod isa;
mod jit_tables;
mod recording;
pub(crate) mod rewrite;
mod rule;
mod rules;
mod tables;
mod unwinder;

pub(crate) use self::assistant::{Assistant, Registers, Sampled, Stepped};
pub(crate) use self::ends::{ShortStack, StackEnds};
pub(crate) use self::events::{has_monotonic_clock, may_lack_leaf_caller, needs_unwinding};
pub(crate) use self::isa::Isa;
pub(crate) use self::jit_tables::JitTables;
pub(crate) use self::recording::Unwinding;
pub(crate) use self::rules::{Catalog, Loading};
pub(crate) use self::tables::Tables;
pub(crate) use self::unwinder::Unwinder;
