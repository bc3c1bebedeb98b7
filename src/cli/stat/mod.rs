//! `prec stat`: running the command, and deciding when counting ends.

mod args;
mod layout;
mod report;

use std::process::{ExitCode, ExitStatus};
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, RecvTimeoutError, Sender};

pub(in crate::cli) use args::{Args, EXAMPLES};
use report::Report;

use crate::cli::signals::StopSignals;
use crate::cli::{exit, message};
use crate::error::{Error, Result};
use crate::record::target::{Running, Target, Tasks};
use crate::stat::times::CpuTime;
use crate::stat::{Breakdown, Counters, Measurement, Summary};
use crate::sys::command::{Command, Stdout};
use crate::sys::switch_repeats::SwitchRepeats;

/// How often attached targets are checked for their end.
const EXIT_POLL: Duration = Duration::from_millis(20);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum End {
    Signal,
    /// The command of this run has exited.
    Command(u64),
    /// The time is up, or the attached targets have exited.
    Done,
    /// Nobody reads the intervals any more.
    OutputClosed,
}

pub(super) fn run(args: &Args) -> Result<ExitCode> {
    let mut target = args.target.target(!args.command.is_empty())?;
    let groups = args.groups(target.tasks == Tasks::All)?;
    let mut events = groups
        .iter()
        .flat_map(|group| &group.events)
        .filter(|event| event.timer.is_none())
        .peekable();
    // As in perf: events that cannot follow a command are counted system-wide while it runs.
    if target.tasks == Tasks::Command && events.peek().is_some() && events.all(|event| event.uncore)
    {
        target.tasks = Tasks::All;
    }
    if target.tasks == Tasks::Command && args.breakdown() == Breakdown::PerThread {
        return Err(Error::usage("--per-thread needs threads that are already running")
            .remedy("add -p, -t, -u or -a"));
    }
    target.online_cpus()?;
    let running = target.find()?;
    let report = Report::open(args, &target)?;
    let command = prepare(args)?;
    let (sender, ends) = crossbeam_channel::unbounded();
    let on_signal = sender.clone();
    let signals = StopSignals::install(move || _ = on_signal.send(End::Signal))?;
    let counters = Counters::new(groups);
    Session { args, target, running, counters, report, signals, sender, ends }.repeat(command)
}

fn prepare(args: &Args) -> Result<Option<Command>> {
    (!args.command.is_empty())
        .then(|| Command::prepare(&args.command, Stdout::Inherited))
        .transpose()
}

struct Session<'a> {
    args: &'a Args,
    target: Target,
    running: Option<Running>,
    counters: Counters,
    report: Report,
    signals: StopSignals,
    sender: Sender<End>,
    ends: Receiver<End>,
}

/// The outcome of one run.
struct Run {
    /// What was counted since the last interval, or else in all.
    measurement: Measurement,
    since_start: Duration,
    end: End,
    /// The command's, if it ended by itself.
    status: Option<ExitStatus>,
}

