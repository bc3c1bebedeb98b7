//! A running capture: events that write to rings, and threads that drain those into a sink.

mod attach;
mod cpu_watch;
mod events;
mod handover;
mod hotplug;
mod prepare;
mod rings;
#[cfg(all(test, feature = "export"))]
pub(crate) mod simulation;
mod sizes;
mod switching;

use std::sync::Arc;

use prec_kernel_abi::attr::Flags;
use prec_kernel_abi::feature::EventDesc;
use prec_kernel_abi::side_band::{Comm, SideBand};

use self::events::{OpenEvents, Outlet};
pub(crate) use self::handover::Delivery;
pub(crate) use self::prepare::Prepared;
use self::prepare::Watched;
use self::rings::{MappedRing, Producer, RingMaker};
use super::context::{self, Encoder, Tracked};
use super::drain::{
    Duplicates, Failure, Horizon, Reply, Retention, RingTally, SampleDrain, SampleRing, Staging,
    Tracker, Worker,
};
use super::plan::Plan;
use super::sink::Sink;
use super::update::{Counts, Observer, Update};
use crate::error::Result;
use crate::sys::procfs;
use crate::sys::ring::{Gauge, Ring};
use crate::sys::switch_repeats::SwitchRepeats;

pub(crate) struct Session {
    // The workers go first, so that they stop before the descriptors that they watch close.
    drains: Vec<Drain>,
    tracker: Arc<Worker<Tracker>>,
    horizon: Arc<Horizon>,
    failure: Failure,
    tracked: Vec<Outlet>,
    maker: RingMaker,
    plan: Plan,
    events: OpenEvents,
    /// Whether each event is meant to be on.
    enabled: Vec<bool>,
    /// Since the last switch of events that threads can inherit.
    repeats: Option<SwitchRepeats>,
    scope: Watched,
    /// What the rings had reported when the last sink was completed.
    handed_over: Counts,
}

struct Drain {
    worker: Worker<SampleDrain>,
    outlet: Outlet,
    /// An overwriting ring has none: it is not drained.
    gauge: Option<Gauge>,
    /// Whether its samples may come in duplicate.
    filters: bool,
    tally: RingTally,
}

impl Session {
    /// Starts to capture. A command's events start by themselves when it is executed.
    /// `switchable` says that [`Self::switch`] will be used.
    pub fn start(
        prepared: Prepared,
        sink: &mut dyn Sink,
        switchable: bool,
        observer: &mut Observer,
    ) -> Result<Self> {
        let Prepared { plan, events, rings, scope, capture } = prepared;
        let tracking = events.all().iter().find(|it| it.origin.event == plan.tracking_index());
        let encoder = Encoder { attr: plan.tracking.attr, id: tracking.map_or(0, |it| it.id) };
        let retention = match (capture.overwrite, switchable) {
            (true, _) => Retention::HeldBack,
            (false, true) => Retention::Context,
            (false, false) => Retention::Nothing,
        };
        let followed = match &scope {
            Watched::System(_) => Tracked::Everything,
            Watched::Command { pid, .. } => Tracked::Families(vec![*pid]),
            Watched::Attached(running) => Tracked::Families(running.processes()),
        };
        if let Some(stage) = &plan.stage {
            stage.start(plan.events().chain([&plan.tracking]).map(|event| event.attr).collect())?;
            events.all().iter().for_each(|opened| stage.add_id(opened.origin.event, opened.id));
        }
        let failure = Failure::default();
        let tracker = Worker::spawn(
            "prec-tracker".into(),
            None,
            Tracker::new(encoder, sink.side_band(), retention, followed)
                .with_stage(plan.stage.clone())
                .with_listener(capture.side_band_listener.clone()),
            &failure,
        )?;
        let tracker = Arc::new(tracker);
        let enabled = plan.events().map(|_| !capture.start_disabled).chain([true]).collect();
        let origins = events.origins_if_late();
        let (drains, tracked, maker, handed_over) =
            (Vec::new(), Vec::new(), rings.maker, Counts::default());
        let mut this = Self {
            drains,
            tracker,
            horizon: Arc::default(),
            failure,
            tracked,
            maker,
            plan,
            events,
            enabled,
            repeats: None,
            scope,
            handed_over,
        };
        this.add_tracking_rings(rings.tracking)?;
        rings.samples.into_iter().try_for_each(|ring| {
            this.add_drain(ring, origins.clone().map(Duplicates::new), sink)
        })?;

        // Tracking starts before the look at /proc, and sampling after it: whatever a sample
        // needs is then in one or the other, and the look itself is not in the profile.
        let waits_for_exec = matches!(this.scope, Watched::Command { .. });
        this.events
            .set_enabled(0, true, |event| !waits_for_exec && event == this.plan.tracking_index())?;
        this.describe_context(&encoder, observer)?;
        if !waits_for_exec {
            this.apply_switch()?;
        }
        Ok(this)
    }

    /// All in one request, since each costs a pass over the rings so far.
    fn add_tracking_rings(
        &mut self,
        mapped: impl IntoIterator<Item = MappedRing<Ring>>,
    ) -> Result<()> {
        let mut rings = Vec::new();
        for MappedRing { producer, owner, ring } in mapped {
            self.tracker.watch(&*owner)?;
            self.tracked.push(Outlet { producer, owner });
            rings.push(ring);
        }
        // The tracker takes requests in order, so there is no need to wait for this one.
        drop(self.tracker.ask(|tracker| {
            rings.into_iter().for_each(|ring| tracker.add_ring(ring));
            Ok(())
        }));
        Ok(())
    }

