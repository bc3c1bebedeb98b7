//! The files of a recording, as a session's sink, and their rotation.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use prec_kernel_abi::feature::{Accounts, EventDesc, bit};
use zerocopy::IntoBytes;

use super::backlog::Backlog;
use super::options::{Rotation, Storage};
use super::remote::{Order, Remote};
use super::session::{Delivery, Session};
use super::shortfall::Shortfall;
use super::sink::{RecordSink, Sink};
use super::update::Counts;
use crate::data::write::{
    Description, Destination, Features, RecordWriter, Trimmer, Writer, remove_recording,
};
use crate::error::{Error, Result};
use crate::sys::clock;

/// The recording, or the piece of it that is being written. Writes to it never fail: see
/// [`Output::check`].
pub(super) struct Piece {
    pub writer: Writer,
    /// At this size the recorder has to act, and cannot wait for its next look.
    alarm: Option<u64>,
    remote: Remote,
    shortfall: Arc<Shortfall>,
    trimmer: Option<Trimmer>,
    /// Only where all rings share one file, at their full data rate.
    backlog: Option<Arc<Backlog>>,
}

struct PieceWriter {
    writer: RecordWriter,
    alarm: Option<u64>,
    remote: Remote,
    shortfall: Arc<Shortfall>,
    /// After a failure, any room that is left goes to the mappings of what has been written.
    yields_room: bool,
}

impl RecordSink for PieceWriter {
    fn write(&mut self, runs: &[&[u8]]) -> Result<()> {
        if self.yields_room && self.shortfall.cause().is_some() {
            self.shortfall.add(runs);
            return Ok(());
        }
        match self.writer.write(runs) {
            Ok(size) if self.alarm.take_if(|limit| size >= *limit).is_none() => return Ok(()),
            Ok(_) => {}
            Err(error) => {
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
        Box::new(self.wrap(self.writer.side_band()))
    }

    fn add_ids(&mut self, event: usize, ids: &[u64]) -> Result<()> {
        self.writer.add_ids(event, ids)
    }
}

impl Piece {
    fn create(
        destination: &Destination,
        description: Description,
        alarm: Option<u64>,
        remote: Remote,
    ) -> Result<Self> {
        // The last event only tracks mappings.
        let sampling = description.events.iter().rev().skip(1);
        let trimmer = Trimmer::new(sampling.map(|event| event.attr));
        let (writer, shortfall) = (Writer::create(destination, description)?, Arc::default());
        let mut this = Self { writer, alarm, remote, shortfall, trimmer, backlog: None };
        this.backlog = this.writer.plain_file().map(|file| Backlog::new(this.for_samples(file)));
        Ok(this)
    }

    fn for_samples(&self, writer: RecordWriter) -> Box<dyn RecordSink> {
        Box::new(PieceWriter { alarm: self.alarm, yields_room: true, ..self.wrap(writer) })
    }

    fn wrap(&self, writer: RecordWriter) -> PieceWriter {
        let (remote, shortfall) = (self.remote.clone(), Arc::clone(&self.shortfall));
        PieceWriter { writer, alarm: None, remote, shortfall, yields_room: false }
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
    fn finish(&mut self, Delivery { counts, times, clock_offset }: Delivery) -> (Counts, u64) {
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
            let (first, last) = times.unwrap_or_default();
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

/// A piece that gets no more records.
pub(super) struct Finished {
    pub path: PathBuf,
    pub counts: Counts,
    pub bytes: u64,
}

pub(super) struct Output {
    pub current: Piece,
    pub destination: Destination,
    pub storage: Storage,
    features: Features,
    /// The finished pieces, oldest first, if their number is limited.
    kept: VecDeque<PathBuf>,
    /// The time in the last piece's name.
    last_named: SystemTime,
}

impl Output {
    pub fn create(
        destination: Destination,
        storage: Storage,
        events: Vec<EventDesc>,
        features: Features,
        remote: Remote,
    ) -> Result<Self> {
        let rotation_size =
            if let Some(Rotation::AtSize(size)) = storage.rotation { Some(size) } else { None };
        let alarm = rotation_size.into_iter().chain(storage.max_size).min();
        let description =
            Description { events, features: features.clone(), compression: storage.compression };
        let current = Piece::create(&destination, description, alarm, remote)?;
        Ok(Self {
            current,
            destination,
            storage,
            features,
            kept: VecDeque::new(),
            last_named: SystemTime::UNIX_EPOCH,
        })
    }

    /// Fails if anything could not be written.
    pub fn check(&self) -> Result<()> {
        self.current.shortfall.cause().cloned().map_or(Ok(()), Err)
    }

    /// Starts a new piece, and gives the one that this ends.
    pub fn rotate(&mut self, session: &mut Session) -> Result<Finished> {
        // A piece gets its name only when it is complete, for programs that watch for pieces.
        let path = self.destination.path().to_owned();
        self.current.writer.hide()?;
        let (mut piece, delivery) = self.switch(session, &path)?;
        let (counts, bytes) = piece.finish(delivery);
        // The new piece has samples already, so it ends in order, with the old one's failure.
        piece.shortfall.cause().into_iter().for_each(|cause| self.current.fail(cause.clone()));
        let name = self.next_name();
        piece.writer.rename(&name).unwrap_or_else(|error| self.current.fail(error));
        self.expire(&name);
        Ok(Finished { path: piece.writer.path().to_owned(), counts, bytes })
    }

    /// Gives the piece that was current.
    fn switch(&mut self, session: &mut Session, path: &Path) -> Result<(Piece, Delivery)> {
        let destination = Destination::check(path, self.destination.is_directory())?;
        let description = Description {
            events: session.events(),
            features: self.features.clone(),
            compression: self.storage.compression,
        };
        let (alarm, remote) = (self.current.alarm, self.current.remote.clone());
        let mut next = Piece::create(&destination, description, alarm, remote)?;
        next.writer.publish()?;
        let delivery = session.switch(&mut next)?;
        Ok((std::mem::replace(&mut self.current, next), delivery))
    }

    /// Ends the last piece. [`Self::check`] then tells whether it is complete.
    pub fn finish(&mut self, delivery: Delivery) -> Finished {
        let (counts, bytes) = self.current.finish(delivery);
        // After a rotation that failed, it has a hidden name.
        if self.storage.rotation.is_some() || self.current.writer.path() != self.destination.path()
        {
            let name = self.next_name();
            self.current.writer.rename(&name).unwrap_or_else(|error| self.current.fail(error));
            self.expire(&name);
        }
        Finished { path: self.current.writer.path().to_owned(), counts, bytes }
    }

    /// `NAME.TIME`, as perf has it. Names are free, and sort in the order of their pieces.
    fn next_name(&mut self) -> PathBuf {
        const RESOLUTION: Duration = Duration::from_millis(10);
        loop {
            self.last_named = SystemTime::now().max(self.last_named + RESOLUTION);
            let name =
                self.destination.path().with_added_extension(clock::local_digits(self.last_named));
            if name.symlink_metadata().is_err() {
                return name;
            }
        }
    }

    /// Deletes the pieces that `newest` pushes past the limit, but never in favour of a failed one.
    fn expire(&mut self, newest: &Path) {
        let Some(limit) = self.storage.max_pieces.filter(|_| self.check().is_ok()) else { return };
        self.kept.push_back(newest.to_owned());
        let excess = self.kept.len().saturating_sub(limit);
        let removed = self.kept.drain(..excess).try_for_each(|oldest| remove_recording(&oldest));
        removed.unwrap_or_else(|error| self.current.fail(error));
    }
}
