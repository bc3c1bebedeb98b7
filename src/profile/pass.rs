//! Making a profile: collect on each thread, merge, and name each distinct address once.

use std::collections::BTreeSet;
use std::sync::Arc;

use rayon::prelude::*;

use super::collector::{BranchCollector, Collector};
use super::event::Event;
use super::facts::{Facts, Times};
use super::frame::FrameTable;
use super::lives::Lives;
use super::losses;
use super::merge::{distinct_locations, fill_events};
use super::model::Profile;
use super::plan::Plan;
use super::resolve::resolve;
use super::retention::{Detail, Retention};
use super::stack::Stack;
use super::stripped::stripped_warning;
use super::thread_times::ThreadTimes;
use super::waits::name_waits;
use crate::data::read::Recording;
use crate::error::Result;
use crate::event::wall;
use crate::sample::{Machine, Pass, Symbols, Wall, unreadable_warning};
use crate::tracepoint::Formats;
use crate::unwind::StackEnds;

impl Retention {
    /// Works on rayon's current pool. `progress` gets the size of each chunk that is done.
    /// The profile's warnings leave out the recording's own.
    pub fn run(
        &self,
        recording: &Recording,
        machine: &Machine,
        progress: impl Fn(u64) + Sync,
    ) -> Result<Profile> {
        let names_waits = self.by_process && self.by_thread && self.callers && self.functions;
        if machine.wall.is_some() && !self.branches && !names_waits {
            let (by_process, by_thread, callers, functions) = (true, true, true, true);
            let wider = Self { by_process, by_thread, callers, functions, ..self.clone() };
            return wider.run(recording, machine, progress);
        }
        let pass = Pass {
            machine,
            filter: Some(&self.filter),
            callers: self.callers,
            periods: !self.branches,
            moments: !self.branches,
        };
        let formats = self.formats(recording);
        let plan = Plan::new(self, recording, machine, &formats)?;
        let start = || Collector::new(self, &plan, recording.events(), machine);
        let (collectors, unreadable) = if self.branches {
            let visited = pass.in_parallel(recording, || BranchCollector(start()), progress)?;
            (visited.visitors.into_iter().map(|it| it.0).collect(), visited.unreadable)
        } else {
            let visited = pass.in_parallel(recording, start, progress)?;
            (visited.visitors, visited.unreadable)
        };
        let finish = || self.finish(recording, machine, &plan, collectors, unreadable);
        // The release fills the gaps in which one thread waits for another.
        let mut profile = rayon::join(finish, || recording.release_pages()).0?;
        if self.detail >= Detail::Traces {
            print_fields(&mut profile.events, &formats, machine);
        }
        Ok(Profile { formats, ..profile })
    }

    fn formats(&self, recording: &Recording) -> Formats {
        let are_needed =
            self.detail >= Detail::Fields || !self.fields.is_empty() || self.weight.is_some();
        if are_needed { Formats::of(recording) } else { Formats::default() }
    }

