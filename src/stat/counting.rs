//! Running the command, and deciding when counting ends.

use std::ffi::OsString;
use std::process::ExitStatus;
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, RecvTimeoutError, Sender};

use super::counters::{Breakdown, Counters};
use super::tally::{Column, Measurement, RunTotals};
use super::times::CpuTime;
use crate::error::{Error, Result};
use crate::event::Group;
use crate::record::target::{Running, Target, Tasks};
use crate::sys::command::{Command, Stdout};
use crate::sys::switch_repeats::SwitchRepeats;

/// How often attached targets are checked for their end.
const EXIT_POLL: Duration = Duration::from_millis(20);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum RunEnd {
    Signal,
    /// The command of this run has exited.
    Command(u64),
    /// The time is up, or the attached targets have exited.
    Done,
    /// Nobody reads the intervals any more.
    OutputClosed,
}

#[derive(Debug)]
pub(crate) struct CountingOptions {
    pub target: Target,
    /// Empty if there is none.
    pub command: Vec<OsString>,
    pub breakdown: Breakdown,
    /// The number of runs, or 0 for no end.
    pub repeat: u32,
    pub duration: Option<Duration>,
    pub interval: Option<Duration>,
    pub interval_count: Option<u64>,
    /// Make up for the time that an event waited for a counter.
    pub scale: bool,
}

impl CountingOptions {
    /// As in perf, events that cannot follow a command are counted system-wide while it runs.
    pub fn widen_for(&mut self, groups: &[Group]) {
        let events = groups.iter().flat_map(|group| &group.events);
        let mut events = events.filter(|event| event.timer.is_none()).peekable();
        if self.target.tasks == Tasks::Command
            && events.peek().is_some()
            && events.all(|event| event.uncore)
        {
            self.target.tasks = Tasks::All;
        }
    }

    pub fn prepare_command(&self) -> Result<Option<Command>> {
        let prepare = || Command::prepare(&self.command, Stdout::Inherited);
        (!self.command.is_empty()).then(prepare).transpose()
    }
}

/// What shows the counts, and handles signals.
pub(crate) trait Frontend {
    /// The counters have been opened for the first time.
    fn opened(&mut self, counters: &Counters);
    /// Gives false if the reader has gone away.
    fn totals(&mut self, columns: &[Column], totals: &RunTotals) -> Result<bool>;
    /// Likewise, for the interval that ends at `time` and has `earlier` ones before it.
    fn interval(
        &mut self,
        columns: &[Column],
        totals: &RunTotals,
        time: Duration,
        earlier: u64,
    ) -> Result<bool>;
    fn is_interrupted(&self) -> bool;
    /// Ends a command that may still be running.
    fn end_command(&self, command: &mut Command) -> Result<()>;
}

pub(crate) struct Counting<'a> {
    options: &'a CountingOptions,
    running: Option<Running>,
    counters: Counters,
    /// How many have been shown.
    intervals: u64,
    sender: Sender<RunEnd>,
    ends: Receiver<RunEnd>,
}

/// The outcome of one run.
struct CountedRun {
    /// What was counted since the last interval, or else in all.
    measurement: Measurement,
    since_start: Duration,
    end: RunEnd,
    /// The command's, if it ended by itself.
    status: Option<ExitStatus>,
}

impl<'a> Counting<'a> {
    /// Checks that the target exists.
    pub fn new(options: &'a CountingOptions, groups: Vec<Group>) -> Result<Self> {
        if options.target.tasks == Tasks::Command && options.breakdown == Breakdown::PerThread {
            return Err(Error::usage("--per-thread needs threads that are already running")
                .remedy("add -p, -t, -u or -a"));
        }
        options.target.online_cpus()?;
        let (running, counters) = (options.target.find()?, Counters::new(groups));
        let (sender, ends) = crossbeam_channel::unbounded();
        Ok(Self { options, running, counters, intervals: 0, sender, ends })
    }

    /// What to call when a signal asks for the end.
    pub fn stopper(&self) -> impl FnMut() + use<> {
        let sender = self.sender.clone();
        move || _ = sender.send(RunEnd::Signal)
    }

    /// Counts every run, the first with `command`. Gives the status of the last one that failed.
    pub fn run(
        mut self,
        mut command: Option<Command>,
        frontend: &mut impl Frontend,
    ) -> Result<Option<ExitStatus>> {
        let mut summary = RunTotals::default();
        let mut failure = None;
        for number in 1.. {
            let CountedRun { measurement, since_start, end, status } =
                self.run_once(number, command, frontend)?;
            // A later success must not hide a run that failed.
            failure = status.filter(|status| !status.success()).or(failure);
            // A run that was cut short would spoil the means of the whole ones.
            if end != RunEnd::Signal || summary.elapsed.length == 0 {
                summary.add(&self.counters.columns, measurement, self.options.scale);
            }
            let last = end == RunEnd::Signal || number == u64::from(self.options.repeat);
            if last || self.options.repeat == 0 {
                let (summary, columns) = (std::mem::take(&mut summary), &self.counters.columns);
                let is_read = match self.options.interval {
                    None => frontend.totals(columns, &summary)?,
                    Some(_) if end == RunEnd::OutputClosed || self.has_all_intervals() => false,
                    Some(_) => frontend.interval(columns, &summary, since_start, self.intervals)?,
                };
                if last || !is_read {
                    break;
                }
            }
            command = self.options.prepare_command()?;
        }
        Ok(failure)
    }

