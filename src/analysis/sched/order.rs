//! A recording's changes in time order.
//!
//! Chunks are decoded in parallel, in the order of their earliest times, while one thread takes
//! the changes of those before. So only chunks that overlap in time are in memory together.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::collections::binary_heap::PeekMut;

use rayon::prelude::*;

use crate::data::read::{ChunkBuffer, Recording};
use crate::error::{Error, Result};
use crate::sample::schedule::{Change, Decoder};

/// Enough that starting a batch costs little, and few enough to stay in the cache.
const CHUNKS_FOR_EACH_THREAD: usize = 4;
/// A little less than a scheduler's sample without a call chain takes.
const USUAL_RECORD_SIZE: usize = 96;

/// A time and a chunk's index, which settles ties.
pub(super) type Turn = (u64, usize);

/// The chunks that have been decoded and not used up.
struct Merge {
    /// By chunk.
    changes: Vec<std::vec::IntoIter<Change>>,
    next: BinaryHeap<Reverse<Turn>>,
}

impl Merge {
    fn add(&mut self, chunk: usize, changes: Vec<Change>) {
        self.next.extend(changes.first().map(|first| Reverse((first.time, chunk))));
        if !changes.is_empty() {
            self.changes[chunk] = changes.into_iter();
        }
    }

    fn take_before<E>(
        &mut self,
        limit: Turn,
        visit: &mut impl FnMut(&Change) -> Result<(), E>,
    ) -> Result<(), E> {
        while let Some(mut first) = self.next.peek_mut().filter(|first| first.0 < limit) {
            let Reverse((time, chunk)) = *first;
            let changes = &mut self.changes[chunk];
            changes.next().map_or(Ok(()), |change| visit(&change))?;
            match changes.as_slice().first() {
                Some(next) if next.time == time => {}
                Some(next) => first.0.0 = next.time,
                None => {
                    *changes = Vec::new().into_iter();
                    PeekMut::pop(first);
                }
            }
        }
        Ok(())
    }
}

/// `turns` has each chunk's earliest time, in order. `progress` gets the size of what was read.
pub(super) fn in_order<E: From<Error> + Send>(
    recording: &Recording,
    decoder: &Decoder,
    turns: &[Turn],
    mut visit: impl FnMut(&Change) -> Result<(), E> + Send,
    progress: impl Fn(u64) + Sync,
) -> Result<(), E> {
    let chunks = recording.chunks();
    let decode = |buffer: &mut ChunkBuffer, &(_, index): &Turn| {
        let mut changes = Vec::with_capacity(chunks[index].size() as usize / USUAL_RECORD_SIZE);
        recording
            .read_records(&chunks[index], buffer, |it| _ = decoder.decode(it, &mut changes))?;
        // It is stable, and merges the runs that each CPU wrote.
        changes.sort_by_key(|change| change.time);
        progress(chunks[index].size());
        Ok((index, changes))
    };
    let changes = chunks.iter().map(|_| Vec::new().into_iter()).collect();
    let mut merge = Merge { changes, next: BinaryHeap::new() };
    for batch in turns.chunks(CHUNKS_FOR_EACH_THREAD * rayon::current_num_threads()) {
        let (taken, decoded) = rayon::join(
            || merge.take_before(batch[0], &mut visit),
            || batch.par_iter().map_init(Default::default, decode).collect::<Vec<Result<_>>>(),
        );
        taken?;
        for outcome in decoded {
            let (chunk, changes) = outcome?;
            merge.add(chunk, changes);
        }
    }
    merge.take_before((u64::MAX, usize::MAX), &mut visit)
}
