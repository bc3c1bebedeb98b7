//! Choosing functions, and putting their samples on their instructions and lines.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::functions::{Function, key_of, matching, sampled, why_unsampled};
use super::listing::Listing;
use super::sources::{Line, Sources};
use crate::analysis::keys::FunctionName;
use crate::analysis::rows::percent;
use crate::binary::notices::list_briefly;
use crate::error::{Error, ErrorKind, Result};
use crate::escape::printable;
use crate::profile::{Event, Frame, Inlines, ObjectNames, Profile, Retention, Weight};
use crate::sample::{Filter, Machine, is_called};
use crate::symbols;

/// How many functions of an event are shown, if neither a name nor a limit is given.
const HOTTEST: usize = 10;

pub(crate) struct Request<'a> {
    pub name: Option<&'a str>,
    /// None means all.
    pub events: &'a [String],
    /// In percent of an event.
    pub limit: Option<f64>,
    pub filter: Filter,
}

/// One function's samples of one event.
pub(crate) struct Annotation {
    pub name: String,
    pub object: Option<Arc<ObjectNames>>,
    pub event: String,
    pub weight: Weight,
    /// Its share of the event.
    pub percent: f64,
    /// Empty if its code is not to be had. A line's weight then includes what the line calls.
    pub listing: Listing,
    /// For each instruction.
    pub weights: Vec<Weight>,
    /// By file and number.
    pub lines: Vec<(Arc<Line>, Weight)>,
}

/// `read` makes a profile of the recording.
/// Gives no annotation only if there are no samples.
pub(crate) fn annotate(
    request: &Request,
    machine: &Machine,
    sources: Sources,
    read: impl Fn(&Retention) -> Result<Profile>,
    warn: impl Fn(Error),
) -> Result<Vec<Annotation>> {
    let plain =
        Retention { filter: request.filter.clone(), functions: true, ..Retention::default() };
    let profile = read(&plain)?;
    // This reads much debug information, so it waits until a function has no code or no samples.
    let deep = Retention { callers: true, lines: true, inlines: Inlines::Application, ..plain };
    let deep_profile = OnceCell::new();
    let deep = || deep_profile.get_or_init(|| read(&deep)).as_ref().map_err(Error::clone);
    let mut work = Work { machine, sources, done: Vec::new(), failed: BTreeMap::new() };
    let events = request.chosen_events(&profile)?;
    for &(index, event) in &events {
        let functions = request.chosen_functions(event);
        for function in &functions {
            if let Err((frame, error)) = work.add_by_instruction(function, event) {
                let count = work.done.len();
                if !frame.is_kernel() {
                    work.add_by_line(frame, &deep()?.events()[index]);
                }
                if work.done.len() == count {
                    work.note_failure(frame, error);
                }
            }
        }
        if let Some(name) = request.name.filter(|_| functions.is_empty()) {
            work.add_callers(name, deep()?, index);
        }
    }
    let Work { done, failed, sources, .. } = work;
    let mut failures = Vec::from_iter(failed.into_values().map(|(error, names)| {
        let cause = format!("cannot show {}: {}", list_briefly(&names), error.cause());
        error.remedy_text().into_iter().fold(Error::new(error.kind(), cause), Error::remedy)
    }));
    let fatal = if done.is_empty() { failures.pop() } else { None };
    failures.extend(sources.warnings(done.iter().flat_map(|it| &it.lines).map(|it| &*it.0)));
    failures.into_iter().for_each(warn);
    match (fatal, request.name) {
        (Some(error), _) => Err(error),
        _ if !done.is_empty() || events.is_empty() => Ok(done),
        (None, Some(name)) if request.limit.is_none() => Err(why_unsampled(name, deep()?)),
        (None, _) => Err(Error::new(ErrorKind::NotFound, "no function reaches --percent-limit")
            .remedy("lower it, or leave it out")),
    }
}

impl Request<'_> {
    /// Those that have samples, with their indices.
    fn chosen_events<'p>(&self, profile: &'p Profile) -> Result<Vec<(usize, &'p Event)>> {
        let all = profile.events();
        let is_known = |name: &&String| all.iter().any(|event| is_called(&event.name, name));
        if let Some(name) = self.events.iter().find(|name| !is_known(name)) {
            let names = Vec::from_iter(all.iter().map(Event::name)).join(", ");
            return Err(Error::usage(format!("no event `{}` was recorded", printable(name)))
                .remedy(format!("choose from {}", printable(&names))));
        }
        let is_wanted = |event: &Event| {
            self.events.is_empty() || self.events.iter().any(|name| is_called(&event.name, name))
        };
        Ok(all.iter().enumerate().filter(|it| it.1.samples() > 0 && is_wanted(it.1)).collect())
    }

    fn chosen_functions<'p>(&self, event: &'p Event) -> Vec<Function<'p>> {
        let mut all = sampled(event);
        if let Some(name) = self.name {
            let names = matching(name, all.iter().map(|(key, _)| key.1));
            all.retain(|(key, _)| names.contains(&key.1));
        }
        match self.limit {
            Some(limit) => all.retain(|it| share(it.1.weight, event) >= limit),
            None if self.name.is_none() => all.truncate(HOTTEST),
            None => {}
        }
        all.into_iter().map(|(_, function)| function).collect()
    }
}

