//! The open events of a recording: one for each event, CPU and target thread.

use std::sync::Arc;

use prec_kernel_abi::attr::{Attr, Flags, ReadFormat};
use rustc_hash::{FxHashMap, FxHashSet};

use super::rings::Producer;
use crate::error::{Error, ErrorKind, Result};
use crate::event::{Event, open};
use crate::record::drain::OpenedAs;
use crate::record::plan::Plan;
use crate::record::probes::Probes;
use crate::record::target::GROUP_ATTEMPTS;
use crate::sys::CpuMap;
use crate::sys::perf_event::{PerfEvent, Place, Subject};

/// A ring that events can write to.
pub(super) struct Outlet {
    pub producer: Producer,
    pub owner: Arc<PerfEvent>,
}

/// Records that an event has lost.
pub(super) struct Loss {
    pub event: usize,
    pub id: u64,
    pub count: u64,
}

/// Whom events are opened for.
#[derive(Clone, Copy, Debug)]
pub(super) enum Whom {
    /// Everything on the CPU, or each event's cgroup.
    System,
    Thread {
        tid: u32,
        inherit: bool,
        late: bool,
    },
}

#[derive(Debug)]
pub(super) struct Opened {
    pub origin: OpenedAs,
    pub id: u64,
    pub cpu: Option<u32>,
    handle: Handle,
    is_leader: bool,
    retired: bool,
    /// The losses that have been put down to earlier pieces.
    lost: u64,
}

#[derive(Debug)]
enum Handle {
    Open(PerfEvent),
    /// Its id stays, since its ring may still hold its records.
    Closed {
        lost: u64,
    },
}

impl Opened {
    fn event(&self) -> Option<&PerfEvent> {
        if let Handle::Open(event) = &self.handle { Some(event) } else { None }
    }

    /// How many records it has lost since it was opened, or 0 if it cannot tell.
    fn read_losses(&self, buffer: &mut Vec<u8>) -> Result<u64> {
        let event = match &self.handle {
            Handle::Open(event) => event,
            Handle::Closed { lost } => return Ok(*lost),
        };
        match event.read(buffer) {
            Ok(reading) => Ok(reading.counts().find(|it| it.id == self.id).map_or(0, |it| it.lost)),
            // A pinned event that lost its counter, or a group that is being inherited.
            Err(error)
                if error.kind() == std::io::ErrorKind::UnexpectedEof
                    || error.raw_os_error() == Some(libc::ECHILD) =>
            {
                Ok(0)
            }
            Err(error) => Err(Error::io("read an event's losses", error)),
        }
    }
}

#[derive(Debug, Default)]
pub(super) struct OpenEvents {
    opened: Vec<Opened>,
    probes: Probes,
}

impl OpenEvents {
    pub fn new(probes: Probes) -> Self {
        Self { opened: Vec::new(), probes }
    }

    pub fn all(&self) -> &[Opened] {
        &self.opened
    }

    /// Tells a plan's stage of the events from position `start` of [`Self::all`] on.
    pub fn show_to_stage(&self, plan: &Plan, start: usize) {
        let Some(stage) = &plan.stage else { return };
        for opened in &self.opened[start..] {
            stage.add_id(opened.origin.event, opened.id);
            if let Some((event, handle)) =
                plan.events().nth(opened.origin.event).zip(opened.event())
            {
                // A program that the stage attaches would never run on a probe's other events.
                let probe = self.probes.of(event).and_then(|probe| probe.events.last());
                stage.add_event(&event.attr, probe.unwrap_or(handle));
            }
        }
    }

    /// Closes the events from position `start` of [`Self::all`] on.
    pub fn close_from(&mut self, start: usize) {
        self.opened.truncate(start);
    }

    /// Closes the events that the kernel detached from a CPU when that went offline.
    pub fn close_on(&mut self, cpu: u32) -> Result<()> {
        for opened in self.opened.iter_mut().filter(|opened| opened.cpu == Some(cpu)) {
            opened.handle = Handle::Closed { lost: opened.read_losses(&mut Vec::new())? };
        }
        Ok(())
    }

