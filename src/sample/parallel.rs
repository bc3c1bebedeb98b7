//! The driver for visitors that need no order: each thread takes the next chunk.

use std::sync::atomic::{AtomicUsize, Ordering};

use prec_kernel_abi::record::record_type;
use rayon::prelude::*;

use super::attributed::Visitor;
use super::attributor::{Attributor, Pass};
use super::counters::CounterValues;
use crate::data::read::{ChunkBuffer, Recording};
use crate::error::Result;

/// What a pass leaves behind.
pub(crate) struct Visited<V> {
    pub visitors: Vec<V>,
    /// The samples that are damaged, or of no listed event.
    pub unreadable: u64,
}

impl<V> FromIterator<(V, u64)> for Visited<V> {
    fn from_iter<I: IntoIterator<Item = (V, u64)>>(threads: I) -> Self {
        let (visitors, unreadable): (_, Vec<_>) = threads.into_iter().unzip();
        Self { visitors, unreadable: unreadable.iter().sum() }
    }
}

impl<'m> Pass<'m> {
    /// Works on rayon's current pool, with a visitor from `start` for each thread. `progress` gets
    /// the size of each chunk that is done.
    pub fn in_parallel<V: Visitor<'m> + Send>(
        self,
        recording: &'m Recording,
        start: impl Fn() -> V + Sync,
        progress: impl Fn(u64) + Sync,
    ) -> Result<Visited<V>> {
        let (events, chunks, next) = (recording.events(), recording.chunks(), AtomicUsize::new(0));
        let before =
            self.reads_counters(events).then(|| CounterValues::before_each_chunk(recording));
        let before = before.transpose()?.unwrap_or_default();
        let work = |_| {
            let (mut attributor, mut visitor) = (Attributor::new(self, events), start());
            let mut buffer = ChunkBuffer::default();
            loop {
                // Relaxed: it hands out numbers, and publishes no other memory.
                let number = next.fetch_add(1, Ordering::Relaxed);
                let Some(chunk) = chunks.get(number) else {
                    if number == chunks.len() {
                        attributor.attribute_stackless(&mut visitor);
                    }
                    visitor.finish();
                    return Ok((visitor, attributor.unreadable));
                };
                let mut counters = before.get(number).cloned().unwrap_or_default();
                let read = recording.read_records(chunk, &mut buffer, |record| {
                    if record.header.record_type == record_type::SAMPLE {
                        let growth = |counter, value| counters.advance(counter, value);
                        attributor.attribute(record, events.index_of(record), growth, &mut visitor);
                    }
                });
                read.map_err(|error| (number, error))?;
                progress(chunk.size());
            }
        };
        let jobs = rayon::current_num_threads().min(chunks.len());
        let mut results: Vec<_> = (0..jobs).into_par_iter().with_max_len(1).map(work).collect();
        // The first error in the file is the same for any number of jobs.
        results.sort_by_key(|result| result.as_ref().err().map(|(number, _)| *number));
        results.into_iter().map(|result| result.map_err(|(_, error)| error)).collect()
    }
}
