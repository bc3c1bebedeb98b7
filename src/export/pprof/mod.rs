//! pprof's `profile.proto`.

use std::borrow::Cow;
use std::io::{self, Write};

use prost::Message;
use rayon::prelude::*;

use self::proto::{Function, Label, Line, Location, Mapping, Profile, Sample, ValueType};
use super::code::name_of;
use super::selection::Selection;
use crate::process::ObjectKind;
use crate::profile::{Event, Frame, Interner, Measure, ObjectNames, Stack};
use crate::sample::without_pmu;

mod proto;

const STACKS_PER_PIECE: usize = 4096;
const STACKS_PER_BATCH: usize = 64 * STACKS_PER_PIECE;

struct Strings<'a>(Interner<Cow<'a, str>>);

impl<'a> Strings<'a> {
    fn id(&mut self, text: impl Into<Cow<'a, str>>) -> i64 {
        self.0.id(text.into()).into()
    }
}

/// Messages that follow each other are read as one, so the samples go out in pieces.
pub(super) fn write(selection: &Selection, out: &mut dyn Write) -> io::Result<()> {
    let mut strings = Strings(Interner::default());
    strings.id("");
    let mut profile = heading(selection, &mut strings);
    let location_of = add_code(&mut profile, selection, &mut strings);
    let [thread, pid, tid] = ["thread", "pid", "tid"].map(|key| strings.id(key));
    let (types, twins) = (profile.sample_type.len(), twins(selection));
    for (index, event) in selection.events.iter().enumerate() {
        let sample = |(stack, &name): (&Stack, &i64)| {
            let mut value = vec![0; types];
            value[2 * index..][..2].copy_from_slice(&[stack.samples(), stack.period()].map(signed));
            if twins.contains(&index) {
                value[types - 1] = signed(stack.period());
            }
            let number = |key, id: i32| Label { key, num: id.into(), ..Label::default() };
            let label = vec![
                Label { key: thread, str: name, ..Label::default() },
                number(pid, stack.origin.pid),
                number(tid, stack.origin.tid),
            ];
            let locations = stack.frames.iter().filter_map(|&frame| location_of[frame as usize]);
            Sample { location_id: locations.collect(), value, label }
        };
        let piece = |(stacks, names): (&[Stack], &[i64])| {
            let sample = stacks.iter().zip(names).map(sample).collect();
            Profile { sample, ..Profile::default() }.encode_to_vec()
        };
        for stacks in event.stacks().chunks(STACKS_PER_BATCH) {
            let names: Vec<_> = stacks.iter().map(|it| strings.id(it.thread_name())).collect();
            let parts = stacks.par_chunks(STACKS_PER_PIECE).zip(names.par_chunks(STACKS_PER_PIECE));
            parts.map(piece).collect::<Vec<_>>().iter().try_for_each(|it| out.write_all(it))?;
        }
    }
    profile.string_table = strings.0.into_values().into_iter().map(Cow::into_owned).collect();
    out.write_all(&profile.encode_to_vec())
}

/// The first event that has samples and its twins on other kinds of core, if it has any.
fn twins(selection: &Selection) -> Vec<usize> {
    let Some(first) = selection.sampled().next() else { return Vec::new() };
    let is_one = |event: &Event| event.label == first.label || event.is_twin_of(first);
    let all: Vec<_> =
        (0..selection.events.len()).filter(|&it| is_one(selection.events[it])).collect();
    if all.len() > 1 { all } else { Vec::new() }
}

