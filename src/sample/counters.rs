//! Samples that carry the values of a group's counters (`PERF_SAMPLE_READ`).
//!
//! Such a sample stands for one sample of each member whose counter has grown since the one
//! before, with that growth as its period.

use prec_kernel_abi::attr::{Attr, Flags, ReadFormat, SampleType};
use prec_kernel_abi::sample::Sample;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::data::read::{ChunkBuffer, Recording};
use crate::error::Result;

/// One counter in the kernel.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) struct CounterId {
    /// The id of the member event.
    pub id: u64,
    /// Inherited counters share an id, but each thread counts for itself.
    thread: i32,
}

/// The last value seen of each counter. Samples must come in the order of their ring.
#[derive(Clone, Default)]
pub(super) struct CounterValues(FxHashMap<CounterId, u64>);

impl CounterValues {
    /// Whether samples of this event stand for their members.
    #[inline]
    pub fn are_in(attr: &Attr) -> bool {
        attr.sample_type.contains(SampleType::READ) && attr.read_format.contains(ReadFormat::ID)
    }

    /// Each counter in `sample`, with its value.
    pub fn read<'a>(
        sample: &Sample<'a>,
        attr: &Attr,
    ) -> impl Iterator<Item = (CounterId, u64)> + use<'a> {
        let thread = if attr.flags.contains(Flags::INHERIT) { sample.identity.tid } else { 0 };
        sample.reading.counts().map(move |count| (CounterId { id: count.id, thread }, count.value))
    }

    /// Notes a value, and gives the period of the member's sample. Zero means no sample.
    pub fn advance(&mut self, counter: CounterId, value: u64) -> u64 {
        // A counter that went back has started again: its thread's id was reused.
        value.checked_sub(self.0.insert(counter, value).unwrap_or(0)).unwrap_or(value)
    }

    /// The values that each chunk's counters had before it, so that chunks can go in any order.
    pub fn before_each_chunk(recording: &Recording) -> Result<Vec<Self>> {
        let (events, chunks) = (recording.events(), recording.chunks());
        let runs_in = |buffer: &mut ChunkBuffer, (number, chunk)| {
            let mut runs = FxHashMap::<CounterId, Run>::default();
            recording.read_samples(chunk, buffer, |event, _, sample| {
                for (counter, last_value) in Self::read(sample, &events[event].attr) {
                    let run =
                        Run { counter, start: sample.identity.time, chunk: number, last_value };
                    runs.entry(counter).or_insert(run).last_value = last_value;
                }
            })?;
            Ok(runs.into_values().collect::<Vec<_>>())
        };
        let runs = chunks.par_iter().enumerate().map_init(ChunkBuffer::default, runs_in);
        let mut runs = runs.collect::<Vec<_>>().into_iter().collect::<Result<Vec<_>>>()?.concat();
        runs.sort_unstable();
        let mut before = vec![Self::default(); chunks.len()];
        for [earlier, run] in runs.array_windows().filter(|[a, b]| a.counter == b.counter) {
            before[run.chunk].0.insert(run.counter, earlier.last_value);
        }
        Ok(before)
    }
}

/// The readings of one counter in one chunk.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Run {
    counter: CounterId,
    start: u64,
    chunk: usize,
    last_value: u64,
}
