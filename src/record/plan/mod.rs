//! The events of a recording, in the form that this kernel accepts from this user.

mod notices;
mod precision;
mod trial;
mod wall;

use std::ops::Range;
use std::sync::Arc;

use prec_kernel_abi::attr::{Flags, ReadFormat, SampleType, config, event_type};

use notices::Notices;
pub(crate) use trial::CLOCK_STANDS_IN;
use trial::Trials;

use super::attributes;
use super::options::Capture;
use super::stage::Stage;
use super::target::Tasks;
use super::update::Observer;
use crate::error::{Error, ErrorKind, Result};
use crate::event::{self, CallGraph, Event, Group, Rate};
use crate::sys::perf_event::PerfEvent;
use crate::sys::{CpuMap, limits};

#[derive(Debug)]
pub(super) struct Plan {
    pub groups: Vec<Group>,
    pub tracking: Event,
    pub stage: Option<Arc<dyn Stage>>,
    /// Closing the last event of a tracepoint waits for an RCU grace period, so the events that
    /// were only tried stay open.
    _trials: Vec<PerfEvent>,
}

impl Plan {
    /// `cpus` are the online CPUs that will be recorded.
    pub fn new(capture: &Capture, cpus: &CpuMap, observer: &mut Observer) -> Result<Self> {
        let mut groups =
            if capture.groups.is_empty() { default_groups()? } else { capture.groups.clone() };
        if capture.off_cpu {
            groups.extend(event::off_cpu::groups()?);
        }
        let mut notices = Notices::new(observer);
        let mut kept = Vec::new();
        if capture.wall {
            if !event::wall::samples_running_time(&groups[0].events[0]) {
                groups.splice(..0, default_groups()?);
            }
            kept.extend(wall::add(&mut groups, capture, &mut notices)?);
        }
        event::set_cgroups(&mut groups, &capture.cgroups, capture.target.tasks == Tasks::All)?;
        // A waker need not be in the cgroup of the thread that it wakes.
        groups
            .iter_mut()
            .map(|it| &mut it.events[0])
            .filter(|it| it.whole_cpu)
            .for_each(|it| it.cgroup = None);
        leave_out_absent_cores(&mut groups, cpus)?;
        groups.iter_mut().try_for_each(|group| configure(group, capture, &mut notices))?;
        if capture.context_switches && !capture.off_cpu && !capture.wall {
            record_switches(&mut groups, capture)?;
        }
        let mut trials = Trials { capture, cpus, notices, kept };
        groups.iter_mut().try_for_each(|group| trials.settle(&mut group.events))?;
        merge_clocks(&mut groups);
        let events = groups.iter().flat_map(|group| &group.events);
        let mut tracking =
            attributes::tracking(capture, events.map(|event| event.attr.sample_type).collect());
        trials.settle(std::slice::from_mut(&mut tracking))?;
        if !tracking.attr.read_format.contains(ReadFormat::LOST) {
            trials
                .notices
                .say("before Linux 6.0, the kernel does not report losses at the very end");
        }
        Ok(Self { groups, tracking, stage: capture.stage.clone(), _trials: trials.kept })
    }

    /// The events that take samples. An event's index is its position here.
    pub fn events(&self) -> impl Iterator<Item = &Event> {
        self.groups.iter().flat_map(|group| &group.events)
    }

    /// The tracking event comes last.
    pub fn tracking_index(&self) -> usize {
        self.events().count()
    }

    /// Each group, with the indices of its events.
    pub fn indexed_groups(&self) -> impl Iterator<Item = (&Group, Range<usize>)> {
        self.groups.iter().scan(0, |next, group| {
            let first = std::mem::replace(next, *next + group.events.len());
            Some((group, first..*next))
        })
    }
}

fn default_groups() -> Result<Vec<Group>> {
    let mut groups = event::parse("cycles")?;
    for event in groups.iter_mut().flat_map(|group| &mut group.events) {
        event.highest_precision = true;
        // AMD's precise sampling accepts no exclusions.
        event.attr.flags -= Flags::EXCLUDE_GUEST;
    }
    Ok(groups)
}

/// `-C` may leave out a kind of core, or a package, but not all that one name stands for.
fn leave_out_absent_cores(groups: &mut Vec<Group>, cpus: &CpuMap) -> Result<()> {
    let runs = |event: &Event| cpus.iter().any(|cpu| event.runs_on(Some(cpu)));
    groups.iter_mut().flat_map(|group| &mut group.events).for_each(|it| it.read_through(cpus));
    let events = || groups.iter().flat_map(|group| &group.events);
    let has_stand_in = |absent: &Event| events().any(|it| it.mention == absent.mention && runs(it));
    if let Some(Event { name, cpus: Some(own), .. }) =
        events().find(|event| !runs(event) && !has_stand_in(event))
    {
        return Err(Error::usage(format!("{name} runs only on CPUs {own}"))
            .remedy("include one of them in -C"));
    }
    groups.iter_mut().for_each(|group| group.events.retain(runs));
    groups.retain(|group| !group.events.is_empty());
    Ok(())
}

