//! All records in time order.
//!
//! A first pass finds each chunk's earliest time. Chunks are then loaded in that order, and what
//! is older than the next chunk's earliest record is final. So only chunks that overlap in time
//! are in memory together, whether or not the recording has round markers.

use std::borrow::Cow;
use std::collections::VecDeque;
use std::num::NonZeroU32;

use prec_kernel_abi::record::Record;
use rayon::prelude::*;

use super::chunk::records;
use super::messages::invalid;
use super::{ChunkBuffer, Recording};
use crate::error::Result;

/// Not the number of threads, so that the batches are the same for any.
const CHUNKS_PER_BATCH: usize = 4;
/// Each batch looks at every waiting chunk, so it loads at least this fraction of their number.
const BATCH_SHARE: usize = 4;
/// Fewer are merged faster by one thread.
const MANY_RUNS: usize = 16;
/// The most heap that chunks waiting for their turn may take.
const MAX_WAITING: usize = 2 << 30;

/// A record in its turn.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Entry<'a> {
    pub record: Record<'a>,
    /// What it was ordered by: 0 if it has no time, or the recording cannot be ordered.
    pub time: u64,
    /// [`Events::index_of`](super::Events::index_of) the record.
    pub event: Option<usize>,
    /// An index into [`Recording::files`].
    pub file: usize,
}

/// A place in the order of records.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Turn {
    time: u64,
    /// The index of the chunk, which settles ties.
    index: usize,
}

struct LoadedChunk<'a> {
    index: usize,
    bytes: Cow<'a, [u8]>,
    /// The records yet to be given, in order.
    waiting: VecDeque<WaitingRecord>,
}

struct WaitingRecord {
    time: u64,
    /// In the chunk. It fits, since no chunk larger than [`MAX_WAITING`] is walked.
    offset: u32,
    /// The event's index, plus one.
    event: Option<NonZeroU32>,
}

impl LoadedChunk<'_> {
    fn count_before(&self, frontier: Option<&Turn>) -> usize {
        let is_before = |time| frontier.is_none_or(|&turn| Turn { time, index: self.index } < turn);
        self.waiting.partition_point(|record| is_before(record.time))
    }

    fn heap(&self) -> usize {
        let expanded = if let Cow::Owned(bytes) = &self.bytes { bytes.len() } else { 0 };
        expanded + self.waiting.capacity() * size_of::<WaitingRecord>()
    }
}

impl Recording {
    /// Visits what [`Self::read_records`] gives for all chunks, in time order and in batches.
    /// Records with no time come first, and ties keep their file order, as in `perf script`.
    /// `visit` also gets the part of [`Self::data_size`] that has been read, and runs on the
    /// caller's thread. Its error ends the walk.
    pub fn walk<E: From<crate::Error>>(
        &self,
        mut visit: impl FnMut(&[Entry], u64) -> Result<(), E>,
    ) -> Result<(), E> {
        let (turns, counts) = self.survey()?;
        let mut loaded: Vec<LoadedChunk> = Vec::new();
        let (mut read, mut unread) = (0, &turns[..]);
        while !unread.is_empty() {
            let size = CHUNKS_PER_BATCH.max(loaded.len() / BATCH_SHARE);
            let group;
            (group, unread) = unread.split_at(size.min(unread.len()));
            let load = |buffer: &mut _, &Turn { index, .. }: &Turn| {
                self.load(index, counts[index], buffer)
            };
            let new: Vec<_> = group.par_iter().map_init(ChunkBuffer::default, load).collect();
            loaded.extend(new.into_iter().collect::<Result<Vec<_>>>()?);
            loaded.sort_unstable_by_key(|chunk| chunk.index);
            if loaded.iter().map(LoadedChunk::heap).sum::<usize>() > MAX_WAITING {
                let limit = MAX_WAITING >> 30;
                let cause =
                    format!("is so far out of time order that sorting needs over {limit} GiB");
                return Err(invalid(&self.path, cause)
                    .remedy("`prec report` needs no order")
                    .into());
            }
            read += group.iter().map(|turn| self.chunks[turn.index].size()).sum::<u64>();
            let frontier = unread.first();
            let ready: Vec<_> = loaded.iter().map(|chunk| chunk.count_before(frontier)).collect();
            visit(&self.merge(&loaded, &ready), read)?;
            loaded
                .iter_mut()
                .zip(ready)
                .for_each(|(chunk, count)| drop(chunk.waiting.drain(..count)));
            loaded.retain(|chunk| !chunk.waiting.is_empty());
        }
        Ok(())
    }