    fn add_drain(
        &mut self,
        mapped: MappedRing<SampleRing>,
        duplicates: Option<Duplicates>,
        sink: &mut dyn Sink,
    ) -> Result<()> {
        let MappedRing { producer, owner, ring } = mapped;
        let gauge = if let SampleRing::Draining(ring) = &ring { Some(ring.gauge()) } else { None };
        let staging = match (&self.plan.stage, &ring) {
            (Some(stage), SampleRing::Draining(ring)) => Some(Staging::new(
                stage,
                Arc::clone(&self.tracker),
                Arc::clone(&self.horizon),
                ring.gauge(),
            )),
            _ => None,
        };
        let filters = duplicates.is_some();
        let name = match producer {
            Producer::Cpu(cpu) => format!("prec-cpu{cpu}"),
            Producer::Thread(tid) => format!("prec-tid{tid}"),
        };
        let worker = Worker::spawn(
            name,
            producer.cpu(),
            SampleDrain::new(ring, sink.ring()?, duplicates, staging).on_cpu(producer.cpu()),
            &self.failure,
        )?;
        if gauge.is_some() {
            worker.watch(&*owner)?;
        }
        self.drains.push(Drain {
            worker,
            outlet: Outlet { producer, owner },
            gauge,
            filters,
            tally: RingTally::default(),
        });
        Ok(())
    }

    fn describe_context(&self, encoder: &Encoder, observer: &mut Observer) -> Result<()> {
        let mut records = Vec::new();
        let samples_kernel =
            self.plan.events().any(|event| !event.attr.flags.contains(Flags::EXCLUDE_KERNEL));
        if !context::describe_kernel(encoder, &mut records) && samples_kernel {
            observer(Update::Notice(
                "kernel addresses are hidden, so kernel samples will have no names; run as root with `sysctl kernel.kptr_restrict=0`",
            ));
        }
        if encoder.attr.flags.contains(Flags::CGROUP) {
            context::describe_cgroups(encoder, &mut records)?;
        }
        let pids = match &self.scope {
            Watched::System(_) => procfs::processes(),
            Watched::Attached(running) => running.processes(),
            Watched::Command { pid, name } => {
                // Events start a moment before the exec renames the process.
                let pid = *pid as i32;
                encoder
                    .push(&SideBand::Comm(Comm { pid, tid: pid, exec: false, name }), &mut records);
                Vec::new()
            }
        };
        let tracker = &self.tracker;
        let write = |records: Vec<u8>| tracker.ask(move |tracker| tracker.write(&records)).wait();
        write(records)?;
        context::describe_processes(&pids, encoder, &write)
    }

    /// The events with their ids, as of now. The tracking event is the last.
    pub fn events(&self) -> Vec<EventDesc> {
        prepare::describe(&self.plan, &self.events)
    }

    /// Fails if a drain thread has.
    pub fn check(&self) -> Result<()> {
        self.failure.get().cloned().map_or(Ok(()), Err)
    }

    pub fn is_attached(&self) -> bool {
        matches!(self.scope, Watched::Attached(_))
    }

    pub fn targets_exited(&mut self) -> bool {
        if let Watched::Attached(running) = &mut self.scope { running.all_exited() } else { false }
    }

    /// Returns once the sink has every record from before the call, and gives the totals since
    /// the start. Call it about twice a second: it also looks for CPUs that have come online.
    pub fn flush(&mut self, sink: &mut dyn Sink, observer: &mut Observer) -> Result<Counts> {
        self.follow_cpus(sink, observer)?;
        self.repeat_switch()?;
        // Idle CPUs stay asleep, unless a stage may have collected records for them.
        let has_stage = self.plan.stage.is_some();
        let busy = (self.drains.iter_mut()).filter(|drain| {
            drain.gauge.as_ref().is_some_and(|gauge| has_stage || !gauge.is_empty())
        });
        let replies: Vec<_> =
            busy.map(|drain| (drain.worker.ask(SampleDrain::flush), drain)).collect();
        for (reply, drain) in replies {
            drain.tally = reply.wait()?;
        }
        self.retire_duplicates()?;
        self.reported_counts()
    }

    /// Whether the last flush left out samples that a stage was not done with.
    pub fn holds_samples(&self) -> bool {
        self.drains.iter().any(|drain| drain.tally.holds_samples)
    }

    fn retire_duplicates(&mut self) -> Result<()> {
        let filtered = self.drains.iter().filter(|drain| drain.filters);
        let replies: Vec<_> =
            filtered.map(|drain| drain.worker.ask(|drain| Ok(drain.redundant_ids()))).collect();
        let ids = replies.into_iter().map(Reply::wait).collect::<Result<Vec<_>>>()?;
        if ids.iter().any(|ids| !ids.is_empty()) {
            self.events.retire(&ids.into_iter().flatten().collect());
        }
        Ok(())
    }

    fn reported_counts(&self) -> Result<Counts> {
        let lost_side_band = self.tracker.ask(|tracker| tracker.checkpoint()).wait()?;
        Ok(self.drains.iter().fold(Counts { lost_side_band, ..Counts::default() }, |sum, drain| {
            sum + drain.tally.counts
        }))
    }
}
