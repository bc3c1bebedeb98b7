//! Runs of records that can be decoded on any thread.

use std::borrow::Cow;

use prec_kernel_abi::record::{Record, record_type};
use prec_kernel_abi::sample::Sample;
use rayon::prelude::*;

use super::deferred::DeferredChains;
use super::expand::FrameExpander;
use super::messages::damaged;
use super::scan::{ReadAhead, compressed_data, step};
use super::{Chunk, Recording};
use crate::error::{Error, Result};

/// Room to expand compressed records in. Keep one for each thread.
#[derive(Default)]
pub(crate) struct ChunkBuffer {
    frames: FrameExpander,
    expanded: Vec<u8>,
}

/// The records in plain bytes, with their offsets, except those that only frame or describe others.
pub(super) fn records(bytes: &[u8]) -> impl Iterator<Item = (usize, Record<'_>)> {
    use record_type::{AUXTRACE, FINISHED_ROUND, HEADER_ATTR, HEADER_FEATURE};
    let (mut at, mut ahead) = (0, ReadAhead::default());
    let all = std::iter::from_fn(move || {
        let (record, size) = step(&bytes[at..])?;
        at += size;
        ahead.pass(bytes, at, size);
        Some((at - size, record))
    });
    all.filter(|(_, record)| {
        !matches!(
            record.header.record_type,
            HEADER_ATTR..=FINISHED_ROUND | AUXTRACE | HEADER_FEATURE
        )
    })
}

impl Recording {
    /// Visits a chunk's records in file order, side-band included. Only compressed ones are copied,
    /// and samples whose deferred call chains are joined to them.
    /// Padding, round markers, hardware traces and a pipe's header records are left out.
    #[inline]
    pub fn read_records(
        &self,
        chunk: &Chunk,
        buffer: &mut ChunkBuffer,
        visit: impl FnMut(Record),
    ) -> Result<()> {
        match &self.deferred {
            None => self.read_as_recorded(chunk, buffer, visit),
            Some(chains) => self.read_joined(chains, chunk, buffer, &mut { visit }).map(drop),
        }
    }

    #[inline]
    fn read_as_recorded(
        &self,
        chunk: &Chunk,
        buffer: &mut ChunkBuffer,
        mut visit: impl FnMut(Record),
    ) -> Result<()> {
        for (offset, record) in records(self.stored(chunk)) {
            let Some(frame) = compressed_data(record) else {
                visit(record);
                continue;
            };
            buffer.expanded.clear();
            let expanded = buffer.frames.expand(frame, &mut buffer.expanded);
            expanded.map_err(|error| self.bad_frame(chunk, offset, &error))?;
            records(&buffer.expanded).for_each(|(_, record)| visit(record));
        }
        Ok(())
    }

    /// Gives the number of samples whose user frames never arrived.
    #[cold]
    fn read_joined(
        &self,
        chains: &DeferredChains,
        chunk: &Chunk,
        buffer: &mut ChunkBuffer,
        visit: &mut dyn FnMut(Record),
    ) -> Result<u64> {
        let (mut joined, mut unjoined) = (Vec::new(), 0);
        self.read_as_recorded(chunk, buffer, |record| {
            joined.clear();
            if let Some(is_whole) = chains.join(&self.events, &self.files, record, &mut joined) {
                unjoined += u64::from(!is_whole);
                Record::first_in(&joined).into_iter().for_each(&mut *visit);
            } else if record.header.record_type != record_type::CALLCHAIN_DEFERRED {
                visit(record);
            }
        })?;
        Ok(unjoined)
    }

    /// The samples whose deferred user frames never arrived. It reads nothing if none are deferred.
    pub(super) fn count_unjoined(&self) -> Result<u64> {
        let Some(chains) = &self.deferred else { return Ok(0) };
        let count = |buffer: &mut _, chunk| self.read_joined(chains, chunk, buffer, &mut |_| ());
        let counts: Vec<_> = self.chunks.par_iter().map_init(ChunkBuffer::default, count).collect();
        counts.into_iter().sum()
    }

    /// Visits a chunk's samples in file order, each with its event's index and its header's `misc`.
    /// Gives the number that were skipped, for having an unlisted id or fields that do not fit.
    #[inline]
    pub fn read_samples(
        &self,
        chunk: &Chunk,
        buffer: &mut ChunkBuffer,
        mut visit: impl FnMut(usize, u16, &Sample),
    ) -> Result<u64> {
        let mut skipped = 0;
        self.read_records(chunk, buffer, |record| {
            if record.header.record_type != record_type::SAMPLE {
                return;
            }
            if let Some(event) = self.events.index_of(record)
                && let Ok(sample) = &Sample::decode(record.body(), &self.events[event].attr)
            {
                visit(event, record.header.misc, sample);
            } else {
                skipped += 1;
            }
        })?;
        Ok(skipped)
    }

    /// Unmaps the pages that were read, which the kernel would do on one thread at the exit.
    /// The recording can still be read.
    pub fn release_pages(&self) {
        // On one thread, the exit does it for less.
        if rayon::current_num_threads() > 1 {
            self.files.iter().for_each(|file| file.bytes.release());
        }
    }

    /// All of a chunk's records at once, none of them compressed.
    pub(super) fn expanded(
        &self,
        chunk: &Chunk,
        buffer: &mut ChunkBuffer,
    ) -> Result<Cow<'_, [u8]>> {
        if !self.files[chunk.file].compressed && self.deferred.is_none() {
            return Ok(Cow::Borrowed(self.stored(chunk)));
        }
        let mut bytes = Vec::new();
        self.read_records(chunk, buffer, |record| bytes.extend_from_slice(record.bytes()))?;
        Ok(Cow::Owned(bytes))
    }

    fn bad_frame(&self, chunk: &Chunk, offset: usize, error: &std::io::Error) -> Error {
        let offset = chunk.range.start + offset;
        damaged(
            &self.files[chunk.file].path,
            format_args!("the compressed record at offset {offset}: {error}"),
        )
    }
}