    /// The turn of each chunk's earliest record, in order, and each chunk's number of records.
    fn survey(&self) -> Result<(Vec<Turn>, Vec<usize>)> {
        let survey = |buffer: &mut _, (index, chunk)| {
            let (mut earliest, mut count) = (u64::MAX, 0);
            self.read_records(chunk, buffer, |record| {
                earliest = earliest.min(self.time_of(record, self.events.index_of(record)));
                count += 1;
            })?;
            Ok((Turn { time: earliest, index }, count))
        };
        let found: Vec<_> =
            self.chunks.par_iter().enumerate().map_init(ChunkBuffer::default, survey).collect();
        let (mut turns, counts): (Vec<_>, _) = found.into_iter().collect::<Result<_>>()?;
        turns.sort_unstable();
        Ok((turns, counts))
    }

    /// Without times on side-band records, only the file's order puts samples after their mappings.
    #[inline]
    pub(super) fn time_of(&self, record: Record, event: Option<usize>) -> u64 {
        let time = self.events.identity_in(record, event).time;
        if self.events.have_trailers() && time != u64::MAX { time } else { 0 }
    }

    fn load(
        &self,
        index: usize,
        count: usize,
        buffer: &mut ChunkBuffer,
    ) -> Result<LoadedChunk<'_>> {
        let bytes = self.expanded(&self.chunks[index], buffer)?;
        let mut waiting = Vec::with_capacity(count);
        waiting.extend(records(&bytes).map(|(offset, record)| {
            let event = self.events.index_of(record);
            WaitingRecord {
                time: self.time_of(record, event),
                offset: offset as u32,
                event: event.and_then(|it| NonZeroU32::new(it as u32 + 1)),
            }
        }));
        waiting.sort_by_key(|record| record.time);
        Ok(LoadedChunk { index, bytes, waiting: waiting.into() })
    }

    /// The first `ready` records of each chunk, in order. The serial part touches no record.
    fn merge<'a>(&self, loaded: &'a [LoadedChunk], ready: &[usize]) -> Vec<Entry<'a>> {
        let mut order = Vec::with_capacity(ready.iter().sum());
        for (slot, (chunk, &count)) in (0u32..).zip(loaded.iter().zip(ready)) {
            order.extend(
                (0u32..).zip(chunk.waiting.range(..count)).map(|(at, it)| (it.time, slot, at)),
            );
        }
        // A stable sort, which merges the runs that are already in order.
        if loaded.len() < MANY_RUNS {
            order.sort_by_key(|&(time, ..)| time);
        } else {
            order.par_sort_by_key(|&(time, ..)| time);
        }
        let entry = |&(time, slot, at): &(u64, u32, u32)| {
            let chunk = &loaded[slot as usize];
            let WaitingRecord { offset, event, .. } = chunk.waiting[at as usize];
            // A file that changed since the chunk was loaded has lost the record.
            let record =
                Record::first_in(&chunk.bytes[offset as usize..]).unwrap_or(Record::PADDING);
            Entry {
                record,
                time,
                event: event.map(|it| it.get() as usize - 1),
                file: self.chunks[chunk.index].file,
            }
        };
        order.par_iter().with_min_len(1024).map(entry).collect()
    }
}
