//! Samples that carry the values of a group's counters (`PERF_SAMPLE_READ`).
//!
//! Such a sample stands for one sample of each member whose counter has grown since the one
//! before, with that growth as its period.

use prec_kernel_abi::attr::{Attr, Flags, ReadFormat, SampleType};
use prec_kernel_abi::sample::Sample;
use rustc_hash::FxHashMap;

/// One counter in the kernel.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Counter {
    /// The id of the member event.
    pub id: u64,
    /// Inherited counters share an id, but each thread counts for itself.
    thread: i32,
}

/// The last value seen of each counter. Samples must come in the order of their ring.
#[derive(Default)]
pub(crate) struct Counters(FxHashMap<Counter, u64>);

impl Counters {
    /// Whether samples of this event stand for their members.
    #[inline]
    pub fn are_in(attr: &Attr) -> bool {
        attr.sample_type.contains(SampleType::READ) && attr.read_format.contains(ReadFormat::ID)
    }

    /// Each counter in `sample`, with its value.
    pub fn read<'a>(
        sample: &Sample<'a>,
        attr: &Attr,
    ) -> impl Iterator<Item = (Counter, u64)> + use<'a> {
        let thread = if attr.flags.contains(Flags::INHERIT) { sample.identity.tid } else { 0 };
        sample.reading.counts().map(move |count| (Counter { id: count.id, thread }, count.value))
    }

    /// Notes a value, and gives the period of the member's sample. Zero means no sample.
    pub fn advance(&mut self, counter: Counter, value: u64) -> u64 {
        growth(self.0.insert(counter, value).unwrap_or(0), value)
    }
}

/// A counter that went back has started again: its thread's id was reused.
pub(super) fn growth(before: u64, value: u64) -> u64 {
    value.checked_sub(before).unwrap_or(value)
}
