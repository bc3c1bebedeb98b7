//! Functions from a profile to a smaller one.

use regex_lite::Regex;
use rustc_hash::FxHashMap;

use super::keys::FunctionName;
use crate::profile::{Event, Frame, Inlines, Profile, Retention, Stack, Weight};
use crate::sample::is_called;

/// A choice of stacks by the functions in them.
#[derive(Clone, Debug, Default)]
pub(crate) struct Zoom {
    /// If there are any, a stack must have a function that one of them matches.
    pub focus: Vec<Regex>,
    /// A stack must have no function that one of them matches.
    pub ignore: Vec<Regex>,
}

impl Zoom {
    pub fn is_empty(&self) -> bool {
        self.focus.is_empty() && self.ignore.is_empty()
    }

    /// Adds what it takes to tell which functions a stack has.
    pub fn retention(&self, kept: Retention) -> Retention {
        if self.is_empty() {
            return kept;
        }
        Retention { callers: true, functions: true, inlines: Inlines::Application, ..kept }
    }

    /// The stacks that are dropped count as filtered.
    pub fn apply(&self, mut profile: Profile) -> Profile {
        if self.is_empty() {
            return profile;
        }
        let [focus, ignore] = [&self.focus, &self.ignore].map(|it| matching(profile.frames(), it));
        let has = |stack: &Stack, marks: &[bool]| stack.frames.iter().any(|&it| marks[it as usize]);
        for event in &mut profile.events {
            retain(event, |it| (self.focus.is_empty() || has(it, &focus)) && !has(it, &ignore));
        }
        profile
    }
}

/// For each frame, whether one of the patterns matches a part of its function's name.
pub(crate) fn matching(frames: &[Frame], patterns: &[Regex]) -> Vec<bool> {
    let mut known = FxHashMap::default();
    let matches = |function: FunctionName<'_>| {
        let name = function.bare_name();
        patterns.iter().any(|pattern| pattern.is_match(&name))
    };
    let functions = frames.iter().map(FunctionName::of);
    functions.map(|it| *known.entry(it.name).or_insert_with(|| matches(it))).collect()
}

/// Keeps the events with these names, or all if there are none.
pub(crate) fn only_events(mut profile: Profile, names: &[String]) -> Profile {
    let is_named = |event: &Event| names.iter().any(|name| is_called(event.name(), name));
    profile.events.retain(|event| names.is_empty() || is_named(event));
    profile
}

/// Keeps the innermost `addresses` of each stack, which must be at least one.
pub(crate) fn cut_stacks(mut profile: Profile, addresses: usize) -> Profile {
    for stack in profile.events.iter_mut().flat_map(|event| &mut event.stacks) {
        let last = stack.frames().enumerate().filter(|(_, it)| !it.inlined).nth(addresses - 1);
        if let Some(last) = last.map(|(index, _)| index) {
            stack.frames = stack.frames[..=last].into();
        }
    }
    profile
}

fn retain(event: &mut Event, keeps: impl Fn(&Stack) -> bool) {
    let (mut kept, mut places, mut next) = (Weight::default(), Vec::new(), 0..);
    event.stacks.retain(|stack| {
        let is_kept = keeps(stack);
        *(if is_kept { &mut kept } else { &mut event.filtered }) += stack.weight;
        places.push(if is_kept { next.next() } else { None });
        is_kept
    });
    // Stacks do not keep their own squares, so their periods are taken to vary as all do.
    let share = kept.period as f64 / event.period().max(1) as f64;
    event.squared_periods = (event.squared_periods as f64 * share).round() as u128;
    event.weight = kept;
    let timeline = &mut event.timeline;
    let mut stays = timeline.ticks.iter().map(|tick| places[tick.stack as usize].is_some());
    timeline.fields.retain(|_| stays.next() == Some(true));
    timeline
        .ticks
        .retain_mut(|tick| places[tick.stack as usize].map(|it| tick.stack = it).is_some());
}