    fn finish(
        &self,
        recording: &Recording,
        machine: &Machine,
        plan: &Plan,
        collectors: Vec<Collector>,
        unreadable: u64,
    ) -> Result<Profile> {
        let locations = distinct_locations(&collectors);
        let (frames, ranges) = resolve(&locations, machine, self);
        let frames = FrameTable(Arc::new(frames));
        let described = recording.events().iter().cycle().take(plan.event_count());
        let mut events: Vec<_> = described.map(Event::new).collect();
        for group in recording.features().groups() {
            let members = events.iter_mut().skip(group.leader as usize).take(group.size as usize);
            members.for_each(|event| event.group = Some(group.leader));
        }
        let origins = fill_events(&mut events, collectors, &locations, &ranges, &frames);
        let wall = machine.wall.as_ref().filter(|_| !self.branches);
        let frames = wall.map_or(frames.clone(), |it| name_waits(&mut events, it.event, &frames));
        let threads = wall.map(|it| ThreadTimes::of(&events[it.event], machine));
        let mut latencies = events.split_off(recording.events().len());
        plan.mark_latency(&mut latencies);

        let mut warnings: Vec<_> =
            machine.symbolizer.warnings().iter().map(|it| it.to_string()).collect();
        if self.functions {
            let stacks = events.iter().flat_map(|event| &event.stacks);
            let sampled = stacks.filter_map(|it| Some((it.frames().next()?, it.samples() as f64)));
            warnings.extend(stripped_warning(sampled, machine));
        }
        warnings.extend(unreadable_warning(unreadable));
        warnings.extend(plan.mark(&mut events));
        let mut ends = stack_ends(&events);
        events.iter().filter(|_| self.callers).for_each(|event| ends.note_event(&event.attr));
        warnings.extend(ends.warning());
        warnings.extend(wall.map(|it| it.warnings(recording)).transpose()?.into_iter().flatten());
        let pids: BTreeSet<_> = origins.iter().map(|origin| origin.pid).collect();
        let mut profile = Profile {
            events: shown(events, recording, wall),
            frames,
            lost_samples: recording.losses()?.samples,
            complete: recording.is_complete(),
            warnings,
            facts: Facts::of(recording),
            process_names: pids
                .iter()
                .map(|&pid| (pid, machine.thread_name(pid, u64::MAX)))
                .collect(),
            times: if self.detail >= Detail::Times {
                Times::of(recording)
            } else {
                Times::default()
            },
            lives: Lives::default(),
            losses: Vec::new(),
            threads,
            formats: Formats::default(),
        };
        profile.events.retain(|it| plan.keeps(it));
        profile
            .events
            .extend(shown(latencies, recording, wall).into_iter().filter(|it| it.is_latency));
        if self.detail >= Detail::Ticks {
            let tids = origins.iter().map(|origin| origin.tid).chain(pids);
            profile.lives = Lives::of(recording, machine, tids);
        }
        if self.detail >= Detail::Traces {
            profile.losses = losses::find(recording, profile.lost_samples)?;
        }
        Ok(profile)
    }
}

/// Leaves out the events that only track processes or serve `wall`, and tells namesakes apart.
fn shown(events: Vec<Event>, recording: &Recording, wall: Option<&Wall>) -> Vec<Event> {
    let mut shown = Vec::<Event>::new();
    for (index, mut event) in events.into_iter().enumerate() {
        if let namesakes @ 1.. = shown.iter().filter(|it| it.name == event.name).count() {
            event.label = format!("{}#{}", event.name, namesakes + 1);
        }
        let serves = recording.events().is_tracking(index)
            || wall.is_some_and(|wall| wall.helpers.contains(&index));
        if wall.is_some_and(|wall| wall.event == index) {
            let name = || wall::NAME.to_owned();
            shown.insert(0, Event { name: name(), label: name(), group: None, ..event });
        } else if !serves || event.samples() > 0 {
            shown.push(event);
        }
    }
    shown
}

/// How many samples have each kind of end.
fn stack_ends(events: &[Event]) -> StackEnds {
    let end_of = |stack: &Stack| {
        let mut ends = StackEnds::default();
        ends.count(stack.frames().next_back().and_then(|frame| frame.end), stack.weight.samples);
        ends
    };
    let stacks = events.par_iter().flat_map(|event| event.stacks.par_iter().with_min_len(1024));
    stacks.map(end_of).reduce(StackEnds::default, |mut sum, more| {
        sum += more;
        sum
    })
}

/// Gives the samples of tracepoints their text.
fn print_fields(events: &mut [Event], formats: &Formats, machine: &Machine) {
    let kernel = machine.processes.at(0, 0, u64::MAX).kernel;
    for Event { attr, timeline, .. } in events {
        let all = timeline.fields.par_iter_mut().filter(|it| !it.raw.is_empty());
        all.for_each_init(
            || (Symbols::new(machine), Vec::new()),
            |(symbols, text), fields| {
                text.clear();
                formats.write(attr.config, &fields.raw, &mut symbols.in_kernel(kernel), text);
                fields.text = text[..].into();
            },
        );
    }
}