struct Work<'a> {
    machine: &'a Machine,
    sources: Sources,
    done: Vec<Annotation>,
    /// By cause, with the names of the functions.
    failed: BTreeMap<String, (Error, BTreeSet<String>)>,
}

impl Work<'_> {
    /// A name can stand for several stretches of code, such as overloads, and each is listed.
    fn add_by_instruction<'p>(
        &mut self,
        function: &Function<'p>,
        event: &Event,
    ) -> Result<(), (&'p Frame, Error)> {
        let mut rest = Vec::from_iter(function.places.values().copied());
        while let Some(&(frame, _)) = rest.iter().max_by_key(|it| it.1) {
            let listing = Listing::of(self.machine, frame, &mut self.sources).and_then(|it| {
                let outside =
                    || Error::new(ErrorKind::InvalidData, "its file lacks the sampled code");
                it.index_of(frame.offset).ok_or_else(outside).map(|_| it)
            });
            let listing = listing.map_err(|error| (frame, error))?;
            let mut weights = vec![Weight::default(); listing.instructions.len()];
            rest.retain(|&(frame, weight)| {
                listing.index_of(frame.offset).map(|index| weights[index] += weight).is_none()
            });
            let lines = listing.instructions.iter().zip(&weights);
            let lines = by_line(lines.filter_map(|(it, &weight)| Some((it.line.clone()?, weight))));
            let weight = sum(weights.iter().copied());
            self.done.push(Annotation { listing, weights, lines, ..heading(frame, event, weight) });
        }
        Ok(())
    }

    /// Adds the functions called `name` that are only callers, if they have lines but no code, as
    /// an interpreter's do.
    fn add_callers(&mut self, name: &str, profile: &Profile, event: usize) {
        let frames = || profile.frames().iter().filter(|it| !it.inlined && it.line.is_some());
        let names = matching(name, frames().map(FunctionName::of));
        let named = frames().filter(|frame| names.contains(&FunctionName::of(frame)));
        for frame in BTreeMap::from_iter(named.map(|frame| (key_of(frame), frame))).into_values() {
            let table = frame.object.as_ref().and_then(|it| self.machine.table_of(it.id));
            if table.is_none_or(|table| table.body(frame.offset, frame.function()).is_err()) {
                self.add_by_line(frame, &profile.events()[event]);
            }
        }
    }

    /// Each stack through the function counts for the line of its innermost call.
    fn add_by_line(&mut self, function: &Frame, event: &Event) {
        let (key, mut places) = (key_of(function), BTreeMap::<_, Weight>::new());
        for stack in event.stacks() {
            if let Some(frame) = stack.frames().find(|frame| key_of(frame) == key) {
                *places.entry((frame.file(), frame.line)).or_default() += stack.weight;
            }
        }
        let weight = sum(places.values().copied());
        let finder = self.machine.symbolizer.finder();
        let lines = by_line(places.into_iter().filter_map(|((file, line), weight)| {
            let frames = [symbols::Frame { name: None, file: file.map(str::to_owned), line }];
            Some((Arc::new(self.sources.line(&frames, None, finder)?), weight))
        }));
        if !lines.is_empty() {
            self.done.push(Annotation { lines, ..heading(function, event, weight) });
        }
    }

    fn note_failure(&mut self, frame: &Frame, error: Error) {
        let name = printable(&*FunctionName::of(frame).bare_name()).into_owned();
        self.failed.entry(error.to_string()).or_insert((error, BTreeSet::new())).1.insert(name);
    }
}

/// It has neither instructions nor lines yet.
fn heading(frame: &Frame, event: &Event, weight: Weight) -> Annotation {
    Annotation {
        name: FunctionName::of(frame).bare_name().into_owned(),
        object: frame.object.clone(),
        event: event.label.clone(),
        weight,
        percent: share(weight, event),
        listing: Listing::default(),
        weights: Vec::new(),
        lines: Vec::new(),
    }
}

/// As in a report, the samples that were filtered out still count towards 100%.
fn share(weight: Weight, event: &Event) -> f64 {
    percent(weight.period, event.period().saturating_add(event.filtered.period))
}

fn by_line(parts: impl Iterator<Item = (Arc<Line>, Weight)>) -> Vec<(Arc<Line>, Weight)> {
    let mut lines = BTreeMap::new();
    for (line, weight) in parts {
        lines.entry((line.file.clone(), line.number)).or_insert((line, Weight::default())).1 +=
            weight;
    }
    lines.into_values().collect()
}

fn sum(weights: impl Iterator<Item = Weight>) -> Weight {
    let mut sum = Weight::default();
    weights.for_each(|weight| sum += weight);
    sum
}
