//! The files of a recording, and their rotation.

mod piece;

use std::collections::VecDeque;
use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering;
use std::time::{Duration, SystemTime};

use prec_kernel_abi::feature::EventDesc;

use self::piece::Piece;
use super::options::{Rotation, Storage};
use super::remote::Remote;
use super::session::{Delivery, Session};
use super::update::Counts;
use crate::data::write::{Description, Destination, FeatureBodies, remove_recording};
use crate::error::Result;
use crate::sys::clock;
use crate::units::size_text;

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
    features: FeatureBodies,
    /// The finished pieces, oldest first, if their number is limited.
    kept: VecDeque<PathBuf>,
    /// The time in the last piece's name.
    last_named: SystemTime,
    /// The size that ends the current piece, if pieces end by their size.
    full_size: Option<u64>,
    has_outgrown: bool,
}

impl Output {
    pub fn create(
        destination: Destination,
        storage: Storage,
        events: Vec<EventDesc>,
        features: FeatureBodies,
        remote: Remote,
    ) -> Result<Self> {
        let description =
            Description { events, features: features.clone(), compression: storage.compression };
        let current = Piece::create(&destination, description, storage.max_backlog, remote)?;
        let mut this = Self {
            current,
            destination,
            storage,
            features,
            kept: VecDeque::new(),
            last_named: SystemTime::UNIX_EPOCH,
            full_size: None,
            has_outgrown: false,
        };
        this.set_limits();
        Ok(this)
    }

    /// Call this when a piece has its context. Every piece repeats that, so each gets at least as
    /// much room again: a smaller size would multiply the output.
    fn set_limits(&mut self) {
        let context = self.current.context_size.load(Ordering::Relaxed);
        self.full_size = self.asked_size().map(|size| size.max(2 * context));
        let alarm = self.full_size.into_iter().chain(self.storage.max_size).min();
        self.current.alarm.store(alarm.unwrap_or(u64::MAX), Ordering::Relaxed);
    }

    fn asked_size(&self) -> Option<u64> {
        if let Some(Rotation::AtSize(size)) = self.storage.rotation { Some(size) } else { None }
    }

    /// Whether the current piece has reached the size that ends it.
    pub fn is_full(&self) -> bool {
        self.full_size.is_some_and(|size| self.current.writer.size() >= size)
    }

    /// Says once that pieces are larger than was asked for, if they are.
    pub fn take_notice(&mut self) -> Option<String> {
        let (asked, full) = self.asked_size().zip(self.full_size)?;
        (full > asked && !std::mem::replace(&mut self.has_outgrown, true)).then(|| {
            let [asked, context] = [asked, full / 2].map(size_text);
            format!(
                "each piece repeats {context} of header, mappings and names, so pieces end at \
                 twice that, and not at {asked}"
            )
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
        self.set_limits();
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
        let (backlog, remote) = (self.storage.max_backlog, self.current.remote.clone());
        let mut next = Piece::create(&destination, description, backlog, remote)?;
        next.writer.publish()?;
        let delivery = session.switch(&mut next)?;
        Ok((std::mem::replace(&mut self.current, next), delivery))
    }

    /// Ends the last piece. [`Self::check`] then tells whether it is complete.
    pub fn finish(&mut self, delivery: Delivery) -> Finished {
        let (counts, bytes) = self.current.finish(delivery);
        // After a rotation that failed, it has a hidden name.
        if self.storage.rotation.is_some()
            || self.storage.timestamped
            || self.current.writer.path() != self.destination.path()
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
