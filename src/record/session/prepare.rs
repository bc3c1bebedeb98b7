//! Everything that can be refused, done before anything is written or started.

use prec_kernel_abi::attr::{Attr, Flags};
use prec_kernel_abi::feature::EventDesc;

use super::cpu_watch::{self, CpuWatch};
use super::events::{OpenEvents, Outlet, Whom};
use super::rings::{MappedRing, Producer, Rings};
use super::sizes;
use crate::error::{Error, ErrorKind, Result};
use crate::event::probe::{Members, Seed};
use crate::record::drain::{SampleDrain, Worker};
use crate::record::options::Capture;
use crate::record::plan::Plan;
use crate::record::probes::Probes;
use crate::record::target::{Running, Tasks};
use crate::record::update::{Observer, Update};
use crate::sys::command::Command;
use crate::sys::{CpuMap, limits};

/// Open events and mapped rings, with nothing enabled yet.
#[derive(Debug)]
pub(crate) struct Prepared {
    pub(in crate::record) plan: Plan,
    pub(super) events: OpenEvents,
    pub(super) rings: Rings,
    pub(super) scope: Watched,
    pub(super) capture: Capture,
}

#[derive(Debug)]
pub(super) enum Watched {
    System(CpuWatch),
    Command { pid: u32, name: Vec<u8> },
    Attached(Running),
}

impl Watched {
    /// The threads whose hits a probe takes.
    fn members(&self, capture: &Capture) -> Result<Members> {
        let seed = |tid, inherits| Seed { tid, inherits, slot: 0 };
        match self {
            Self::System(_) => Ok(Members::default()),
            Self::Command { pid, .. } => {
                Members::of_command(seed(*pid, capture.target.inherit.unwrap_or(true)))
            }
            Self::Attached(running) => Members::of_running(|| {
                running.threads().into_iter().map(|(it, inherits)| seed(it.tid, inherits)).collect()
            }),
        }
    }
}

impl Prepared {
    /// The rings are tied to the calling thread, which must outlive the session.
    pub fn new(
        capture: &Capture,
        command: Option<&Command>,
        observer: &mut Observer,
    ) -> Result<Self> {
        /// A machine whose CPUs never hold still gets the last attempt's outcome.
        const RETRIES: usize = 8;
        if capture.target.tasks != Tasks::All {
            return Self::open(capture, command, observer);
        }
        let mut cpus = cpu_watch::incarnations()?;
        let mut outcome = Self::open(capture, command, observer);
        for _ in 0..RETRIES {
            // A CPU that came or went meanwhile has refused its events, or would get them twice.
            if std::mem::replace(&mut cpus, cpu_watch::incarnations()?) == cpus {
                break;
            }
            drop(outcome);
            outcome = Self::open(capture, command, &mut |_| ());
        }
        if outcome.is_ok() && !limits::sees_all_mappings() {
            observer(Update::Notice(
                "other users' running processes will have no symbols, because their mappings are hidden; run as root, or add CAP_SYS_PTRACE",
            ));
        }
        outcome
    }

    fn open(capture: &Capture, command: Option<&Command>, observer: &mut Observer) -> Result<Self> {
        let descriptor_limit = limits::raise_descriptors();
        let target = &capture.target;
        let online = target.online_cpus()?;
        let mut scope = match (target.find()?, command) {
            (Some(mut running), _) => {
                if capture.with_children {
                    running.add_descendants();
                }
                Watched::Attached(running)
            }
            (None, Some(command)) if target.tasks == Tasks::Command => {
                Watched::Command { pid: command.pid(), name: command.name().to_vec() }
            }
            (None, _) => Watched::System(CpuWatch::new(target.cpus.clone())?),
        };
        let probes = Probes::arm(capture, || scope.members(capture), observer)?;
        let mut plan = Plan::new(capture, &online, observer)?;
        probes.adapt(&mut plan, capture, observer);
        sizes::fit_copies(&mut plan, capture, online.len(), observer);
        let confines = Flags::EXCLUDE_CALLCHAIN_KERNEL | Flags::EXCLUDE_CALLCHAIN_USER;
        if capture.flags.intersects(confines)
            && plan.events().all(|event| !event.attr.flags.intersects(confines))
        {
            observer(Update::Notice("no event has call graphs to leave anything out of; add -g"));
        }
        let (sampled, tracked) = producers(capture, &scope, &plan)?;
        check_descriptors(&scope, &plan, &sampled, &tracked, capture.per_thread, descriptor_limit)?;
        let rings = Rings::map(capture, &plan, &sampled, &tracked, observer)?;
        let events = open_events(
            &plan,
            probes,
            &mut scope,
            capture.with_children,
            &outlets(&rings.samples),
            &outlets(&rings.tracking),
        )?;
        Ok(Self { plan, events, rings, scope, capture: capture.clone() })
    }