impl Session<'_> {
    fn repeat(&mut self, mut command: Option<Command>) -> Result<ExitCode> {
        let mut summary = Summary::default();
        let mut failure = None;
        for number in 1.. {
            let Run { measurement, since_start, end, status } = self.run_once(number, command)?;
            // A later success must not hide a run that failed.
            failure = status.filter(|status| !status.success()).or(failure);
            // A run that was cut short would spoil the means of the whole ones.
            if end != End::Signal || summary.elapsed.length == 0 {
                summary.add(&self.counters.columns, measurement, !self.args.output.no_scale);
            }
            let last = end == End::Signal || number == u64::from(self.args.repeat);
            if last || self.args.repeat == 0 {
                let (summary, columns) = (std::mem::take(&mut summary), &self.counters.columns);
                let is_read = match self.args.interval() {
                    None => self.report.totals(columns, &summary)?,
                    Some(_) if end == End::OutputClosed || self.has_all_intervals() => false,
                    Some(_) => self.report.interval(columns, &summary, since_start)?,
                };
                if last || !is_read {
                    break;
                }
            }
            command = prepare(self.args)?;
        }
        Ok(failure.map_or(ExitCode::SUCCESS, exit::for_command))
    }

    fn run_once(&mut self, number: u64, mut command: Option<Command>) -> Result<Run> {
        let pid = command.as_ref().map(Command::pid);
        self.counters.open(&self.target, self.running.as_ref(), pid, self.args.breakdown())?;
        if number == 1 {
            self.explain_limits();
        }
        if let Some(command) = &command {
            let sender = self.sender.clone();
            command.on_exit(move || _ = sender.send(End::Command(number)))?;
        }
        let cpu_before = CpuTime::of_children();
        let start = Instant::now();
        if self.target.tasks != Tasks::Command {
            self.counters.set_enabled(true)?;
        }
        command.iter_mut().try_for_each(Command::release)?;
        let mut last_read = start;
        let outcome = self.wait(number, start, &mut last_read).and_then(|end| {
            self.counters.set_enabled(false)?;
            Ok((end, Instant::now(), self.counters.read()?))
        });
        // Ctrl-C ends the command too, and that may be noticed first.
        let mut interrupted = self.signals.received();
        let mut status = None;
        match (&mut command, &outcome) {
            (Some(command), Ok((End::Command(_), ..))) if !interrupted => {
                status = Some(command.wait()?)
            }
            (Some(command), _) => self.signals.end_command(command)?,
            (None, _) => {}
        }
        interrupted |= self.signals.received();
        let (end, now, counts) = outcome?;
        let cpu_after = CpuTime::of_children()
            .filter(|_| self.target.tasks == Tasks::Command && last_read == start);
        let cpu_time = cpu_after.zip(cpu_before).map(|(after, before)| after.since(before));
        Ok(Run {
            measurement: Measurement { counts, elapsed: now - last_read, cpu_time },
            since_start: now - start,
            end: if interrupted { End::Signal } else { end },
            status,
        })
    }

    /// Prints intervals until something ends the run.
    fn wait(&mut self, run: u64, start: Instant, last_read: &mut Instant) -> Result<End> {
        let deadline = self.args.duration().map(|duration| start + duration);
        let mut next_print = self.args.interval().map(|interval| start + interval);
        // With a command, it alone sets the duration.
        let polls = self.running.is_some() && self.args.command.is_empty();
        let mut repeats = self.running.is_some().then(SwitchRepeats::new);
        loop {
            let next_poll = polls.then(|| Instant::now() + EXIT_POLL);
            let wakes = [deadline, next_print, next_poll, repeats.as_ref().map(SwitchRepeats::due)];
            let received = match wakes.into_iter().flatten().min() {
                Some(wake) => self.ends.recv_deadline(wake),
                None => self.ends.recv().map_err(RecvTimeoutError::from),
            };
            match received {
                // That of an earlier run, which had to be stopped.
                Ok(End::Command(number)) if number != run => continue,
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
                return Ok(End::Done);
            }
            let Some((due, interval)) =
                next_print.filter(|&due| now >= due).zip(self.args.interval())
            else {
                continue;
            };
            let elapsed = now - std::mem::replace(last_read, now);
            let measurement =
                Measurement { counts: self.counters.read()?, elapsed, cpu_time: None };
            let mut summary = Summary::default();
            summary.add(&self.counters.columns, measurement, !self.args.output.no_scale);
            if !self.report.interval(&self.counters.columns, &summary, now - start)? {
                return Ok(End::OutputClosed);
            }
            if self.has_all_intervals() {
                return Ok(End::Done);
            }
            // Keep to the grid, and skip the marks that a stall has passed.
            let missed = (now - due).div_duration_f64(interval).floor();
            next_print = Some(due + interval.mul_f64(missed + 1.0));
        }
    }

    fn has_all_intervals(&self) -> bool {
        self.args.interval_count == Some(self.report.intervals)
    }

    fn explain_limits(&self) {
        if self.args.output.verbose > 0 {
            self.counters.refusals.iter().for_each(message::note);
        }
        // CSV and JSON on standard error must stay parseable, and the names end in `u` anyway.
        if self.counters.narrowed && (self.report.is_text() || self.args.output.verbose > 0) {
            message::note("counting user space only, for lack of permission; see `prec doctor`");
        }
    }
}
