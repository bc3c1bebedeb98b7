//! Folded stacks: `main;parse;next 1250`, a line for each.

use std::borrow::Cow;
use std::io::{self, Write};

use super::job::Job;
use super::paths::{Path, Paths};
use super::selection::Selection;
use super::selection::list;
use crate::error::{Error, Result};
use crate::escape::printable;
use crate::profile::{Event, Measure, Scale};

const LINES_PER_WRITE: usize = 256;

pub(super) fn check(selection: &Selection) -> Result<Option<String>> {
    let shown = shown(selection);
    let is_shown = |event: &Event| shown.iter().any(|(it, _)| it.label == event.label);
    let left_out = list(
        selection.sampled().filter(|event| !is_shown(event) && !selection.repeats_wall(event)),
    );
    if left_out.is_empty() {
        Ok(None)
    } else if selection.is_named {
        let cause =
            format!("folded stacks have one unit, and {} do not", list(selection.sampled()));
        Err(Error::usage(cause).remedy("choose one with --event"))
    } else {
        Ok(Some(format!("folded stacks leave out {left_out}; choose with --event")))
    }
}

/// The first event, and those that can be added to it. Tools add up all lines.
fn shown<'a>(selection: &'a Selection) -> Vec<(&'a Event, Scale)> {
    let Some(first) = selection.sampled().next() else { return Vec::new() };
    let is_off_cpu = |event: &Event| event.measure == Measure::OffCpu;
    let as_time = first.as_time().is_some() && selection.sampled().any(is_off_cpu);
    let with_scale = |(index, event): (usize, &'a Event)| {
        let fits = index == 0
            || event.is_twin_of(first)
            || (as_time && is_off_cpu(event))
            || (selection.is_named
                && event.is_time()
                && first.is_time()
                && first.measure != Measure::Wall);
        let scale = if as_time { event.as_time()? } else { Scale::Exact };
        fits.then_some((event, scale))
    };
    selection.sampled().enumerate().filter_map(with_scale).collect()
}

pub(super) fn write(job: &Job, out: &mut (dyn Write + Send)) -> io::Result<()> {
    let shown = shown(job.selection);
    for &(event, scale) in &shown {
        let paths = Paths::of(&[(job.selection, event)], job.options, clean);
        let label = (shown.len() > 1).then(|| format!("[{}]", clean(&event.label)));
        let line = |mut text: Vec<u8>, same: &&[Path]| {
            let names = same[0].names.iter().map(|&name| &paths.names[name as usize]);
            for name in label.iter().chain(names) {
                text.extend_from_slice(name.as_bytes());
                text.push(b';');
            }
            text.pop();
            let period = same.iter().fold(0, |sum, it| it.weight.period.saturating_add(sum));
            text.extend_from_slice(format!(" {}\n", scale.apply(period)).as_bytes());
            text
        };
        let text_of = |lines: &[&[Path]]| lines.iter().fold(Vec::new(), line);
        let lines: Vec<_> = paths.list.chunk_by(|a, b| a.names == b.names).collect();
        // Each part is made while the one before is written.
        let mut text = Vec::new();
        for part in lines.chunks(LINES_PER_WRITE) {
            let (written, next) = rayon::join(|| out.write_all(&text), || text_of(part));
            text = written.map(|()| next)?;
        }
        out.write_all(&text)?;
    }
    out.flush()
}

/// A `;` would split a frame. A number after a space would be read as a second weight.
fn clean(name: &str) -> Cow<'_, str> {
    let name = printable(name).replace(';', ":");
    let is_number = |word: &str| word.chars().all(|c| c.is_ascii_digit() || c == '.');
    match name.rsplit_once(' ') {
        Some((start, end)) if is_number(end) => format!("{start}_{end}").into(),
        _ if name.is_empty() => "_".into(),
        _ => name.into(),
    }
}