    /// What each id stands for, if some thread may hold an event twice.
    pub fn origins_if_late(&self, plan: &Plan) -> Option<Arc<FxHashMap<u64, OpenedAs>>> {
        // These also fire for the thread that they are about, so two ids in a row prove nothing.
        let crosses = |event: &Event| {
            ["sched:sched_wak", "sched:sched_stat"].iter().any(|it| event.name.starts_with(it))
        };
        let crossing: Vec<_> = plan.events().map(crosses).chain([false]).collect();
        let own = self.opened.iter().filter(|opened| !crossing[opened.origin.event]);
        let any_late = self.opened.iter().any(|opened| opened.origin.late);
        any_late.then(|| Arc::new(own.map(|opened| (opened.id, opened.origin)).collect()))
    }

    /// Opens every sampling event, for one ring.
    pub fn open_samples(&mut self, plan: &Plan, whom: Whom, outlet: &Outlet) -> Result<()> {
        for (group, indices) in plan.indexed_groups() {
            if group.events[0].is_for_cpus() && !matches!(whom, Whom::System) {
                continue;
            }
            let start = self.opened.len();
            for attempt in 1.. {
                match self.open_group(group.events.iter().zip(indices.clone()), whom, outlet) {
                    Ok(true) => break,
                    Ok(false) => return Ok(()),
                    Err(_) if self.opened.len() > start && attempt < GROUP_ATTEMPTS => {
                        self.close_from(start)
                    }
                    Err(error) => return Err(error),
                }
            }
        }
        Ok(())
    }

    /// For a target of threads, opens the events that are for whole CPUs all the same.
    pub fn open_for_cpus(&mut self, plan: &Plan, outlets: &[Outlet]) -> Result<()> {
        for (index, event) in plan.events().enumerate().filter(|it| it.1.is_for_cpus()) {
            let online = CpuMap::online()?;
            let is_online =
                |it: &&Outlet| it.producer.cpu().is_some_and(|cpu| online.contains(cpu));
            for outlet in outlets.iter().filter(is_online) {
                self.open(event, index, Whom::System, outlet, None)?;
            }
        }
        Ok(())
    }

    /// Gives false if the thread has exited.
    fn open_group<'a>(
        &mut self,
        events: impl Iterator<Item = (&'a Event, usize)>,
        whom: Whom,
        outlet: &Outlet,
    ) -> Result<bool> {
        let mut leader = None;
        for (event, index) in events.filter(|(event, _)| event.runs_on(outlet.producer.cpu())) {
            if !self.open(event, index, whom, outlet, leader)? {
                return Ok(false);
            }
            leader.get_or_insert(self.opened.len() - 1);
        }
        Ok(true)
    }

    pub fn open_tracking(&mut self, plan: &Plan, whom: Whom, outlet: &Outlet) -> Result<()> {
        self.open(&plan.tracking, plan.tracking_index(), whom, outlet, None).map(drop)
    }

    /// Gives false if the thread has exited.
    fn open(
        &mut self,
        event: &Event,
        index: usize,
        whom: Whom,
        outlet: &Outlet,
        leader: Option<usize>,
    ) -> Result<bool> {
        let Outlet { producer, owner } = outlet;
        let mut attr: Attr = event.attr;
        let (subject, late) = match whom {
            Whom::System => (Subject::Everything, false),
            Whom::Thread { tid, inherit, late } => {
                attr.flags.set(Flags::INHERIT, inherit && attr.flags.contains(Flags::INHERIT));
                (Subject::Thread(tid), late)
            }
        };
        let probe = self.probes.of(event);
        if probe.is_some() {
            // Its program follows the threads, and waits for the exec.
            attr.flags.set(Flags::DISABLED, !attr.flags.contains(Flags::ENABLE_ON_EXEC));
            attr.flags -= Flags::ENABLE_ON_EXEC | Flags::INHERIT;
        }
        let place = Place { subject, cpu: producer.cpu() };
        let Some(handle) =
            open::open(event, &attr, place, leader.and_then(|at| self.opened[at].event()))?
        else {
            return Ok(false);
        };
        let id = handle.set_output(owner).and_then(|()| handle.id());
        let id = id.map_err(|error| {
            Error::io(format_args!("connect {} to its ring", event.name), error)
        })?;
        if let Some((probe, cpu)) = probe.zip(producer.cpu()) {
            probe.sample_through(cpu, &handle)?;
        }
        let origin = OpenedAs { event: index, late };
        self.opened.push(Opened {
            origin,
            id,
            cpu: producer.cpu(),
            handle: Handle::Open(handle),
            is_leader: leader.is_none(),
            retired: false,
            lost: 0,
        });
        Ok(true)
    }

