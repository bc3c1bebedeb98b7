//! One set of files, as a session's sink.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use prec_kernel_abi::feature::{Accounts, bit};
use zerocopy::IntoBytes;

use crate::data::write::{Description, Destination, RecordWriter, Trimmer, Writer};
use crate::error::{Error, Result};
use crate::record::backlog::Backlog;
use crate::record::drain::SampleTimes;
use crate::record::remote::{Order, Remote};
use crate::record::session::Delivery;
use crate::record::shortfall::Shortfall;
use crate::record::sink::{RecordSink, Sink};
use crate::record::update::Counts;

/// The recording, or the piece of it that is being written. Writes to it never fail: they
/// end up in `shortfall`.
pub(in crate::record) struct Piece {
    pub writer: Writer,
    /// At this size the recorder has to act, and cannot wait for its next look.
    pub(super) alarm: Arc<AtomicU64>,
    /// The bytes of the header and the side-band records.
    pub(super) context_size: Arc<AtomicU64>,
    pub(super) remote: Remote,
    pub(super) shortfall: Arc<Shortfall>,
    trimmer: Option<Trimmer>,
    /// Only where all rings share one file, at their full data rate.
    backlog: Option<Arc<Backlog>>,
}

struct PieceWriter {
    writer: RecordWriter,
    content: Content,
    remote: Remote,
    shortfall: Arc<Shortfall>,
}

/// The sizes order nothing, so their accesses are relaxed.
enum Content {
    Samples { alarm: Arc<AtomicU64> },
    SideBand { size: Arc<AtomicU64> },
}

impl RecordSink for PieceWriter {
    fn write(&mut self, runs: &[&[u8]]) -> Result<()> {
        // After a failure, any room that is left goes to the mappings of what has been written.
        if matches!(self.content, Content::Samples { .. }) && self.shortfall.cause().is_some() {
            self.shortfall.add(runs);
            return Ok(());
        }
        match (self.writer.write(runs), &self.content) {
            (Ok(size), Content::Samples { alarm }) => {
                let silence = |limit| (size >= limit).then_some(u64::MAX);
                if alarm.fetch_update(Ordering::Relaxed, Ordering::Relaxed, silence).is_err() {
                    return Ok(());
                }
            }
            (Ok(_), Content::SideBand { size }) => {
                size.fetch_add(runs.iter().map(|run| run.len() as u64).sum(), Ordering::Relaxed);
                return Ok(());
            }
            (Err(error), _) => {
                self.shortfall.fail(error);
                self.shortfall.add(runs);
            }
        }
        self.remote.send(Order::Wake);
        Ok(())
    }
}

impl Sink for Piece {
    fn ring(&mut self) -> Result<Box<dyn RecordSink>> {
        let writer = self.writer.ring()?.with_trimmer(self.trimmer.clone());
        let direct = self.for_samples(writer);
        Ok(match &self.backlog {
            Some(backlog) => backlog.guard(direct, self.trimmer.clone()),
            None => direct,
        })
    }

    fn side_band(&mut self) -> Box<dyn RecordSink> {
        let size = Arc::clone(&self.context_size);
        self.wrap(self.writer.side_band(), Content::SideBand { size })
    }

    fn add_ids(&mut self, event: usize, ids: &[u64]) -> Result<()> {
        self.writer.add_ids(event, ids)
    }
}

impl Piece {
    pub(super) fn create(
        destination: &Destination,
        description: Description,
        max_backlog: Option<usize>,
        remote: Remote,
    ) -> Result<Self> {
        // The last event only tracks mappings.
        let sampling = description.events.iter().rev().skip(1);
        let trimmer = Trimmer::new(sampling.map(|event| event.attr));
        let (writer, shortfall) = (Writer::create(destination, description)?, Arc::default());
        let (alarm, context_size) = (Arc::new(u64::MAX.into()), Arc::new(writer.size().into()));
        let mut this =
            Self { writer, alarm, context_size, remote, shortfall, trimmer, backlog: None };
        let backlog = |file| Backlog::new(this.for_samples(file), max_backlog);
        this.backlog = this.writer.plain_file().map(backlog);
        Ok(this)
    }

    fn for_samples(&self, writer: RecordWriter) -> Box<dyn RecordSink> {
        self.wrap(writer, Content::Samples { alarm: Arc::clone(&self.alarm) })
    }

    fn wrap(&self, writer: RecordWriter, content: Content) -> Box<dyn RecordSink> {
        let (remote, shortfall) = (self.remote.clone(), Arc::clone(&self.shortfall));
        Box::new(PieceWriter { writer, content, remote, shortfall })
    }

    /// Call this when every ring has just been drained.
    pub fn end_round(&mut self) -> Result<()> {
        self.backlog.iter().for_each(|backlog| backlog.catch_up());
        self.writer.end_round()
    }

    /// Marks the piece as incomplete. Its first failure is the one that is reported.
    pub fn fail(&self, cause: Error) {
        self.shortfall.fail(cause);
    }

    /// Stores the accounts, whether or not the piece has failed. Gives its contents and size.
    pub(super) fn finish(
        &mut self,
        Delivery { counts, times, clock_offset }: Delivery,
    ) -> (Counts, u64) {
        self.backlog.iter().for_each(|backlog| backlog.close());
        let counts = self.shortfall.correct(counts);
        let accounts = Accounts {
            complete: true,
            samples: counts.samples,
            lost_samples: counts.lost_samples,
            discarded_samples: counts.discarded_samples,
            unwritten_samples: counts.unwritten_samples,
            lost_side_band: counts.lost_side_band,
            throttles: counts.throttles,
            clock_offset,
            ..Accounts::default()
        };
        if self.shortfall.cause().is_none() {
            let SampleTimes { first, last } = times.unwrap_or_default();
            self.writer.update_feature(bit::SAMPLE_TIME, [first, last].as_bytes().to_vec());
            match self.writer.finish(&accounts) {
                Ok(size) => return (counts, size),
                Err(error) => self.fail(error),
            }
        }
        // If this fails too, the recording reads as if its recorder had been killed.
        let _ = self.writer.abandon(&accounts);
        (counts, self.writer.size())
    }
}
