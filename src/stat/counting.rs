//! Running the command, and deciding when counting starts and ends.

use std::ffi::OsStr;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, RecvTimeoutError, Sender};

use super::counters::{Breakdown, Counters};
use super::options::CountingOptions;
use super::tally::{Column, Measurement, RunTotals};
use super::times::CpuTime;
use crate::error::{Error, ErrorKind, Result};
use crate::event::Group;
use crate::record::target::{Running, Tasks};
use crate::sys::command::{Command, Stdout};
use crate::sys::switch_repeats::SwitchRepeats;

/// How often attached targets are checked for their end.
const EXIT_POLL: Duration = Duration::from_millis(20);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum RunEnd {
    Signal,
    /// The command of the run with this number has exited.
    Command(u64),
    /// The time is up, or the attached targets have exited.
    Done,
    /// Nobody reads the intervals any more.
    OutputClosed,
}

/// What shows the counts, and handles signals.
pub(crate) trait CountingFrontend {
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
    /// The number of the current run, from 1.
    run: u64,
    /// When it started to count.
    start: Instant,
    /// All that has been read of it.
    whole: Measurement,
    repeats: Option<SwitchRepeats>,
    /// How many have been shown.
    intervals: u64,
    /// The runs that have not been shown yet.
    totals: RunTotals,
    sender: Sender<RunEnd>,
    ends: Receiver<RunEnd>,
}

impl<'a> Counting<'a> {
    /// Checks that the target exists.
    pub fn new(options: &'a CountingOptions, groups: Vec<Group>) -> Result<Self> {
        if options.target.tasks == Tasks::Command && options.breakdown == Breakdown::PerThread {
            return Err(Error::usage("--per-thread needs threads that are already running")
                .remedy("add -p, -t, -u or -a"));
        }
        options.target.online_cpus()?;
        let (running, mut counters) = (options.target.find()?, Counters::new(groups));
        counters.is_delayed = options.delay.is_some();
        let (sender, ends) = crossbeam_channel::unbounded();
        Ok(Self {
            options,
            running,
            counters,
            run: 0,
            start: Instant::now(),
            whole: Measurement::default(),
            repeats: None,
            intervals: 0,
            totals: RunTotals::default(),
            sender,
            ends,
        })
    }

    /// What to call when a signal asks for the end.
    pub fn stopper(&self) -> impl FnMut() + use<> {
        let sender = self.sender.clone();
        move || _ = sender.send(RunEnd::Signal)
    }

    /// Counts every run, the first with `command`. Gives the status of the last one that failed.
    pub fn run(
        mut self,
        command: Option<Command>,
        frontend: &mut impl CountingFrontend,
    ) -> Result<Option<ExitStatus>> {
        let outcome = self.run_all(command, frontend);
        // An error must not lose the runs before it.
        let shown = self.show_totals(frontend);
        outcome.and_then(|failure| shown.map(|_| failure))
    }

    fn run_all(
        &mut self,
        mut first: Option<Command>,
        frontend: &mut impl CountingFrontend,
    ) -> Result<Option<ExitStatus>> {
        let options = self.options;
        let mut failure = None;
        loop {
            run_hook("--pre", options.pre.as_deref(), frontend)?;
            if frontend.is_interrupted() {
                return Ok(failure);
            }
            self.run += 1;
            let command = if self.run == 1 { first.take() } else { options.prepare_command()? };
            let (end, status) = self.run_once(command, frontend)?;
            let whole = std::mem::take(&mut self.whole);
            let is_wanted = options.interval.is_none() || options.summary;
            // A run that was cut short would spoil the means of the whole ones.
            if is_wanted && (end != RunEnd::Signal || self.totals.run_times.is_empty()) {
                self.totals.add(&self.counters.columns, whole, options.scale);
            }
            match status.filter(|status| !status.success()) {
                // A later success must not hide a run that failed.
                Some(status) => failure = Some(status),
                None => run_hook("--post", options.post.as_deref(), frontend)?,
            }
            let is_last = end == RunEnd::Signal || self.run == u64::from(options.repeat);
            if is_last || frontend.is_interrupted() {
                return Ok(failure);
            }
            if options.repeat == 0 && !self.show_totals(frontend)? {
                return Ok(failure);
            }
        }
    }

    /// Gives the command's status too, if it ended by itself.
    fn run_once(
        &mut self,
        mut command: Option<Command>,
        frontend: &mut impl CountingFrontend,
    ) -> Result<(RunEnd, Option<ExitStatus>)> {
        let CountingOptions { target, breakdown, interval, .. } = self.options;
        let pid = command.as_ref().map(Command::pid);
        self.counters.open(target, self.running.as_ref(), pid, *breakdown)?;
        if self.run == 1 {
            frontend.opened(&self.counters);
        }
        if let Some(command) = &command {
            let (sender, run) = (self.sender.clone(), self.run);
            command.on_exit(move || _ = sender.send(RunEnd::Command(run)))?;
        }
        let cpu_before = CpuTime::of_children().filter(|_| target.tasks == Tasks::Command);
        let early_end = self.begin(command.as_mut())?;
        let outcome = early_end.map_or_else(|| self.count(frontend), Ok).and_then(|end| {
            self.counters.set_enabled(false)?;
            let has_rest = end != RunEnd::OutputClosed && !self.has_all_intervals();
            Ok((end, has_rest.then(|| self.read()).transpose()?))
        });
        // Ctrl-C ends the command too, and that may be noticed first.
        let mut interrupted = frontend.is_interrupted();
        let mut status = None;
        match (&mut command, &outcome) {
            (Some(command), Ok((RunEnd::Command(_), _))) if !interrupted => {
                status = Some(command.wait()?)
            }
            (Some(command), _) => frontend.end_command(command)?,
            (None, _) => {}
        }
        interrupted |= frontend.is_interrupted();
        let (end, rest) = outcome?;
        let cpu_time = CpuTime::of_children().zip(cpu_before);
        self.whole.cpu_time = cpu_time.map(|(after, before)| after.since(before));
        if let Some(rest) = rest.filter(|_| interval.is_some()) {
            let cpu_time = self.whole.cpu_time.filter(|_| self.intervals == 0);
            self.show_interval(Measurement { cpu_time, ..rest }, frontend)?;
        }
        Ok((if interrupted { RunEnd::Signal } else { end }, status))
    }

