//! Joining what the threads collected.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::Arc;

use rayon::prelude::*;

use super::collector::{Collector, RawOrigin};
use super::event::Event;
use super::frame::FrameTable;
use super::locations::Location;
use super::stack::{Origin, Stack};

/// Each location once, in an order that does not depend on threads.
pub(super) fn distinct_locations<'a>(collectors: &[Collector<'a>]) -> Vec<Location<'a>> {
    let mut locations: Vec<Location> =
        collectors.iter().flat_map(|it| &it.stacks.locations.list).copied().collect();
    locations.par_sort_unstable_by_key(|location| (location.code, location.time));
    locations.dedup_by_key(|location| location.code);
    locations
}

/// Gives the events their stacks and timelines. Once each thread's stacks are renumbered, sorting
/// brings equal ones together, in an order that does not depend on threads. Returns the
/// stacks' origins.
pub(super) fn fill_events(
    events: &mut [Event],
    mut collectors: Vec<Collector>,
    locations: &[Location],
    frames_of: &[Range<u32>],
    table: &FrameTable,
) -> Vec<Arc<Origin>> {
    for (index, totals) in collectors.iter().flat_map(|it| it.totals.iter().enumerate()) {
        let event = &mut events[index];
        event.filtered += totals.filtered;
        event.squared_periods = event.squared_periods.saturating_add(totals.squared_periods);
    }
    let timelines: Vec<_> =
        collectors.iter_mut().map(|it| std::mem::take(&mut it.timelines)).collect();
    let mut stack_of: Vec<_> = collectors.iter().map(|it| vec![0; it.weights.len()]).collect();
    let origins_of = |collector: &mut Collector| -> Vec<Origin> {
        let raw = std::mem::take(&mut collector.stacks.origins).into_values();
        let origin =
            |RawOrigin { event, pid, tid, cpu, thread_name, labels, branch_flags }| Origin {
                labels,
                branch_flags,
                event,
                pid,
                tid,
                cpu,
                thread_name: String::from_utf8_lossy(&thread_name).into(),
            };
        raw.into_iter().map(origin).collect()
    };
    let own_origins: Vec<_> = collectors.iter_mut().map(origins_of).collect();
    let origins: BTreeSet<&Origin> = own_origins.iter().flatten().collect();
    let origins: Vec<Arc<Origin>> = origins.into_iter().cloned().map(Arc::new).collect();

    let renumber = |(owner, (collector, own_origins)): (usize, (Collector, &Vec<Origin>))| {
        let origin = |own: &Origin| origins.partition_point(|it| **it < *own);
        let origin_of: Vec<_> = own_origins.iter().map(origin).collect();
        let frames =
            |own: &Location| &frames_of[locations.partition_point(|it| it.code < own.code)];
        let frames_of: Vec<_> = collector.stacks.locations.list.iter().map(frames).collect();
        let stacks = collector.stacks.indices.into_iter().filter_map(|(key, index)| {
            let (&origin, own) = key.split_last()?;
            let ranges = || own.iter().map(|&location| frames_of[location as usize].clone());
            let mut frames = Vec::with_capacity(ranges().map(|range| range.len()).sum());
            ranges().for_each(|range| frames.extend(range));
            let weight = collector.weights[index as usize];
            let (origin, frames) = (origin_of[origin as usize], frames.into_boxed_slice());
            Some((origin, frames, weight, (owner as u32, index)))
        });
        stacks.collect::<Vec<_>>()
    };
    let parts = collectors.into_par_iter().zip(&own_origins).enumerate().with_max_len(1);
    let mut stacks: Vec<_> = parts.flat_map_iter(renumber).collect();
    stacks.par_sort_unstable_by(|a, b| a.0.cmp(&b.0).then_with(|| a.1.cmp(&b.1)));
    for same in stacks.chunk_by(|a, b| a.0 == b.0) {
        events[origins[same[0].0].event].stacks.reserve(same.len());
    }
    let is_repeat =
        |at: usize| at > 0 && stacks[at - 1].0 == stacks[at].0 && stacks[at - 1].1 == stacks[at].1;
    let repeats: Vec<_> = (0..stacks.len()).into_par_iter().map(is_repeat).collect();
    for ((origin, frames, weight, (owner, index)), is_repeat) in stacks.into_iter().zip(repeats) {
        let origin = &origins[origin];
        let event = &mut events[origin.event];
        event.weight += weight;
        match event.stacks.last_mut() {
            Some(last) if is_repeat => last.weight += weight,
            _ => {
                let (origin, table) = (origin.clone(), table.clone());
                event.stacks.push(Stack { origin, weight, frames, table });
            }
        }
        stack_of[owner as usize][index as usize] = event.stacks.len() as u32 - 1;
    }
    for (parts, stack_of) in timelines.into_iter().zip(stack_of) {
        events.iter_mut().zip(parts).for_each(|(it, part)| it.timeline.append(part, &stack_of));
    }
    events.par_iter_mut().for_each(|event| event.timeline.sort());
    origins
}
