//! Naming each distinct address once.

use std::ops::Range;
use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::frame::{Frame, ObjectNames};
use super::locations::Location;
use super::retention::{Inlines, Retention};
use crate::process::{Object, ObjectKind};
use crate::sample::{Machine, Symbols};

/// Neighbours share debug information, so one thread does a run of them.
const LOCATIONS_PER_JOB: usize = 512;

/// The frames of all locations, and the range of them that each location has.
/// `locations` are sorted by object.
pub(super) fn resolve(
    locations: &[Location],
    machine: &Machine,
    retention: &Retention,
) -> (Vec<Frame>, Vec<Range<u32>>) {
    let objects: Vec<_> = locations.chunk_by(|a, b| a.code.object == b.code.object).collect();
    let of_object = |locations: &[Location]| {
        let object = locations[0].frame.mapping().map(|mapping| &mapping.object);
        let names = object.map(|object| Arc::new(ObjectNames::of(object, machine)));
        let run = |locations: &[Location]| {
            let mut resolver = Resolver::new(machine, retention);
            locations.iter().for_each(|location| resolver.push(location, &names));
            resolver.frames
        };
        // The first location loads the object, and other threads are better off with another
        // object than waiting for this one.
        let (first, rest) = locations.split_at(1);
        let mut runs = vec![run(first)];
        runs.par_extend(rest.par_chunks(LOCATIONS_PER_JOB).with_max_len(1).map(run));
        runs
    };
    let runs: Vec<_> = objects.into_par_iter().with_max_len(1).map(of_object).collect();
    let mut frames = Vec::with_capacity(runs.iter().flatten().map(Vec::len).sum());
    runs.into_iter().flatten().for_each(|run| frames.extend(run));
    let ranges = frames.split_inclusive(|frame: &Frame| !frame.inlined).scan(0, |next, frames| {
        let start = *next;
        *next += frames.len() as u32;
        Some(start..*next)
    });
    let ranges = ranges.collect();
    (frames, ranges)
}

struct Resolver<'a> {
    retention: &'a Retention,
    symbols: Symbols<'a>,
    texts: FxHashSet<Arc<str>>,
    frames: Vec<Frame>,
}

impl<'a> Resolver<'a> {
    fn new(machine: &'a Machine, retention: &'a Retention) -> Self {
        Self {
            retention,
            symbols: Symbols::new(machine),
            texts: FxHashSet::default(),
            frames: Vec::new(),
        }
    }

    /// Appends the frames that were inlined at a location, and then one that was not.
    fn push(&mut self, location: &Location, object: &Option<Arc<ObjectNames>>) {
        let Self { retention, symbols, texts, frames } = self;
        let &Location { code, frame, time } = location;
        let mut shared = |text: &str| {
            texts.get(text).cloned().unwrap_or_else(|| {
                let text = Arc::<str>::from(text);
                texts.insert(text.clone());
                text
            })
        };
        let mapping = frame.mapping().filter(|_| retention.functions);
        let inlines = mapping.is_some_and(|mapping| match retention.inlines {
            Inlines::None => false,
            Inlines::Application => !is_the_systems(&mapping.object),
            Inlines::All => true,
        });
        let has_source = mapping.is_some() && (inlines || retention.lines);
        let source = if has_source { symbols.source(frame, time) } else { Vec::new() };
        // A frame outside any mapping can have a name that costs nothing.
        let is_named = retention.functions || frame.mapping().is_none();
        let outer_name = is_named.then(|| symbols.name(frame, time)).flatten();
        let outer_name = outer_name.or_else(|| source.last()?.name.as_deref()).map(&mut shared);
        let is_nameless = mapping.is_some() && outer_name.is_none();
        let start = is_nameless.then(|| symbols.nameless_start(frame)).flatten();
        let mut push = |inlined_name: Option<&str>,
                        place: Option<&crate::symbols::Frame>,
                        inlined: bool| {
            let place = place.filter(|_| retention.lines);
            frames.push(Frame {
                object: object.clone(),
                offset: code.offset,
                mode: code.mode,
                function: if inlined { inlined_name.map(&mut shared) } else { outer_name.clone() },
                start,
                file: place.and_then(|place| place.file.as_deref()).map(&mut shared),
                line: place.and_then(|place| place.line),
                inlined,
                end: frame.end(),
                wait: None,
            });
        };
        match source.split_last() {
            Some((outer, inlined)) if inlines => {
                inlined.iter().for_each(|it| push(it.name.as_deref(), Some(it), true));
                push(None, Some(outer), false);
            }
            _ => push(None, source.first(), false),
        }
    }
}

fn is_the_systems(object: &Object) -> bool {
    let path = object.path.strip_prefix(b"/usr").unwrap_or(&object.path);
    match object.kind {
        ObjectKind::File => path.starts_with(b"/lib") && path.windows(3).any(|part| part == b".so"),
        kind => kind != ObjectKind::Anonymous,
    }
}