/// Each event has two types: its number of samples, and the sum of their periods. Twins also have
/// one type for their sum, which pprof then shows first.
fn heading<'a>(selection: &Selection<'a>, strings: &mut Strings<'a>) -> Profile {
    let mut profile = Profile::default();
    for (index, event) in selection.events.iter().enumerate() {
        let [samples, periods] = match (index, event.measure) {
            (0, _) if event.is_latency => ["samples".to_owned(), "latency".to_owned()],
            // The names that Go's own CPU profiles have, and that other tools look for.
            (0, Measure::CpuTime) => ["samples".to_owned(), "cpu".to_owned()],
            (0, _) => ["samples".to_owned(), event.label.clone()],
            _ => [format!("{}-samples", event.label), event.label.clone()],
        };
        for (name, unit) in [(samples, "count"), (periods, event.unit())] {
            profile.sample_type.push(ValueType { kind: strings.id(name), unit: strings.id(unit) });
        }
    }
    let shown = selection.events.iter().position(|it| it.samples() > 0).unwrap_or(0);
    profile.default_sample_type = profile.sample_type.get(2 * shown + 1).map_or(0, |it| it.kind);
    if let Some(event) = twins(selection).first().map(|&index| selection.events[index]) {
        let kind = strings.id(format!("{}-all-cores", without_pmu(&event.name)));
        profile.sample_type.push(ValueType { kind, unit: strings.id(event.unit()) });
        profile.default_sample_type = kind;
    }
    profile.period_type = profile.sample_type.get(1).copied();
    let mean = |it: &&Event| it.period().checked_div(it.samples());
    profile.period = selection.events.first().and_then(mean).map_or(0, signed);
    if let Some((first, last)) = selection.profile.times.recorded {
        profile.time_nanos = selection.profile.times.clock.at(first);
        profile.duration_nanos = signed(last - first);
    }
    let lost = selection.profile.lost_samples();
    let comments = [
        selection.profile.facts.host.as_ref().map(|host| format!("host: {host}")),
        (lost > 0).then(|| format!("lost samples: {lost}")),
    ];
    profile.comment = comments.into_iter().flatten().map(|text| strings.id(text)).collect();
    profile
}

/// Gives each frame's location, except that an inlined frame has none of its own.
fn add_code<'a>(
    profile: &mut Profile,
    selection: &Selection<'a>,
    strings: &mut Strings<'a>,
) -> Vec<Option<u64>> {
    let (mut functions, mut objects) = (Interner::default(), Interner::default());
    let mut location_of = Vec::new();
    let mut program = None;
    for frames in selection.profile.frames().split_inclusive(|frame| !frame.inlined) {
        let outer = &frames[frames.len() - 1];
        let mut location =
            Location { id: profile.location.len() as u64 + 1, ..Location::default() };
        if let Some(object) = outer.object.as_deref() {
            let filename = strings.id(&*object.path);
            let index = objects.id((filename, object.file)) as usize;
            if index == profile.mapping.len() {
                let build_id = object.build_id.map_or(0, |id| strings.id(id.to_string()));
                let id = index as u64 + 1;
                profile.mapping.push(Mapping { id, filename, build_id, ..Mapping::default() });
                program = program.or(object.is_program().then_some(index));
            }
            let mapping = &mut profile.mapping[index];
            (location.mapping_id, location.address) = (mapping.id, address_of(outer, object));
            mapping.memory_limit = mapping.memory_limit.max(location.address.saturating_add(1));
            // This keeps pprof from looking for the binary.
            mapping.has_functions = true;
            mapping.has_filenames |= outer.file.is_some();
            mapping.has_line_numbers |= outer.line.is_some();
            mapping.has_inline_frames |= frames.len() > 1;
        }
        for frame in frames {
            let names = (strings.id(name_of(frame)), strings.id(frame.file().unwrap_or("")));
            let function_id = u64::from(functions.id(names)) + 1;
            location.line.push(Line { function_id, line: frame.line.unwrap_or(0).into() });
            location_of.push((!frame.inlined).then_some(location.id));
        }
        profile.location.push(location);
    }
    // pprof takes the first mapping for the program.
    if let Some(index) = program {
        profile.mapping.swap(0, index);
    }
    let function = |((name, filename), id)| Function { id, name, filename };
    profile.function = functions.into_values().into_iter().zip(1..).map(function).collect();
    location_of
}

/// Every mapping starts at 0, so that addresses are the same in all processes and on all hosts.
fn address_of(frame: &Frame, object: &ObjectNames) -> u64 {
    let start = if object.kind == ObjectKind::Kernel { object.start } else { 0 };
    frame.offset.wrapping_sub(start)
}

fn signed(number: u64) -> i64 {
    number.try_into().unwrap_or(i64::MAX)
}
