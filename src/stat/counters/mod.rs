//! Opening counters on a target.

mod attach;
mod births;
mod marks;
mod probes;
mod reading;
mod sites;

use std::collections::BTreeMap;
use std::io;

use prec_kernel_abi::attr::{Attr, Flags, ReadFormat, SampleType};

use probes::ProbeCounters;
pub(crate) use sites::Breakdown;
use sites::Site;

use super::tally::{Column, Count};
use crate::error::{Error, ErrorKind, Result};
use crate::event::open::{self, Privilege};
use crate::event::{Event, Group};
use crate::record::target::{GROUP_ATTEMPTS, Running, Target, Tasks};
use crate::sys::limits;
use crate::sys::perf_event::{PerfEvent, Place};

const TIMES: ReadFormat = ReadFormat::TOTAL_TIME_ENABLED.union(ReadFormat::TOTAL_TIME_RUNNING);

/// The counters of a set of events. They can be opened again for each run.
#[derive(Debug, Default)]
pub(crate) struct Counters {
    pub columns: Vec<Column>,
    /// What could not be counted, and why.
    pub refusals: Vec<Error>,
    /// Whether an event had to leave out the kernel, for lack of permission.
    pub narrowed: bool,
    /// Whether threads were born during the attach, and it is not known what they inherited.
    pub may_miss_threads: bool,
    /// Whether those on a command are to wait for `set_enabled`, and not start at its exec.
    pub is_delayed: bool,
    groups: Vec<Vec<Member>>,
    sites: Vec<Site>,
    open: Vec<Counter>,
    probes: Option<ProbeCounters>,
    /// By site, for a thread on one CPU. The kernel's "enabled" time also covers the other CPUs,
    /// so these events, which never wait for a counter, tell the time spent on that one.
    site_clocks: BTreeMap<usize, PerfEvent>,
}

#[derive(Debug)]
struct Member {
    event: Event,
    column: usize,
    /// `None` until it has been tried.
    supported: Option<bool>,
}

#[derive(Debug)]
struct Counter {
    event: PerfEvent,
    column: usize,
    site: usize,
    leads: bool,
    last: Count,
}

impl Counters {
    pub fn new(groups: Vec<Group>) -> Self {
        let mut this = Self::default();
        for (group, Group { events, .. }) in groups.into_iter().enumerate() {
            this.groups.push(Vec::new());
            for mut event in events {
                let (sample_type, read_format) = (SampleType::empty(), TIMES);
                event.attr = Attr { sample_period: 0, sample_type, read_format, ..event.attr };
                // Precision is for samples, and x86 refuses it without them.
                event.attr.set_precise_ip(0);
                event.highest_precision = false;
                let column = this.column_to_share(&event).unwrap_or_else(|| {
                    this.columns.push(Column { event: event.clone(), group, supported: true });
                    this.columns.len() - 1
                });
                if event.timer.is_none() && event.probe.is_none() {
                    this.groups[group].push(Member { event, column, supported: None });
                }
            }
        }
        this
    }

    /// The column of the same event on another instance of its uncore PMU.
    fn column_to_share(&self, event: &Event) -> Option<usize> {
        let same_name = |column: &Column| {
            event.uncore && column.event.name == event.name && column.event.cgroup == event.cgroup
        };
        let column = self.columns.iter().rposition(same_name)?;
        let mut members = self.groups.iter().flatten().filter(|member| member.column == column);
        members.all(|member| member.event.pmu != event.pmu).then_some(column)
    }

    /// Opens every counter, stopped. Those on a command start by themselves at its exec.
    pub fn open(
        &mut self,
        target: &Target,
        running: Option<&Running>,
        command: Option<u32>,
        breakdown: Breakdown,
    ) -> Result<()> {
        limits::raise_descriptors();
        if let Some(cpus) = &target.cpus {
            self.groups.iter_mut().flatten().for_each(|member| member.event.read_through(cpus));
        }
        self.close_all();
        let is_command = target.tasks == Tasks::Command;
        let at_exec = is_command && !self.is_delayed;
        match running {
            Some(running) => self.attach(target, running, breakdown)?,
            None => self.open_sites(sites::find(target, command, breakdown)?, at_exec)?,
        }
        self.probes = ProbeCounters::arm(&self.columns, &self.sites, running, is_command)?;
        self.probes.iter().try_for_each(|probes| probes.set_enabled(at_exec))?;
        for Column { event, supported, .. } in &mut self.columns {
            *supported = event.timer.is_some() || event.probe.is_some();
        }
        for member in self.groups.iter().flatten().filter(|member| member.supported != Some(false))
        {
            let column = &mut self.columns[member.column];
            // Settling may have narrowed it.
            column.event.clone_from(&member.event);
            column.supported = true;
        }
        Ok(())
    }

    /// What the user should know of the probes.
    pub fn notices(&self) -> impl Iterator<Item = &String> {
        self.probes.iter().flat_map(ProbeCounters::notices)
    }

    fn open_sites(&mut self, sites: Vec<Site>, at_exec: bool) -> Result<()> {
        let first = self.sites.len();
        self.sites.extend(sites);
        (first..self.sites.len()).try_for_each(|site| self.open_site(site, at_exec))
    }

    fn close_all(&mut self) {
        self.open.clear();
        self.probes = None;
        self.site_clocks.clear();
        self.sites.clear();
    }

