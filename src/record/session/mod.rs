//! A running capture: events that write to rings, and threads that drain those into a sink.

mod attach;
mod cpu_watch;
mod describe;
mod events;
mod handover;
mod hotplug;
mod prepare;
mod rings;
#[cfg(all(test, feature = "export"))]
pub(crate) mod simulation;
mod sizes;
mod switching;
mod waits;
mod wake_ups;

use std::sync::Arc;

use prec_kernel_abi::feature::EventDesc;

use self::events::{OpenEvents, Outlet};
pub(crate) use self::handover::Delivery;
pub(crate) use self::prepare::Prepared;
use self::prepare::Watched;
use self::rings::{MappedRing, Producer, RingMaker};
use self::wake_ups::WakeUpFilters;
use super::context::{Encoder, Tracked};
use super::drain::{
    Duplicates, Failure, Horizon, Reply, RingTally, SampleDrain, SampleRing, Staging, Tracker,
    TrackerMemory, Worker,
};
use super::options::Capture;
use super::plan::Plan;
use super::sink::Sink;
use super::update::{Counts, Observer, Update};
use crate::error::Result;
use crate::sys::ring::{Gauge, Ring};
use crate::sys::scheduling::Affinity;
use crate::sys::switch_repeats::SwitchRepeats;

pub(crate) struct Session {
    // The workers go first, so that they stop before the descriptors that they watch close.
    drains: Vec<Drain>,
    tracker: Arc<Worker<Tracker>>,
    horizon: Arc<Horizon>,
    failure: Failure,
    tracked: Vec<Outlet>,
    maker: RingMaker,
    capture: Capture,
    plan: Plan,
    encoder: Encoder,
    events: OpenEvents,
    /// Whether each event is meant to be on.
    enabled: Vec<bool>,
    /// Since the last switch of events that threads can inherit.
    repeats: Option<SwitchRepeats>,
    scope: Watched,
    /// What the rings had reported when the last sink was completed.
    handed_over: Counts,
    /// Only with `--wall`, and a target of threads.
    wake_ups: Option<WakeUpFilters>,
}

struct Drain {
    /// The thread, which may drain other rings too.
    worker: Arc<Worker<Vec<SampleDrain>>>,
    /// The ring's place among those.
    index: usize,
    outlet: Outlet,
    /// An overwriting ring has none: it is not drained.
    gauge: Option<Gauge>,
    /// Whether its samples may come in duplicate.
    filters: bool,
    tally: RingTally,
}

