//! The events of a profile that are weighed by latency, beside those that they come from.

use super::rows::percent;
use crate::profile::{Event, Profile};

/// If latency is this much of the periods, it tells nothing new.
const SERIAL_PERCENT: f64 = 99.5;

/// The events as they were recorded, and those that are weighed by latency.
pub(super) fn split(profile: &Profile) -> (&[Event], &[Event]) {
    profile.events().split_at(profile.events().partition_point(|it| !it.is_latency))
}

fn latency_of<'a>(event: &Event, latencies: &'a [Event]) -> Option<&'a Event> {
    latencies.iter().find(|it| it.label == event.label)
}

/// Some events with their latencies, in the order of their columns. The first orders the rows.
pub(super) fn with_latencies<'a>(
    events: &'a [Event],
    latencies: &'a [Event],
    is_first: bool,
) -> Vec<&'a Event> {
    let own = events.iter().filter_map(|it| latency_of(it, latencies));
    if is_first { own.chain(events).collect() } else { events.iter().chain(own).collect() }
}

/// Drops the latencies of a job that hardly ever ran two threads at once.
pub(crate) fn only_if_parallel(mut profile: Profile) -> Profile {
    let (events, latencies) = split(&profile);
    let is_parallel = |event: &Event| {
        let share = latency_of(event, latencies).map(|it| percent(it.period(), event.period()));
        event.period() > 0 && share.is_some_and(|it| it < SERIAL_PERCENT)
    };
    if !events.iter().any(is_parallel) {
        profile.events.truncate(events.len());
    }
    profile
}
