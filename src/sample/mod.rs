//! From a raw record to an attributed sample: whose it is, what it weighs, and its frames.
//!
//! Every reader is a [`Visitor`]. A [`Pass`] gives it the samples of a recording, in parallel or
//! in time order, and a [`LiveSource`] those of running events.

mod address;
mod attributed;
mod attributor;
pub(crate) mod call_site;
mod counters;
mod editing;
mod filter;
mod frame;
mod hits;
mod languages;
mod live;
mod machine;
mod map_times;
mod memo;
mod off_cpu;
mod ordered;
mod parallel;
mod parallelism;
mod payload;
pub(crate) mod schedule;
mod skid;
mod stack_faults;
mod symbols;
mod tasks;
mod twins;
mod wakers;
mod wall;

pub(crate) use self::address::{Address, Mode, has_call_chains};
pub(crate) use self::attributed::{Moment, Sample, Visitor};
pub(crate) use self::attributor::{Pass, unreadable_warning};
pub(crate) use self::editing::Editing;
pub(crate) use self::filter::Filter;
pub(crate) use self::frame::{StackFrame, UNKNOWN};
pub(crate) use self::live::{Batch, LiveSource};
pub(crate) use self::machine::Machine;
pub(crate) use self::memo::Memo;
pub(crate) use self::ordered::TextVisitor;
pub(crate) use self::parallelism::Parallelism;
pub(crate) use self::payload::is_in_payload;
pub(crate) use self::stack_faults::{FEWEST_STACKS, StackFault, common_fault};
pub(crate) use self::symbols::Symbols;
pub(crate) use self::twins::{are_twins, is_called, plain_name, without_pmu};
pub(crate) use self::wakers::Wakers;
pub(crate) use self::wall::Wall;
