//! The files of a recording, as a session's sink, and their rotation.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use prec_kernel_abi::feature::{Accounts, EventDesc, bit};
use zerocopy::IntoBytes;

use super::options::{Rotation, Storage};
use super::remote::{Order, Remote};
use super::session::{Delivery, Session};
use super::sink::{RecordSink, Sink};
use crate::data::write::{
    Description, Destination, Features, RecordWriter, Writer, hidden_sibling, remove_recording,
};
use crate::error::Result;
use crate::sys::clock;

/// The recording, or the piece of it that is being written.
pub(super) struct Piece {
    pub writer: Writer,
    /// At this size the recorder has to act, and cannot wait for its next look.
    alarm: Option<(u64, Remote)>,
}

struct PieceWriter {
    writer: RecordWriter,
    alarm: Option<(u64, Remote)>,
}

impl RecordSink for PieceWriter {
    fn write(&mut self, runs: &[&[u8]]) -> Result<()> {
        let size = self.writer.write(runs)?;
        if let Some((_, remote)) = self.alarm.take_if(|(limit, _)| size >= *limit) {
            remote.send(Order::Wake);
        }
        Ok(())
    }
}

impl Sink for Piece {
    fn ring(&mut self) -> Result<Box<dyn RecordSink>> {
        Ok(Box::new(PieceWriter { writer: self.writer.ring()?, alarm: self.alarm.clone() }))
    }

    fn side_band(&mut self) -> Box<dyn RecordSink> {
        Box::new(PieceWriter { writer: self.writer.side_band(), alarm: None })
    }

    fn add_ids(&mut self, event: usize, ids: &[u64]) -> Result<()> {
        self.writer.add_ids(event, ids)
    }
}

impl Piece {
    /// Gives the final size.
    pub fn finish(&mut self, Delivery { counts, times }: Delivery) -> Result<u64> {
        let (first, last) = times.unwrap_or_default();
        self.writer.update_feature(bit::SAMPLE_TIME, [first, last].as_bytes().to_vec());
        self.writer.finish(&Accounts {
            complete: true,
            samples: counts.samples,
            lost_samples: counts.lost_samples,
            discarded_samples: counts.discarded_samples,
            lost_side_band: counts.lost_side_band,
            throttles: counts.throttles,
            ring_file_sizes: Vec::new(),
        })
    }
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
        let alarm =
            rotation_size.into_iter().chain(storage.max_size).min().map(|size| (size, remote));
        let description =
            Description { events, features: features.clone(), compression: storage.compression };
        let current = Piece { writer: Writer::create(&destination, description)?, alarm };
        Ok(Self {
            current,
            destination,
            storage,
            features,
            kept: VecDeque::new(),
            last_named: SystemTime::UNIX_EPOCH,
        })
    }

    /// Starts a new piece. Gives the path, contents and size of the one that this completes.
    pub fn rotate(&mut self, session: &mut Session) -> Result<(PathBuf, Delivery, u64)> {
        // A piece gets its name only when it is complete, for programs that watch for pieces.
        let path = self.destination.path().to_owned();
        self.current.writer.rename(&hidden_sibling(&path, "piece"))?;
        let (mut piece, delivery) = match self.switch(session, &path) {
            Ok(switched) => switched,
            Err(error) => {
                let name = self.next_name();
                self.current.writer.rename(&name)?;
                return Err(error);
            }
        };
        let size = piece.finish(delivery);
        let name = self.next_name();
        piece.writer.rename(&name)?;
        self.expire(&name)?;
        Ok((name, delivery, size?))
    }

    /// Gives the piece that was current.
    fn switch(&mut self, session: &mut Session, path: &Path) -> Result<(Piece, Delivery)> {
        let destination = Destination::check(path, self.destination.is_directory())?;
        let description = Description {
            events: session.events(),
            features: self.features.clone(),
            compression: self.storage.compression,
        };
        let mut next = Piece {
            writer: Writer::create(&destination, description)?,
            alarm: self.current.alarm.clone(),
        };
        next.writer.publish()?;
        let delivery = session.switch(&mut next)?;
        Ok((std::mem::replace(&mut self.current, next), delivery))
    }

    /// Completes the last piece, and gives its path and size.
    pub fn finish(mut self, delivery: Delivery) -> Result<(PathBuf, u64)> {
        let size = self.current.finish(delivery)?;
        if self.storage.rotation.is_none() {
            return Ok((self.destination.path().to_owned(), size));
        }
        let name = self.next_name();
        self.current.writer.rename(&name)?;
        self.expire(&name)?;
        Ok((name, size))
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

    /// Deletes the pieces that `newest` pushes past the limit.
    fn expire(&mut self, newest: &Path) -> Result<()> {
        let Some(limit) = self.storage.max_pieces else { return Ok(()) };
        self.kept.push_back(newest.to_owned());
        let excess = self.kept.len().saturating_sub(limit);
        self.kept.drain(..excess).try_for_each(|oldest| remove_recording(&oldest))
    }
}
