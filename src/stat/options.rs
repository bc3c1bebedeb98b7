//! What to count, and for how long.

use std::ffi::OsString;
use std::time::Duration;

use super::counters::Breakdown;
use crate::error::Result;
use crate::event::Group;
use crate::record::target::{Target, Tasks};
use crate::sys::command::{Command, Stdout};

#[derive(Debug)]
pub(crate) struct CountingOptions {
    pub target: Target,
    /// Empty if there is none.
    pub command: Vec<OsString>,
    /// A shell command to run before each run, uncounted.
    pub pre: Option<OsString>,
    /// A shell command to run after each run whose command has not failed.
    pub post: Option<OsString>,
    pub breakdown: Breakdown,
    /// The number of runs, or 0 for no end.
    pub repeat: u32,
    /// Counting starts this long after the command. The other times start then too.
    pub delay: Option<Duration>,
    pub duration: Option<Duration>,
    pub interval: Option<Duration>,
    pub interval_count: Option<u64>,
    /// Show the totals after the intervals.
    pub summary: bool,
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

    /// Whether each row holds all that ran on every thread of its cores.
    pub fn adds_up_cores(&self) -> bool {
        self.target.tasks == Tasks::All
            && self.target.cpus.is_none()
            && matches!(self.breakdown, Breakdown::None | Breakdown::PerPart(_))
    }

    pub fn prepare_command(&self) -> Result<Option<Command>> {
        let prepare = || Command::prepare(&self.command, Stdout::Inherited);
        (!self.command.is_empty()).then(prepare).transpose()
    }
}