    /// The threads that have inherited its counters lose them too.
    fn close_thread(&mut self, tid: u32) {
        self.open.retain(|counter| self.sites[counter.site].tid != Some(tid));
        self.site_clocks.retain(|&site, _| self.sites[site].tid != Some(tid));
    }

    fn open_site(&mut self, site: usize, at_exec: bool) -> Result<()> {
        let Site { tid, cpu, inherit, .. } = self.sites[site];
        let place = self.sites[site].place();
        let mut flags = Flags::DISABLED;
        flags.set(Flags::INHERIT, inherit);
        flags.set(Flags::ENABLE_ON_EXEC, at_exec);
        for group in 0..self.groups.len() {
            let start = self.open.len();
            for attempt in 1.. {
                match self.open_group(group, site, flags) {
                    Err(_) if self.open.len() > start && attempt < GROUP_ATTEMPTS => {
                        self.open.truncate(start)
                    }
                    Err(error) => return Err(error),
                    Ok(()) => break,
                }
            }
        }
        if tid.is_some() && cpu.is_some() {
            let attr =
                Attr { flags: flags | Flags::EXCLUDE_KERNEL, read_format: TIMES, ..Attr::dummy() };
            let clock = Event { name: "dummy".to_owned(), attr, ..Event::default() };
            self.site_clocks
                .extend(open::open(&clock, &attr, place, None)?.map(|event| (site, event)));
        }
        Ok(())
    }

    fn open_group(&mut self, group: usize, site: usize, flags: Flags) -> Result<()> {
        let place = self.sites[site].place();
        let mut leader = None;
        for member in 0..self.groups[group].len() {
            let Member { event, column, supported } = &self.groups[group][member];
            if *supported == Some(false) || !event.runs_on(place.cpu) {
                continue;
            }
            let (column, weak) = (*column, event.weak);
            let mut opened = self.open_member((group, member), place, flags, leader);
            if weak && leader.is_some() && opened.is_err() {
                leader = None;
                opened = self.open_member((group, member), place, flags, leader);
            }
            if let Some(event) = opened? {
                let leads = leader.is_none();
                self.open.push(Counter { event, column, site, leads, last: Count::default() });
                leader = leader.or(Some(self.open.len() - 1));
            }
        }
        Ok(())
    }

    /// Gives `None` if the event is not supported, or the thread has exited.
    fn open_member(
        &mut self,
        (group, member): (usize, usize),
        place: Place,
        leader_flags: Flags,
        leader: Option<usize>,
    ) -> Result<Option<PerfEvent>> {
        let leader = leader.map(|index| &self.open[index].event);
        let flags = if leader.is_some() { leader_flags & Flags::INHERIT } else { leader_flags };
        let Member { event, supported, .. } = &mut self.groups[group][member];
        let error = match open::open_settled(event, flags, place, leader) {
            Ok((opened, privilege)) => {
                open::set_filter(event, &opened)?;
                self.narrowed |= privilege == Privilege::UserOnly;
                *supported = Some(true);
                return Ok(Some(opened));
            }
            Err(error) => error,
        };
        match error.raw_os_error() {
            Some(libc::ESRCH) => Ok(None),
            Some(libc::EMFILE) => Err(self.too_many()),
            _ if leader.is_some() && open::opens_alone(event, place) => {
                Err(open::explain_member(event, place, error))
            }
            _ if supported.is_none() && is_absent(&error) => {
                *supported = Some(false);
                self.refusals.push(open::explain(event, place, error));
                Ok(None)
            }
            _ => Err(open::explain(event, place, error)),
        }
    }

    fn too_many(&self) -> Error {
        /// For standard streams, pipes and the like.
        const SPARE: usize = 32;
        let events =
            self.groups.iter().flatten().filter(|member| member.supported != Some(false)).count();
        // Each site may also have a clock, and a file through which its end is noticed.
        let needed = (events + 2) * self.sites.len() + SPARE;
        let limit = limits::raise_descriptors();
        Error::new(
            ErrorKind::Other,
            format!("counting needs up to {needed} descriptors, and the hard limit is {limit}"),
        )
        .remedy(format!(
            "run `sudo prlimit --pid $$ --nofile={needed}`, or count fewer events or threads"
        ))
    }

    pub fn set_enabled(&self, enabled: bool) -> Result<()> {
        self.probes.iter().try_for_each(|probes| probes.set_enabled(enabled))?;
        self.switch(enabled, |_| true)
    }

    /// Starts the counters of threads that were being born at the start. A pinned counter is left
    /// out: if it has lost its place, a new start would pass off a part of its count as the whole.
    pub fn repeat_start(&self) -> Result<()> {
        self.switch(true, |event| !event.attr.flags.contains(Flags::PINNED))
    }

    fn switch(&self, enabled: bool, chosen: impl Fn(&Event) -> bool) -> Result<()> {
        let leaders = (self.open.iter())
            .filter(|counter| counter.leads && chosen(&self.columns[counter.column].event))
            .map(|counter| &counter.event);
        let verb = if enabled { "start" } else { "stop" };
        let outcome = leaders
            .chain(self.site_clocks.values())
            .try_for_each(|event| event.set_enabled(enabled));
        outcome.map_err(|error| Error::io(format_args!("{verb} the counters"), error))
    }
}

/// Many PMUs answer `EINVAL` for an event that they do not have.
fn is_absent(error: &io::Error) -> bool {
    open::is_unsupported(error) || error.raw_os_error() == Some(libc::EINVAL)
}
