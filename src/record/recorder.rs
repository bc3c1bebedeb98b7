//! A recording from start to end: a session, its files, and the loop that steers both.

use std::collections::VecDeque;
use std::sync::Mutex;
use std::sync::mpsc::Receiver;
use std::time::{Duration, Instant};

use super::features;
use super::options::{Options, Rotation};
use super::output::{Finished, Output};
use super::remote::{Envelope, Order, Remote};
use super::session::{Prepared, Session};
use super::summary::{Ending, Summary};
use super::update::{Counts, Observer, Update};
use crate::data::write::{COMPRESSION_LEVELS, Destination};
use crate::error::{Error, ErrorKind, Result};
use crate::sys::command::Command;
use crate::sys::poison::IgnorePoison;

/// How often the recorder looks whether attached targets have exited: at first, and after a while.
const FIRST_TICK: Duration = Duration::from_millis(50);
const LATER_TICK: Duration = Duration::from_millis(250);
/// How often every ring is drained, full or not. A kill loses no more than this.
const FLUSH_INTERVAL: Duration = Duration::from_millis(500);

/// Makes one recording.
///
/// While it runs, the process's soft limit on descriptors is raised to the hard limit.
#[derive(Debug)]
pub struct Recorder {
    options: Options,
    remote: Remote,
    /// The lock only makes the recorder `Sync`.
    orders: Mutex<Receiver<Envelope>>,
}

impl Recorder {
    /// Does nothing yet: see [`Self::run`].
    pub fn new(options: Options) -> Self {
        let (remote, orders) = Remote::channel();
        Self { options, remote, orders: orders.into() }
    }

    /// A way to stop the recording from another thread.
    pub fn remote(&self) -> Remote {
        self.remote.clone()
    }

    /// Records until the duration is over, the targets have exited, or [`Remote::stop`].
    ///
    /// An earlier recording at the output path moves to `NAME.old`. If recording cannot start,
    /// it stays where it is.
    pub fn run(self) -> Result<Summary> {
        self.run_with(None, &mut |_| ())
    }

    /// Releases `command` once everything is ready. Its exit also ends the recording.
    pub(crate) fn run_with(
        self,
        command: Option<&mut Command>,
        observer: &mut Observer,
    ) -> Result<Summary> {
        let Self { options: Options { capture, storage, duration, schedule }, remote, orders } =
            self;
        let orders = orders.into_inner().ignore_poison();
        let destination = Destination::check(&storage.path, storage.directory)?
            .with_patience(remote.patience.clone());
        if storage.compression.is_some_and(|level| !COMPRESSION_LEVELS.contains(&level)) {
            return Err(Error::usage("that is not a zstd level").remedy("choose one from 1 to 22"));
        }
        if storage.rotation.is_some() && !destination.is_on_disk() {
            return Err(Error::usage(format!(
                "{} cannot be split into pieces",
                destination.path().display()
            ))
            .remedy("name a file or directory with -o"));
        }
        let prepared = Prepared::new(&capture, command.as_deref(), observer)?;
        let features = features::describe(&prepared.plan, &storage.command_line, capture.clock)?;
        let rotates = storage.rotation.is_some() || capture.overwrite && destination.is_on_disk();
        let mut output =
            Output::create(destination, storage, prepared.events(), features, remote.clone())?;
        let session = Session::start(prepared, &mut output.current, rotates, observer)?;
        output.check()?;
        let started = Instant::now();
        if let Some(command) = command {
            command.release()?;
            command.on_exit(move || remote.send(Order::CommandExited))?;
        }
        output.current.writer.publish()?;
        observer(Update::Started);
        let timers = Timers {
            end: duration.and_then(|duration| started.checked_add(duration)),
            switches: schedule
                .into_iter()
                .map(|(after, enabled)| (started + after, enabled))
                .collect(),
            flush: started + FLUSH_INTERVAL,
            piece_start: started,
        };
        let mut run =
            Steering { session, output, timers, rotates, observer, earlier: Earlier::default() };
        let ending = run.steer(&orders);
        run.finish(ending)
    }
}

struct Timers {
    end: Option<Instant>,
    switches: VecDeque<(Instant, bool)>,
    flush: Instant,
    piece_start: Instant,
}

/// The pieces that are complete.
#[derive(Default)]
struct Earlier {
    pieces: usize,
    counts: Counts,
    bytes: u64,
    /// The size of the current piece with only its context in it.
    context_size: u64,
}

struct Steering<'a, 'o> {
    session: Session,
    output: Output,
    timers: Timers,
    rotates: bool,
    earlier: Earlier,
    observer: &'a mut Observer<'o>,
}

