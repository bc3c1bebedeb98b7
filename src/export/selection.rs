//! The events of a profile that are exported.

use std::collections::BTreeMap;

use crate::data::read::Recording;
use crate::error::{Error, Result};
use crate::escape::printable;
use crate::event::wall;
use crate::profile::{Event, Measure, Profile, Tick};
use crate::sample::is_called;

pub(crate) struct Selection<'a> {
    pub(super) profile: &'a Profile,
    /// In the order in which formats show them.
    pub(super) events: Vec<&'a Event>,
    /// Whether the user named the events.
    pub(super) is_named: bool,
}

impl<'a> Selection<'a> {
    /// The events with these names, or all if there are none.
    pub fn new(profile: &'a Profile, names: &[String]) -> Self {
        let is_named = !names.is_empty();
        let is_chosen =
            |it: &&Event| !is_named || names.iter().any(|name| is_called(it.name(), name));
        let mut events: Vec<_> = profile.events().iter().filter(is_chosen).collect();
        events.sort_by_key(|it| it.measure);
        Self { profile, events, is_named }
    }

    pub fn samples(&self) -> u64 {
        self.events.iter().map(|event| event.samples()).sum()
    }

    /// The events that have samples.
    pub(super) fn sampled(&self) -> impl Iterator<Item = &'a Event> + Clone {
        self.events.iter().copied().filter(|event| event.samples() > 0)
    }

    /// Whether an event is the running time that `wall` has already, and was not asked for.
    pub(super) fn repeats_wall(&self, event: &Event) -> bool {
        !self.is_named
            && matches!(event.measure, Measure::CpuTime | Measure::Cycles)
            && self.sampled().any(|it| it.measure == Measure::Wall)
    }

    /// The times of the first and the last sample that has one, if the profile has each sample.
    pub(super) fn span(&self) -> Option<(u64, u64)> {
        let times = |event: &'a Event| event.timeline.ticks.iter().filter_map(Tick::real_time);
        let first = self.events.iter().filter_map(|it| times(it).next()).min()?;
        Some((first, self.events.iter().filter_map(|it| times(it).next_back()).max()?))
    }

    /// The name of the busiest process, and how many other names there are.
    pub(super) fn programs(&self) -> String {
        let mut by_name = BTreeMap::<_, u64>::new();
        let stacks = self.sampled().next().map_or(&[][..], Event::stacks);
        for same in stacks.chunk_by(|a, b| a.origin.pid == b.origin.pid) {
            if let pid @ 0.. = same[0].origin.pid {
                let samples: u64 = same.iter().map(|stack| stack.samples()).sum();
                *by_name.entry(&self.profile.process_names[&pid]).or_default() += samples;
            }
        }
        match (by_name.iter().max_by_key(|&(_, samples)| samples), by_name.len()) {
            (None, _) => "Empty profile".to_owned(),
            (Some((name, _)), 1) => name.to_string(),
            (Some((name, _)), count) => format!("{name} and {} more", count - 1),
        }
    }
}

/// Refuses a name that is not that of one of a recording's events.
pub(crate) fn check_event_names(recording: &Recording, names: &[String]) -> Result<()> {
    let events = recording.events();
    // Those after `wall` only serve it.
    let count = events.iter().position(wall::is).map_or(events.len(), |index| index + 1);
    let shown = (0..count).filter(|&index| !events.is_tracking(index));
    let known: Vec<_> = shown.map(|index| events[index].name.as_str()).collect();
    match names.iter().find(|name| !known.iter().any(|event| is_called(event, name))) {
        None => Ok(()),
        Some(name) => Err(Error::usage(format!("the recording has no event `{name}`"))
            .remedy(format!("choose from {}", printable(&known.join(", "))))),
    }
}

/// For messages.
pub(super) fn list<'a>(events: impl IntoIterator<Item = &'a Event>) -> String {
    events.into_iter().map(|it| printable(&it.label)).collect::<Vec<_>>().join(", ")
}