    /// Starts the command and the counters. Gives the end of a run that did not outlast the delay.
    fn begin(&mut self, command: Option<&mut Command>) -> Result<Option<RunEnd>> {
        let release = || command.map_or(Ok(()), Command::release);
        (self.start, self.repeats) = (Instant::now(), None);
        let Some(delay) = self.options.delay else {
            if self.options.target.tasks != Tasks::Command {
                self.enable()?;
            }
            return release().map(|()| None);
        };
        release()?;
        let end = self.wait_until(Some(Instant::now() + delay))?;
        self.start = Instant::now();
        if end.is_none() {
            self.enable()?;
        }
        Ok(end)
    }

    fn enable(&mut self) -> Result<()> {
        self.counters.set_enabled(true)?;
        let follows_threads = self.running.is_some() || self.options.target.tasks == Tasks::Command;
        self.repeats = follows_threads.then(SwitchRepeats::new);
        Ok(())
    }

    /// Shows intervals until something ends the run.
    fn count(&mut self, frontend: &mut impl CountingFrontend) -> Result<RunEnd> {
        let deadline = self.options.duration.map(|duration| self.start + duration);
        loop {
            // Keep to the grid, and skip the marks that a stall has passed.
            let next_print = self.options.interval.map(|interval| {
                let into_interval = self.whole.elapsed.as_nanos() % interval.as_nanos();
                self.start + self.whole.elapsed + interval
                    - Duration::from_nanos(into_interval as u64)
            });
            if let Some(end) = self.wait_until(deadline.into_iter().chain(next_print).min())? {
                return Ok(end);
            }
            if deadline.is_some_and(|deadline| Instant::now() >= deadline) {
                return Ok(RunEnd::Done);
            }
            let measurement = self.read()?;
            if !self.show_interval(measurement, frontend)? {
                return Ok(RunEnd::OutputClosed);
            }
            if self.has_all_intervals() {
                return Ok(RunEnd::Done);
            }
        }
    }

    /// Gives `None` if `time` comes before anything ends the run.
    fn wait_until(&mut self, time: Option<Instant>) -> Result<Option<RunEnd>> {
        // With a command, it alone sets the duration.
        let polls = self.running.is_some() && self.options.command.is_empty();
        loop {
            let next_poll = polls.then(|| Instant::now() + EXIT_POLL);
            let wakes = [time, next_poll, self.repeats.as_ref().map(SwitchRepeats::due)];
            let received = match wakes.into_iter().flatten().min() {
                Some(wake) => self.ends.recv_deadline(wake),
                None => self.ends.recv().map_err(RecvTimeoutError::from),
            };
            match received {
                // The command of an earlier run had to be stopped, and has ended only now.
                Ok(RunEnd::Command(run)) if run != self.run => continue,
                Ok(end) => return Ok(Some(end)),
                Err(_) => {}
            }
            if self.repeats.as_mut().is_some_and(SwitchRepeats::take_due) {
                self.counters.repeat_start()?;
            }
            if polls && self.running.as_mut().is_some_and(Running::all_exited) {
                return Ok(Some(RunEnd::Done));
            }
            if time.is_some_and(|time| Instant::now() >= time) {
                return Ok(None);
            }
        }
    }

    /// What was counted since the last call in this run.
    fn read(&mut self) -> Result<Measurement> {
        let elapsed = self.start.elapsed().saturating_sub(self.whole.elapsed);
        let measurement = Measurement { elapsed, counts: self.counters.read()?, cpu_time: None };
        self.whole.extend(&measurement);
        Ok(measurement)
    }

    /// Gives false if the reader has gone away.
    fn show_interval(
        &mut self,
        measurement: Measurement,
        frontend: &mut impl CountingFrontend,
    ) -> Result<bool> {
        let mut totals = RunTotals::default();
        totals.add(&self.counters.columns, measurement, self.options.scale);
        self.intervals += 1;
        frontend.interval(&self.counters.columns, &totals, self.whole.elapsed, self.intervals - 1)
    }

    /// Gives false if the reader has gone away.
    fn show_totals(&mut self, frontend: &mut impl CountingFrontend) -> Result<bool> {
        let totals = std::mem::take(&mut self.totals);
        Ok(totals.run_times.is_empty() || frontend.totals(&self.counters.columns, &totals)?)
    }

    fn has_all_intervals(&self) -> bool {
        self.options.interval_count == Some(self.intervals)
    }
}

/// Runs the shell command of `flag` to its end.
fn run_hook(flag: &str, script: Option<&OsStr>, frontend: &impl CountingFrontend) -> Result<()> {
    let Some(script) = script else { return Ok(()) };
    let arguments = ["/bin/sh".into(), "-c".into(), script.into()];
    let mut shell = Command::prepare(&arguments, Stdout::Inherited)?;
    shell.release()?;
    let status = shell.wait()?;
    // Ctrl-C ends the shell too, which is no failure of its own.
    if status.success() || status.signal().is_some() && frontend.is_interrupted() {
        return Ok(());
    }
    Err(Error::new(ErrorKind::Other, format!("the command of {flag} failed ({status})"))
        .remedy("correct it, or end it with `|| true` if it may fail"))
}