impl Steering<'_, '_> {
    fn steer(&mut self, orders: &Receiver<Envelope>) -> Result<Ending> {
        loop {
            if let Ok((order, done)) =
                orders.recv_timeout(self.next_deadline().saturating_duration_since(Instant::now()))
            {
                let outcome = self.carry_out(order);
                done.into_iter().for_each(|done| _ = done.send(outcome.clone().map(drop)));
                match outcome {
                    Ok(Some(ending)) => return Ok(ending),
                    // A mistaken order is its sender's to report, and no reason to stop.
                    Err(error) if error.kind() != ErrorKind::Usage => return Err(error),
                    _ => {}
                }
            }
            if let Some(ending) = self.check_limits()? {
                return Ok(ending);
            }
        }
    }

    fn next_deadline(&self) -> Instant {
        let Timers { end, switches, flush, piece_start } = &self.timers;
        let tick = (piece_start.elapsed() / 4).clamp(FIRST_TICK, LATER_TICK);
        let look = self.session.is_attached().then(|| Instant::now() + tick);
        let switch = switches.front().map(|switch| switch.0);
        let deadlines = [*end, switch, self.session.next_repeat(), look, self.piece_deadline()];
        deadlines.into_iter().flatten().fold(*flush, Instant::min)
    }

    fn piece_deadline(&self) -> Option<Instant> {
        let Some(Rotation::Every(interval)) = self.output.storage.rotation else { return None };
        self.timers.piece_start.checked_add(interval)
    }

    fn carry_out(&mut self, order: Order) -> Result<Option<Ending>> {
        match order {
            Order::Stop => return Ok(Some(Ending::Stopped)),
            Order::CommandExited => return Ok(Some(Ending::CommandExited)),
            Order::SetEnabled(enabled, name) => {
                self.session.set_enabled(enabled, name.as_deref())?
            }
            Order::Rotate if self.rotates => self.rotate()?,
            Order::Rotate => {
                return Err(Error::usage("this recording has no pieces")
                    .remedy("record to a file, with --switch-output or --overwrite"));
            }
            Order::Wake => {}
        }
        Ok(None)
    }

    fn check_limits(&mut self) -> Result<Option<Ending>> {
        self.session.check()?;
        self.output.check()?;
        let now = Instant::now();
        if self.timers.end.is_some_and(|end| now >= end) {
            return Ok(Some(Ending::Duration));
        }
        if self.session.targets_exited() {
            return Ok(Some(Ending::TargetsExited));
        }
        while let Some((_, enabled)) = self.timers.switches.pop_front_if(|switch| now >= switch.0) {
            self.session.set_enabled(enabled, None)?;
        }
        self.session.repeat_switch()?;
        if now >= self.timers.flush {
            self.flush()?;
        }
        let size = self.output.current.writer.size();
        if self.output.storage.max_size.is_some_and(|limit| size >= limit) {
            return Ok(Some(Ending::MaxSize));
        }
        let is_full =
            matches!(self.output.storage.rotation, Some(Rotation::AtSize(limit)) if size >= limit);
        if is_full && size > self.earlier.context_size
            || self.piece_deadline().is_some_and(|due| now >= due)
        {
            self.rotate()?;
        }
        Ok(None)
    }

    fn flush(&mut self) -> Result<()> {
        let counts = self.session.flush(&mut self.output.current, self.observer)?;
        let piece = &mut self.output.current;
        // Every ring has been drained since the last marker, so nothing older can follow.
        if !self.session.holds_samples() {
            piece.end_round()?;
        }
        (self.observer)(Update::Progress {
            counts,
            bytes: self.earlier.bytes + piece.writer.size(),
        });
        self.timers.flush = Instant::now() + FLUSH_INTERVAL;
        Ok(())
    }

    fn rotate(&mut self) -> Result<()> {
        self.timers.piece_start = Instant::now();
        let Finished { path, counts, bytes } = self.output.rotate(&mut self.session)?;
        (self.observer)(Update::Piece { path: &path, counts, bytes });
        self.earlier = Earlier {
            pieces: self.earlier.pieces + 1,
            counts: self.earlier.counts + counts,
            bytes: self.earlier.bytes + bytes,
            context_size: self.output.current.writer.size(),
        };
        Ok(())
    }

    /// Also after an error: what the rings still hold is then written if possible, or counted.
    fn finish(mut self, ending: Result<Ending>) -> Result<Summary> {
        // A CPU that has come online since the last flush has a gap too.
        let ending = ending.and_then(|ending| {
            self.session.follow_cpus(&mut self.output.current, self.observer).map(|()| ending)
        });
        let ending = ending.unwrap_or_else(|error| {
            self.output.current.fail(error);
            Ending::Failure
        });
        let delivery =
            self.session.finish().or_else(|error| self.output.check().and(Err(error)))?;
        let Finished { path, counts, bytes } = self.output.finish(delivery);
        let (counts, bytes) = (self.earlier.counts + counts, self.earlier.bytes + bytes);
        let summary = Summary::new(path, counts, bytes, self.earlier.pieces + 1, ending);
        self.output.check().inspect_err(|_| (self.observer)(Update::Failed(&summary)))?;
        Ok(summary)
    }
}
