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
use crate::symbols::{self, SharedFrames};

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
        let inlines = object.is_some_and(|object| match retention.inlines {
            Inlines::None => false,
            Inlines::Application => !is_the_systems(object),
            Inlines::All => true,
        });
        let mut sources = if object.is_some() && retention.functions && (inlines || retention.lines)
        {
            let frames: Vec<_> = locations.iter().map(|location| location.frame).collect();
            Symbols::new(machine).sweep(&frames, retention.lines)
        } else {
            vec![Some(Vec::new()); locations.len()]
        };
        let run = |(locations, sources): (&[Location], &mut [Option<SharedFrames>])| {
            let mut resolver = Resolver::new(machine, retention, inlines);
            for (location, source) in locations.iter().zip(sources) {
                resolver.push(location, source.take(), &names);
            }
            resolver.frames
        };
        // The first location loads the object, and other threads are better off with another
        // object than waiting for this one.
        let mut runs = vec![run((&locations[..1], &mut sources[..1]))];
        let jobs = locations[1..].par_chunks(LOCATIONS_PER_JOB);
        let jobs = jobs.zip(sources[1..].par_chunks_mut(LOCATIONS_PER_JOB));
        runs.par_extend(jobs.with_max_len(1).map(run));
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
    inlines: bool,
    symbols: Symbols<'a>,
    texts: FxHashSet<Arc<str>>,
    frames: Vec<Frame>,
}

impl<'a> Resolver<'a> {
    fn new(machine: &'a Machine, retention: &'a Retention, inlines: bool) -> Self {
        Self {
            retention,
            inlines,
            symbols: Symbols::new(machine),
            texts: FxHashSet::default(),
            frames: Vec::new(),
        }
    }

    /// Appends the frames that were inlined at a location, and then one that was not. Without a
    /// `source`, it looks that up.
    fn push(
        &mut self,
        &Location { code, frame, time }: &Location,
        source: Option<SharedFrames>,
        object: &Option<Arc<ObjectNames>>,
    ) {
        let Self { retention, inlines, symbols, texts, frames } = self;
        let mut shared = |text: &str| {
            texts.get(text).cloned().unwrap_or_else(|| {
                let text = Arc::<str>::from(text);
                texts.insert(text.clone());
                text
            })
        };
        let mut source = source.unwrap_or_else(|| {
            let share = |symbols::Frame { name, file, line }: symbols::Frame| {
                let [name, file] = [name, file].map(|text| text.as_deref().map(&mut shared));
                symbols::Frame { name, file, line }
            };
            symbols.source(frame, time).into_iter().map(share).collect()
        });
        // A frame outside any mapping can have a name that costs nothing.
        let is_named = retention.functions || frame.mapping().is_none();
        let outer_name = is_named.then(|| symbols.name(frame, time)).flatten().map(&mut shared);
        let outer_name = outer_name.or_else(|| source.last()?.name.clone());
        let is_nameless = retention.functions && outer_name.is_none();
        let start = is_nameless.then(|| symbols.nameless_start(frame)).flatten();
        let mut push = |symbols::Frame { name, file, line }, inlined| {
            frames.push(Frame {
                object: object.clone(),
                offset: code.offset,
                mode: code.mode,
                function: name,
                start,
                file: file.filter(|_| retention.lines),
                line: line.filter(|_| retention.lines),
                inlined,
                end: frame.end(),
                wait: None,
            });
        };
        if !*inlines {
            source.truncate(1);
        }
        let outer = source.pop().unwrap_or_default();
        source.into_iter().for_each(|inlined| push(inlined, true));
        push(symbols::Frame { name: outer_name, ..outer }, false);
    }
}

fn is_the_systems(object: &Object) -> bool {
    let path = object.path.strip_prefix(b"/usr").unwrap_or(&object.path);
    match object.kind {
        ObjectKind::File => path.starts_with(b"/lib") && path.windows(3).any(|part| part == b".so"),
        kind => kind != ObjectKind::Anonymous,
    }
}
