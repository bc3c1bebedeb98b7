//! A recording from start to end: a session, its files, and the loop that steers both.

use std::collections::VecDeque;
use std::sync::Mutex;
use std::sync::mpsc::Receiver;
use std::time::{Duration, Instant};

use super::features;
use super::idle_parent::IdleParents;
use super::options::{Options, Rotation, Switch};
use super::output::{Finished, Output};
use super::remote::{Envelope, Order, Remote};
use super::session::{Prepared, Session};
use super::summary::{Ending, Summary};
use super::syntax::UNWOUND_STACK_SIZE;
use super::trigger::Trigger;
use super::update::{Counts, Observer, Update};
use crate::data::write::Destination;
use crate::error::{Error, ErrorKind, Result};
use crate::event::CallGraph;
use crate::sys::command::Command;
use crate::sys::poison::IgnorePoison;
use crate::sys::scheduling::RealTime;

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
        let Self { options, remote, orders } = self;
        options.check()?;
        let Options { mut capture, storage, duration, schedule, triggers, real_time, stage_maker } =
            options;
        if let Some(make) = stage_maker {
            if !matches!(capture.call_graph, CallGraph::Dwarf { .. }) {
                capture.call_graph = CallGraph::Dwarf { stack_size: UNWOUND_STACK_SIZE };
            }
            capture.stage = capture.stage.take().or_else(|| Some(make(&capture)));
        }
        let orders = orders.into_inner().ignore_poison();
        let destination = Destination::check(&storage.path, storage.directory)?
            .with_patience(remote.patience.clone());
        if (storage.rotation.is_some() || storage.timestamped) && !destination.is_on_disk() {
            let what = if storage.timestamped { "renamed" } else { "split into pieces" };
            return Err(Error::usage(format!("{} cannot be {what}", destination.path().display()))
                .remedy("name a file or directory with -o"));
        }
        let is_one_file = destination.is_on_disk() && !destination.is_directory();
        if storage.max_backlog.is_some() && (!is_one_file || storage.compression.is_some()) {
            return Err(Error::usage("samples wait in memory only for a single uncompressed file")
                .remedy("leave out --max-backlog"));
        }
        // Every thread that starts from here on inherits the priority. The command does not.
        let _priority = real_time.map(RealTime::enter).transpose()?;
        let prepared = Prepared::new(&capture, command.as_deref(), observer)?;
        let trigger = (!triggers.is_empty())
            .then(|| {
                Trigger::start(triggers, &capture, command.as_deref(), remote.clone(), observer)
            })
            .transpose()?;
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
        let idle_parents = IdleParents::watch(&capture);
        observer(Update::Started);
        let timers = Timers {
            end: duration.and_then(|duration| started.checked_add(duration)),
            started,
            switches: schedule.into(),
            flush: started + FLUSH_INTERVAL,
            piece_start: started,
        };
        let mut run = Steering {
            session,
            trigger,
            idle_parents,
            output,
            timers,
            rotates,
            observer,
            earlier: Earlier::default(),
        };
        let ending = run.steer(&orders);
        let summary = run.finish(ending)?;
        let notices = capture.stage.iter().flat_map(|stage| stage.take_notices());
        notices.for_each(|text| observer(Update::Notice(&text)));
        Ok(Summary { stage_warning: capture.stage.and_then(|stage| stage.warning()), ..summary })
    }
}

struct Timers {
    started: Instant,
    end: Option<Instant>,
    switches: VecDeque<Switch>,
    flush: Instant,
    piece_start: Instant,
}

/// The pieces that are complete.
#[derive(Default)]
struct Earlier {
    pieces: usize,
    counts: Counts,
    bytes: u64,
}

struct Steering<'a, 'o> {
    session: Session,
    trigger: Option<Trigger>,
    /// Until it has given its notice.
    idle_parents: Option<IdleParents>,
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
        let Timers { started, end, switches, flush, piece_start } = &self.timers;
        let tick = (piece_start.elapsed() / 4).clamp(FIRST_TICK, LATER_TICK);
        let look = self.session.is_attached().then(|| Instant::now() + tick);
        let switch = switches.front().map(|switch| *started + switch.after);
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
        let elapsed = now - self.timers.started;
        while let Some(switch) = self.timers.switches.pop_front_if(|it| elapsed >= it.after) {
            self.session.set_enabled(switch.enabled, None)?;
        }
        if self.idle_parents.as_ref().is_some_and(IdleParents::is_due) {
            self.look_at_children();
        }
        self.session.repeat_switch()?;
        if now >= self.timers.flush {
            self.flush()?;
        }
        let size = self.output.current.writer.size();
        if self.output.storage.max_size.is_some_and(|limit| size >= limit) {
            return Ok(Some(Ending::MaxSize));
        }
        if self.output.is_full()
            || self.piece_deadline().is_some_and(|due| now >= due)
            || self.trigger.as_ref().is_some_and(Trigger::has_fired)
        {
            self.rotate()?;
        }
        Ok(None)
    }

    fn look_at_children(&mut self) {
        if let Some(notice) = self.idle_parents.as_mut().and_then(IdleParents::look) {
            (self.observer)(Update::Notice(&notice));
            self.idle_parents = None;
        }
    }

    fn flush(&mut self) -> Result<()> {
        self.trigger.iter_mut().try_for_each(Trigger::flush)?;
        let counts = self.session.flush(&mut self.output.current, self.observer)?;
        let piece = &mut self.output.current;
        // Every ring has been drained since the last marker, so nothing older can follow.
        if !self.session.has_older_records() {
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
        };
        self.output.take_notice().iter().for_each(|text| (self.observer)(Update::Notice(text)));
        Ok(())
    }

    /// Acts on what has happened since the last flush.
    fn catch_up(&mut self) -> Result<()> {
        self.look_at_children();
        self.trigger.iter_mut().try_for_each(Trigger::flush)?;
        if self.trigger.take().is_some_and(|trigger| trigger.has_fired()) {
            self.rotate()?;
        }
        self.session.follow_cpus(&mut self.output.current, self.observer)
    }

    /// Also after an error: what the rings still hold is then written if possible, or counted.
    fn finish(mut self, ending: Result<Ending>) -> Result<Summary> {
        let ending = ending.and_then(|ending| self.catch_up().map(|()| ending));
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