impl Drain {
    fn ask<T: Send + 'static>(
        &self,
        request: impl FnOnce(&mut SampleDrain) -> Result<T> + Send + 'static,
    ) -> Reply<T> {
        let index = self.index;
        self.worker.ask(move |drains| request(&mut drains[index]))
    }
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
            (true, _) => TrackerMemory::HeldBack,
            (false, true) => TrackerMemory::Context,
            (false, false) => TrackerMemory::Nothing,
        };
        let followed = match &scope {
            Watched::System(_) => Tracked::Everything,
            Watched::Command { pid, .. } => Tracked::Families(vec![*pid]),
            Watched::Attached(running) => Tracked::Families(running.processes()),
        };
        if let Some(stage) = &plan.stage {
            stage.start(plan.events().chain([&plan.tracking]).map(|event| event.attr).collect())?;
        }
        events.show_to_stage(&plan, 0);
        let failure = Failure::default();
        let wake_ups = WakeUpFilters::new(&plan, &scope)?;
        let tracker = Worker::spawn(
            "prec-tracker".into(),
            Affinity::Inherited,
            Tracker::new(encoder, sink.side_band(), retention, followed)
                .with_stage(plan.stage.clone())
                .with_targets(wake_ups.as_ref().map(|it| Arc::clone(&it.targets)))
                .with_listener(capture.side_band_listener.clone()),
            &failure,
        )?;
        let tracker = Arc::new(tracker);
        let enabled = plan.events().map(|_| !capture.start_disabled).chain([true]).collect();
        let origins = events.origins_if_late(&plan);
        let (drains, tracked, maker, handed_over) =
            (Vec::new(), Vec::new(), rings.maker, Counts::default());
        let mut this = Self {
            drains,
            tracker,
            horizon: Arc::default(),
            failure,
            tracked,
            maker,
            capture,
            plan,
            encoder,
            events,
            enabled,
            repeats: None,
            scope,
            handed_over,
            wake_ups,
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
        this.describe_start(observer)?;
        this.pass_on_notices(observer);
        if !waits_for_exec {
            let start = this.watch_start();
            this.apply_switch()?;
            this.mark_targets(start)?;
        } else if !this.capture.start_disabled {
            // No exec starts the events of whole CPUs.
            let is_for_cpu = |event| this.plan.events().nth(event).is_some_and(|it| it.whole_cpu);
            this.events.set_enabled(0, true, is_for_cpu)?;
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
                self.capture.unbuffered,
            )),
            _ => None,
        };
        let filters = duplicates.is_some();
        let mask = producer.cpu().and_then(|cpu| self.capture.layout.mask_of(cpu));
        let wake_ups = self.wake_ups.as_ref();
        let wake_ups =
            wake_ups.map(|it| it.for_ring(producer.cpu(), &self.plan, &self.events, &self.tracker));
        let job = SampleDrain::new(ring, sink.ring()?, duplicates, staging)
            .pinnable_to(producer.cpu().filter(|_| mask.is_none()))
            .keeping(wake_ups)
            .writing_at_least(self.maker.least_write);
        let shares_thread = |other: &&Drain| {
            let pair = mask.as_ref().zip(other.outlet.producer.cpu());
            pair.is_some_and(|(mask, cpu)| mask.drains.contains(cpu))
        };
        let (worker, index) = if let Some(other) = self.drains.iter().find(shares_thread) {
            let add = |drains: &mut Vec<SampleDrain>| {
                drains.push(job);
                Ok(drains.len() - 1)
            };
            (Arc::clone(&other.worker), other.worker.ask(add).wait()?)
        } else {
            let (name, near) = match producer {
                Producer::Cpu(cpu) => (format!("prec-cpu{cpu}"), Affinity::Near(cpu)),
                Producer::Thread(tid) => (format!("prec-tid{tid}"), Affinity::Inherited),
            };
            let affinity = mask.map_or(near, |mask| Affinity::On(mask.runs_on));
            (Arc::new(Worker::spawn(name, affinity, vec![job], &self.failure)?), 0)
        };
        if gauge.is_some() {
            worker.watch(&*owner)?;
        }
        self.drains.push(Drain {
            worker,
            index,
            outlet: Outlet { producer, owner },
            gauge,
            filters,
            tally: RingTally::default(),
        });
        Ok(())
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
        self.pass_on_notices(observer);
        self.follow_cpus(sink, observer)?;
        self.repeat_switch()?;
        // Idle CPUs stay asleep, unless records may have been collected for them.
        let collects = self.plan.stage.is_some() || self.maker.least_write > 0;
        let busy = (self.drains.iter_mut()).filter(|drain| {
            drain.gauge.as_ref().is_some_and(|gauge| collects || !gauge.is_empty())
        });
        let replies: Vec<_> = busy.map(|drain| (drain.ask(SampleDrain::flush), drain)).collect();
        for (reply, drain) in replies {
            drain.tally = reply.wait()?;
        }
        self.retire_duplicates()?;
        let names = self.name_outsiders()?;
        if !names.is_empty() {
            self.tracker.ask(move |tracker| tracker.write(&names)).wait()?;
        }
        self.reported_counts()
    }

    /// Has a stage make the side-band records for the samples so far. The next flush brings them.
    pub fn settle(&self) {
        self.plan.stage.iter().for_each(|stage| stage.settle(false));
    }

    /// Those of a stage's side-band records that are still of use.
    pub fn stage_context(&self) -> Vec<u8> {
        self.plan.stage.as_ref().map(|stage| stage.context()).unwrap_or_default()
    }

    fn pass_on_notices(&self, observer: &mut Observer) {
        let notices = self.plan.stage.iter().flat_map(|stage| stage.take_notices());
        notices.for_each(|text| observer(Update::Notice(&text)));
    }

    /// Whether the sink has yet to get records that belong before the last flush.
    pub fn has_older_records(&self) -> bool {
        self.capture.synthesis.at_end || self.drains.iter().any(|drain| drain.tally.holds_samples)
    }

    fn retire_duplicates(&mut self) -> Result<()> {
        let filtered = self.drains.iter().filter(|drain| drain.filters);
        let replies: Vec<_> =
            filtered.map(|drain| drain.ask(|drain| Ok(drain.redundant_ids()))).collect();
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