    fn run_once(
        &mut self,
        number: u64,
        mut command: Option<Command>,
        frontend: &mut impl Frontend,
    ) -> Result<CountedRun> {
        let pid = command.as_ref().map(Command::pid);
        self.counters.open(
            &self.options.target,
            self.running.as_ref(),
            pid,
            self.options.breakdown,
        )?;
        if number == 1 {
            frontend.opened(&self.counters);
        }
        if let Some(command) = &command {
            let sender = self.sender.clone();
            command.on_exit(move || _ = sender.send(RunEnd::Command(number)))?;
        }
        let cpu_before = CpuTime::of_children();
        let start = Instant::now();
        if self.options.target.tasks != Tasks::Command {
            self.counters.set_enabled(true)?;
        }
        command.iter_mut().try_for_each(Command::release)?;
        let mut last_read = start;
        let outcome = self.wait(number, start, &mut last_read, frontend).and_then(|end| {
            self.counters.set_enabled(false)?;
            Ok((end, Instant::now(), self.counters.read()?))
        });
        // Ctrl-C ends the command too, and that may be noticed first.
        let mut interrupted = frontend.is_interrupted();
        let mut status = None;
        match (&mut command, &outcome) {
            (Some(command), Ok((RunEnd::Command(_), ..))) if !interrupted => {
                status = Some(command.wait()?)
            }
            (Some(command), _) => frontend.end_command(command)?,
            (None, _) => {}
        }
        interrupted |= frontend.is_interrupted();
        let (end, now, counts) = outcome?;
        let cpu_after = CpuTime::of_children()
            .filter(|_| self.options.target.tasks == Tasks::Command && last_read == start);
        let cpu_time = cpu_after.zip(cpu_before).map(|(after, before)| after.since(before));
        Ok(CountedRun {
            measurement: Measurement { counts, elapsed: now - last_read, cpu_time },
            since_start: now - start,
            end: if interrupted { RunEnd::Signal } else { end },
            status,
        })
    }

    /// Prints intervals until something ends the run.
    fn wait(
        &mut self,
        run: u64,
        start: Instant,
        last_read: &mut Instant,
        frontend: &mut impl Frontend,
    ) -> Result<RunEnd> {
        let deadline = self.options.duration.map(|duration| start + duration);
        let mut next_print = self.options.interval.map(|interval| start + interval);
        // With a command, it alone sets the duration.
        let polls = self.running.is_some() && self.options.command.is_empty();
        let mut repeats = self.running.is_some().then(SwitchRepeats::new);
        loop {
            let next_poll = polls.then(|| Instant::now() + EXIT_POLL);
            let wakes = [deadline, next_print, next_poll, repeats.as_ref().map(SwitchRepeats::due)];
            let received = match wakes.into_iter().flatten().min() {
                Some(wake) => self.ends.recv_deadline(wake),
                None => self.ends.recv().map_err(RecvTimeoutError::from),
            };
            match received {
                // The command of an earlier run had to be stopped, and has ended only now.
                Ok(RunEnd::Command(number)) if number != run => continue,
                Ok(end) => return Ok(end),
                Err(_) => {}
            }
            if repeats.as_mut().is_some_and(SwitchRepeats::take_due) {
                self.counters.repeat_start()?;
            }
            let now = Instant::now();
            if deadline.is_some_and(|deadline| now >= deadline)
                || polls && self.running.as_mut().is_some_and(Running::all_exited)
            {
                return Ok(RunEnd::Done);
            }
            let Some((due, interval)) =
                next_print.filter(|&due| now >= due).zip(self.options.interval)
            else {
                continue;
            };
            let elapsed = now - std::mem::replace(last_read, now);
            let measurement =
                Measurement { counts: self.counters.read()?, elapsed, cpu_time: None };
            let mut summary = RunTotals::default();
            summary.add(&self.counters.columns, measurement, self.options.scale);
            if !frontend.interval(&self.counters.columns, &summary, now - start, self.intervals)? {
                return Ok(RunEnd::OutputClosed);
            }
            self.intervals += 1;
            if self.has_all_intervals() {
                return Ok(RunEnd::Done);
            }
            // Keep to the grid, and skip the marks that a stall has passed.
            let missed = (now - due).div_duration_f64(interval).floor();
            next_print = Some(due + interval.mul_f64(missed + 1.0));
        }
    }

    fn has_all_intervals(&self) -> bool {
        self.options.interval_count == Some(self.intervals)
    }
}
