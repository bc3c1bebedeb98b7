//! Flame graphs, one for each event.
//!
//! The file is a finished picture, as an `<img>` needs. It also holds a finer tree, from which
//! its script draws again at any width and zoom.

mod data;
mod graph;
mod labels;
mod palette;
mod picture;

use std::io::{self, Write};

use rayon::prelude::*;

use self::graph::Graph;
use super::job::Job;
use super::selection::Selection;
use super::selection::list;
use crate::error::{Error, ErrorKind, Result};
use crate::profile::Event;
use crate::sample::plain_name;

const MAX_GRAPHS: usize = 8;

pub(super) fn check(job: &Job) -> Result<Option<String>> {
    let shown = || shown(job.selection);
    if let Some(baseline) = job.baseline {
        let alone: Vec<_> = shown().filter(|event| partner(event, baseline).is_none()).collect();
        if !alone.is_empty() {
            let cause = format!("the baseline has no samples of {}", list(alone));
            let remedy = format!(
                "record both with the same -e, or use --event; it has {}",
                list(baseline.sampled())
            );
            return Err(Error::new(ErrorKind::InvalidData, cause).remedy(remedy));
        }
    }
    let rest = list(job.selection.sampled().skip(shown().count()));
    Ok((!rest.is_empty())
        .then(|| format!("the flame graph leaves out {rest}; choose with --event")))
}

pub(super) fn write(job: &Job, out: &mut dyn Write) -> io::Result<()> {
    let shown: Vec<_> = shown(job.selection).collect();
    let graph = |event: &&Event| {
        let baseline = job.baseline.and_then(|it| Some((it, partner(event, it)?)));
        Graph::of(job, event, baseline, shown.len())
    };
    let graphs: Vec<_> = shown.par_iter().map(graph).collect();
    out.write_all(picture::draw(job, &graphs).as_bytes())
}

fn shown<'a>(selection: &'a Selection) -> impl Iterator<Item = &'a Event> {
    selection.sampled().take(if selection.is_named { usize::MAX } else { MAX_GRAPHS })
}

/// The same event in the baseline, even if its modifiers differ.
fn partner<'a>(event: &Event, baseline: &'a Selection) -> Option<&'a Event> {
    let exact = baseline.sampled().find(|it| it.label == event.label);
    exact
        .or_else(|| baseline.sampled().find(|it| plain_name(&it.label) == plain_name(&event.label)))
}