    /// Opens the sampling events on one thread, for each ring that it can write to.
    pub fn sample_thread(
        &mut self,
        plan: &Plan,
        tid: u32,
        inherit: bool,
        late: bool,
        outlets: &[Outlet],
    ) -> Result<()> {
        let mut own = outlets
            .iter()
            .filter(|it| !matches!(it.producer, Producer::Thread(other) if other != tid));
        own.try_for_each(|outlet| {
            self.open_samples(plan, Whom::Thread { tid, inherit, late }, outlet)
        })
    }

    pub fn track_thread(&mut self, plan: &Plan, tid: u32, outlets: &[Outlet]) -> Result<()> {
        let whom = Whom::Thread { tid, inherit: true, late: false };
        outlets.iter().try_for_each(|outlet| self.open_tracking(plan, whom, outlet))
    }

    /// Fails if the targets were gone before anything could be opened on them.
    pub fn require_any(&self, plan: &Plan) -> Result<()> {
        let tracking = plan.tracking_index();
        let tracked = self.opened.iter().filter(|opened| opened.origin.event == tracking).count();
        if tracked > 0 && tracked < self.opened.len() {
            return Ok(());
        }
        Err(Error::new(ErrorKind::NotFound, "the target exited before recording could start")
            .remedy("run it under prec instead: `prec -- COMMAND`"))
    }

    /// Stops for good the copies of events that their threads have inherited anyway. They would
    /// only fill the rings, and count each loss twice.
    pub fn retire(&mut self, ids: &FxHashSet<u64>) {
        for group in self.opened.chunk_by_mut(|_, next| !next.is_leader) {
            // A thread can have inherited a leader alone, and members stop with their leader.
            let is_redundant = group.iter().all(|opened| ids.contains(&opened.id));
            let chosen = |opened: &&mut Opened| {
                !opened.retired && ids.contains(&opened.id) && (is_redundant || !opened.is_leader)
            };
            for opened in group.iter_mut().filter(chosen) {
                opened.retired = true;
                // If it runs on, its samples are still filtered out.
                let _ = opened.event().map(|event| event.set_enabled(false));
            }
        }
    }

    /// Starts or stops the chosen events, from position `start` of [`Self::all`] on.
    pub fn set_enabled(
        &self,
        start: usize,
        enabled: bool,
        chosen: impl Fn(usize) -> bool,
    ) -> Result<()> {
        let leaders = self.opened[start..]
            .iter()
            .filter(|opened| opened.is_leader && !opened.retired && chosen(opened.origin.event));
        leaders
            .filter_map(Opened::event)
            .try_for_each(|event| event.set_enabled(enabled))
            .map_err(|error| Error::io("switch an event on or off", error))
    }

    /// Each loss since the last call. Unlike `LOST` records, these
    /// include losses that no later record has followed.
    pub fn take_losses(&mut self, plan: &Plan) -> Result<Option<Vec<Loss>>> {
        if !plan.tracking.attr.read_format.contains(ReadFormat::LOST) {
            return Ok(None);
        }
        let (mut losses, mut buffer) = (Vec::new(), Vec::new());
        for opened in self.opened.iter_mut().filter(|opened| !opened.retired) {
            let total = opened.read_losses(&mut buffer)?;
            if total > opened.lost {
                let count = total - std::mem::replace(&mut opened.lost, total);
                losses.push(Loss { event: opened.origin.event, id: opened.id, count });
            }
        }
        Ok(Some(losses))
    }
}
