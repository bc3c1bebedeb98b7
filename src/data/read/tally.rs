//! Counting what a recording holds, and what it lost.

use prec_kernel_abi::record::{Record, record_type};
use prec_kernel_abi::sample::Sample;
use prec_kernel_abi::side_band::SideBand;
use rayon::prelude::*;

use super::{Chunk, ChunkBuffer, Recording};
use crate::error::Result;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Tally {
    pub samples_by_event: Vec<u64>,
    pub samples_by_file: Vec<u64>,
    /// Samples with an unlisted id, or fields that do not fit. They are in no other count.
    pub unreadable_samples: u64,
    pub lost_samples: u64,
    /// Only a finished recording of prec's tells these from the lost ones.
    pub discarded_samples: u64,
    /// Samples that the recorder had, and could not write.
    pub unwritten_samples: u64,
    pub lost_side_band: u64,
    pub throttles: u64,
    /// The times of the first and the last sample.
    pub span: Option<(u64, u64)>,
}

impl Tally {
    pub fn samples(&self) -> u64 {
        self.samples_by_event.iter().sum()
    }

    fn widen(&mut self, (first, last): (u64, u64)) {
        self.span =
            Some(self.span.map_or((first, last), |span| (span.0.min(first), span.1.max(last))));
    }
}

/// The records that are missing from a recording.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Losses {
    /// Lost, or not written.
    pub samples: u64,
    pub side_band: u64,
}

impl Losses {
    pub fn any(self) -> bool {
        self.samples > 0 || self.side_band > 0
    }
}

/// The count of some chunks.
#[derive(Default)]
struct PartialTally {
    tally: Tally,
    lost_samples: ReportedLoss,
    lost_side_band: ReportedLoss,
    buffer: ChunkBuffer,
}

/// Two kinds of record report the same losses, and either can be missing.
#[derive(Clone, Copy, Default)]
struct ReportedLoss {
    /// The sum of the `LOST` records.
    by_rings: u64,
    /// The sum of the `LOST_SAMPLES` records.
    by_events: u64,
}

impl ReportedLoss {
    fn add(&mut self, more: Self) {
        self.by_rings = self.by_rings.saturating_add(more.by_rings);
        self.by_events = self.by_events.saturating_add(more.by_events);
    }

    fn total(self) -> u64 {
        self.by_rings.max(self.by_events)
    }
}

impl PartialTally {
    fn new(recording: &Recording) -> Self {
        let mut this = Self::default();
        this.tally.samples_by_event.resize(recording.events.len(), 0);
        this.tally.samples_by_file.resize(recording.files.len(), 0);
        this
    }

    fn add_chunk(mut self, recording: &Recording, chunk: &Chunk) -> Result<Self> {
        let mut buffer = std::mem::take(&mut self.buffer);
        recording
            .read_records(chunk, &mut buffer, |record| self.add(recording, chunk.file, record))?;
        Ok(Self { buffer, ..self })
    }

    fn add(&mut self, Recording { events, .. }: &Recording, file: usize, record: Record) {
        let (event, loss) = match record.header.record_type {
            record_type::SAMPLE => {
                let decode = |event: usize| {
                    Some((
                        event,
                        Sample::decode(record.body(), &events[event].attr).ok()?.identity.time,
                    ))
                };
                let Some((event, time)) = events.index_of(record).and_then(decode) else {
                    return self.tally.unreadable_samples += 1;
                };
                self.tally.samples_by_event[event] += 1;
                self.tally.samples_by_file[file] += 1;
                if time != 0 {
                    self.tally.widen((time, time));
                }
                return;
            }
            record_type::THROTTLE => return self.tally.throttles += 1,
            _ => match SideBand::decode(record) {
                Ok(Some(SideBand::Lost { id, count })) => {
                    (events.index_of_id(id), ReportedLoss { by_rings: count, by_events: 0 })
                }
                Ok(Some(SideBand::LostSamples { count })) => {
                    (events.index_of(record), ReportedLoss { by_rings: 0, by_events: count })
                }
                _ => return,
            },
        };
        let is_side_band = event.is_some_and(|event| events.is_tracking(event));
        if is_side_band { self.lost_side_band.add(loss) } else { self.lost_samples.add(loss) }
    }

    fn merge(mut self, other: Self) -> Self {
        let add = |sums: &mut [u64], more: &[u64]| {
            sums.iter_mut().zip(more).for_each(|(sum, &more)| *sum = sum.saturating_add(more));
        };
        add(&mut self.tally.samples_by_event, &other.tally.samples_by_event);
        add(&mut self.tally.samples_by_file, &other.tally.samples_by_file);
        self.lost_samples.add(other.lost_samples);
        self.lost_side_band.add(other.lost_side_band);
        self.tally.unreadable_samples += other.tally.unreadable_samples;
        self.tally.throttles += other.tally.throttles;
        other.tally.span.into_iter().for_each(|span| self.tally.widen(span));
        self
    }
}

impl Recording {
    /// Reads every record, in parallel. `progress` gets the size of each chunk that is done.
    pub fn tally(&self, progress: impl Fn(u64) + Sync) -> Result<Tally> {
        self.tally_of(&self.chunks, progress)
    }

    /// This nearly always does without reading the samples.
    pub fn losses(&self) -> Result<Losses> {
        let has_totals = self.accounts.as_ref().is_some_and(|accounts| accounts.has_counts());
        // perf's compressed records were expanded before the scan; prec's were not.
        let has_frames =
            self.format_version.is_some() && self.files.iter().any(|file| file.compressed);
        let chunks = if has_frames && !has_totals { &self.chunks } else { &self.losses };
        let tally = self.tally_of(chunks, |_| ())?;
        let samples = tally.lost_samples.saturating_add(tally.unwritten_samples);
        Ok(Losses { samples, side_band: tally.lost_side_band })
    }

    fn tally_of(&self, chunks: &[Chunk], progress: impl Fn(u64) + Sync) -> Result<Tally> {
        let add = |part: PartialTally, chunk: &Chunk| {
            part.add_chunk(self, chunk).inspect(|_| progress(chunk.size()))
        };
        let PartialTally { mut tally, lost_samples, lost_side_band, .. } = (chunks.par_iter())
            .try_fold(|| PartialTally::new(self), add)
            .try_reduce(|| PartialTally::new(self), |left, right| Ok(left.merge(right)))?;
        (tally.lost_samples, tally.lost_side_band) = (lost_samples.total(), lost_side_band.total());
        if let Some(accounts) = self.accounts.as_ref().filter(|accounts| accounts.has_counts()) {
            tally.lost_samples = accounts.lost_samples;
            tally.discarded_samples = accounts.discarded_samples;
            tally.unwritten_samples = accounts.unwritten_samples;
            tally.lost_side_band = accounts.lost_side_band;
        }
        Ok(tally)
    }
}