fn configure(group: &mut Group, capture: &Capture, notices: &mut Notices) -> Result<()> {
    let (size, events) = (group.events.len(), &mut group.events);
    for (position, event) in events.iter_mut().enumerate() {
        attributes::configure(event, position, size, capture)?;
        limit_frequency(event, capture, notices)?;
    }
    if size > 1 && events[0].sample_read {
        // The first event samples for the group, unless it is there only to let the others open.
        let second = events.iter().skip(1).position(|event| !event.is_share_of_slots());
        let sampler = second.filter(|_| events[0].is_auxiliary()).map_or(0, |it| it + 1);
        events[sampler].sample_read = true;
        attributes::configure_reading(&mut events[sampler].attr, size);
        let fields = events[sampler].attr.sample_type;
        for (_, event) in events.iter_mut().enumerate().filter(|it| it.0 != sampler) {
            attributes::only_count(event, fields);
        }
    }
    if capture.target.tasks == Tasks::All && events.iter().any(|event| event.sample_read) {
        // Readers take the flag to mean that each thread has its own count.
        events.iter_mut().for_each(|event| event.attr.flags -= Flags::INHERIT);
    }
    events.iter_mut().try_for_each(|event| precision::choose(event, capture, notices))
}

fn limit_frequency(event: &mut Event, capture: &Capture, notices: &mut Notices) -> Result<()> {
    const KERNEL_DEFAULT: i64 = 100_000;
    let limit =
        limits::kernel_setting("perf_event_max_sample_rate").unwrap_or(KERNEL_DEFAULT) as u64;
    let wanted = event.attr.sample_period;
    if !event.attr.flags.contains(Flags::FREQ) || wanted <= limit {
        return Ok(());
    }
    event.attr.sample_period = limit;
    let cause = format!("{wanted} Hz is above kernel.perf_event_max_sample_rate, which is {limit}");
    if event.rate.or(capture.rate) == Some(Rate::MaxFrequency) {
        notices.say(format!("sampling at the kernel's limit of {limit} Hz"));
    } else if capture.strict_frequency {
        return Err(Error::new(ErrorKind::Unsupported, cause)
            .remedy("lower the frequency, or raise that setting"));
    } else {
        notices.say(format!("{cause}: sampling at {limit} Hz"));
    }
    Ok(())
}

/// Context switches come in floods, so they travel with the samples, away from the mappings. One
/// event reports them, and it must run on every CPU.
fn record_switches(groups: &mut Vec<Group>, capture: &Capture) -> Result<()> {
    let first = &mut groups[0].events[0];
    if first.cpus.is_none() {
        first.attr.flags |= Flags::CONTEXT_SWITCH;
        return Ok(());
    }
    let mut dummy = event::parse("dummy:u")?.swap_remove(0).events.swap_remove(0);
    (dummy.rate, dummy.call_graph) = (Some(Rate::Period(1)), Some(CallGraph::None));
    dummy.cgroup = first.cgroup.clone();
    attributes::configure(&mut dummy, 0, 1, capture)?;
    dummy.attr.flags |= Flags::CONTEXT_SWITCH;
    dummy.attr.sample_type -= SampleType::BRANCH_STACK;
    dummy.attr.branch_sample_type = Default::default();
    groups.push(dummy.into());
    Ok(())
}

/// Where the clock stands in on several kinds of core, one event does for them all. Two would
/// both follow a thread that has a ring of its own.
fn merge_clocks(groups: &mut Vec<Group>) {
    groups.dedup_by(|later, earlier| {
        let ([later], [earlier]) = (&later.events[..], &mut earlier.events[..]) else {
            return false;
        };
        let (Some(pmu), Some(own), Some(more)) = (&later.pmu, &earlier.cpus, &later.cpus) else {
            return false;
        };
        let is_clock = (later.attr.event_type, later.attr.config)
            == (event_type::SOFTWARE, config::SW_CPU_CLOCK);
        let is_same = is_clock && later.mention == earlier.mention && later.attr == earlier.attr;
        if is_same {
            earlier.cpus = Some(own.iter().chain(more.iter()).collect());
            let plain =
                later.name.strip_prefix(&format!("{pmu}/")).and_then(|it| it.strip_suffix('/'));
            earlier.name = plain.unwrap_or(&earlier.name).to_owned();
        }
        is_same
    });
}