    /// The events with their ids. The tracking event is the last.
    pub fn events(&self) -> Vec<EventDesc> {
        describe(&self.plan, &self.events)
    }
}

pub(super) fn describe(plan: &Plan, events: &OpenEvents) -> Vec<EventDesc> {
    let stored = |attr: &Attr| plan.stage.as_ref().map_or(*attr, |stage| stage.stored(attr));
    let mut described: Vec<_> = plan
        .events()
        .chain([&plan.tracking])
        .map(|event| EventDesc {
            attr: stored(&event.attr),
            name: event.name.clone(),
            ids: Vec::new(),
        })
        .collect();
    events.all().iter().for_each(|opened| described[opened.origin.event].ids.push(opened.id));
    described
}

pub(super) fn outlets<R>(rings: &[MappedRing<R>]) -> Vec<Outlet> {
    rings
        .iter()
        .map(|mapped| Outlet { producer: mapped.producer, owner: mapped.owner.clone() })
        .collect()
}

/// Who fills the sample rings, and who the side-band rings. The latter cover every CPU:
/// a process can map its code on one, and run it on another.
fn producers(
    capture: &Capture,
    scope: &Watched,
    plan: &Plan,
) -> Result<(Vec<Producer>, Vec<Producer>)> {
    let all = match scope {
        Watched::System(watch) => watch.online(),
        // A thread's events can be opened on an offline CPU, and work once it comes online.
        _ => CpuMap::present()?,
    };
    let samples = match scope {
        Watched::Command { pid, .. } if capture.per_thread => vec![Producer::Thread(*pid)],
        Watched::Attached(running) if capture.per_thread => {
            running.threads().iter().map(|(thread, _)| Producer::Thread(thread.tid)).collect()
        }
        _ => {
            let chosen = capture.target.cpus.as_ref().unwrap_or(&all).iter();
            chosen
                .filter(|&cpu| plan.events().any(|event| event.runs_on(Some(cpu))))
                .map(Producer::Cpu)
                .collect()
        }
    };
    Ok((samples, all.iter().map(Producer::Cpu).collect()))
}

fn check_descriptors(
    scope: &Watched,
    plan: &Plan,
    sampled: &[Producer],
    tracked: &[Producer],
    per_thread: bool,
    limit: u64,
) -> Result<()> {
    /// For the standard streams, the output, and what is open in passing.
    const SPARE: usize = 32;
    let (sampled, tracked) = (sampled.len(), tracked.len());
    let (sampled_threads, tracked_threads) = match scope {
        Watched::Attached(running) => (running.threads().len(), running.all_threads().len()),
        _ => (1, 1),
    };
    let sampling = plan.events().count() * sampled * if per_thread { 1 } else { sampled_threads };
    // Beside its worker's, each sample ring has an owner and a file.
    let rings = sampled * (Worker::<Vec<SampleDrain>>::DESCRIPTORS + 2) + tracked;
    let needed = sampling + tracked * tracked_threads + rings + SPARE;
    if needed as u64 <= limit {
        return Ok(());
    }
    Err(Error::new(
        ErrorKind::Other,
        format!("this recording needs {needed} file descriptors, and the hard limit is {limit}"),
    )
    .remedy(format!(
        "raise it (`ulimit -Hn {needed}` as root), or use -a, which needs none for each thread"
    )))
}

fn open_events(
    plan: &Plan,
    probes: Probes,
    scope: &mut Watched,
    with_children: bool,
    samples: &[Outlet],
    tracking: &[Outlet],
) -> Result<OpenEvents> {
    let mut events = OpenEvents::new(probes);
    match scope {
        Watched::System(_) => {
            samples
                .iter()
                .try_for_each(|outlet| events.open_samples(plan, Whom::System, outlet))?;
            tracking
                .iter()
                .try_for_each(|outlet| events.open_tracking(plan, Whom::System, outlet))?;
        }
        Watched::Command { pid, .. } => {
            events.sample_thread(plan, *pid, true, false, samples)?;
            events.track_thread(plan, *pid, tracking)?;
        }
        Watched::Attached(running) => {
            events.attach(plan, running, with_children, samples, tracking)?
        }
    }
    if !matches!(scope, Watched::System(_)) {
        events.open_for_cpus(plan, samples)?;
    }
    events.require_any(plan)?;
    Ok(events)
}
