//! Sharing samples and markers out among tracks.

use std::collections::{BTreeMap, BTreeSet};

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::layout::Layout;
use crate::export::code::pool_name;
use crate::export::job::Job;
use crate::profile::{Lives, Loss, Measure};

/// A long block is cut into pieces, so that any range of time that a user selects has its share.
/// These bound the pieces of one block, and of all.
const PIECES_PER_SPAN: u64 = 500;
const MAX_PIECES: u64 = 500_000;

#[derive(Clone, Copy)]
pub(super) struct Point {
    pub time: u64,
    pub weight: u64,
    /// Nanoseconds of CPU time since the point before.
    pub cpu: u64,
    pub event: u32,
    pub stack: u32,
}

#[derive(Clone, Copy)]
pub(super) enum Marker {
    Trace { event: usize, tick: usize },
    Loss { count: u64 },
    Wait { event: usize, tick: usize },
}

/// A process or thread id, and when that life of it began.
pub(super) type Task = (i32, u64);

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Who {
    Main,
    Thread(Task),
    Pool(String),
}

#[derive(Default)]
pub(super) struct Track {
    pub process: Task,
    pub kind: usize,
    pub is_main: bool,
    /// More than one for a pool.
    pub threads: BTreeSet<Task>,
    pub points: Vec<Point>,
    pub markers: Vec<(u64, Marker)>,
}

pub(super) struct Tracks<'a> {
    /// By process, with its main thread first. There is at least one.
    pub list: Vec<Track>,
    pub lives: &'a Lives,
    pub start: u64,
    pub end: u64,
}

struct Sorter<'a> {
    job: &'a Job<'a>,
    lives: &'a Lives,
    tracks: Vec<Track>,
    by_key: BTreeMap<(Task, Who, usize), usize>,
    by_thread: FxHashMap<(i32, Task, usize), usize>,
}

impl Sorter<'_> {
    #[inline]
    fn track(&mut self, pid: i32, tid: i32, time: Option<u64>, kind: usize) -> &mut Track {
        let thread = (tid, self.lives.at(tid, time).start);
        let known = self.by_thread.get(&(pid, thread, kind)).copied();
        let index = known.unwrap_or_else(|| self.admit(pid, thread, time, kind));
        &mut self.tracks[index]
    }

    #[cold]
    fn admit(&mut self, pid: i32, thread: Task, time: Option<u64>, kind: usize) -> usize {
        let (process, tid) = ((pid, self.lives.at(pid, time).start), thread.0);
        let who = if pid == tid {
            Who::Main
        } else if self.job.options.merge_threads {
            Who::Pool(pool_name(&self.lives.at(tid, time).name).into_owned())
        } else {
            Who::Thread(thread)
        };
        // The profiler names a process after its main thread, even one with no samples.
        self.join(process, Who::Main, 0, process);
        let index = self.join(process, who, kind, thread);
        self.by_thread.insert((pid, thread, kind), index);
        index
    }

    fn join(&mut self, process: Task, who: Who, kind: usize, thread: Task) -> usize {
        let is_main = who == Who::Main && kind == 0;
        let index = *self.by_key.entry((process, who, kind)).or_insert_with(|| {
            self.tracks.push(Track { process, kind, is_main, ..Track::default() });
            self.tracks.len() - 1
        });
        self.tracks[index].threads.insert(thread);
        index
    }

    fn add_series(&mut self, index: usize, layout: &Layout, (first, last): (u64, u64)) {
        let (event, role) = (self.job.selection.events[index], layout.roles[index]);
        let piece = ((last - first) / PIECES_PER_SPAN)
            .max(layout.interval)
            .max(event.period() / MAX_PIECES);
        for (number, tick) in event.timeline.ticks.iter().enumerate() {
            let (origin, time) = (&event.stacks[tick.stack as usize].origin, tick.real_time());
            if event.measure == Measure::Tracepoint {
                let marker = (time.unwrap_or(first), Marker::Trace { event: index, tick: number });
                self.track(origin.pid, origin.tid, time, 0).markers.push(marker);
            }
            let Some(kind) = role.kind else { continue };
            let is_wait =
                event.stacks[tick.stack as usize].frames().take(1).any(|it| it.wait.is_some());
            if is_wait {
                let marker = (tick.time, Marker::Wait { event: index, tick: number });
                self.track(origin.pid, origin.tid, time, kind).markers.push(marker);
            }
            let points = &mut self.track(origin.pid, origin.tid, time, kind).points;
            let next = || points.last().map_or(first, |it| it.time.saturating_add(layout.interval));
            let point = Point {
                time: time.unwrap_or_else(next),
                weight: role.weight.apply(tick.period),
                cpu: role.cpu.map_or(0, |scale| scale.apply(tick.period)),
                event: index as u32,
                stack: tick.stack,
            };
            if (is_wait || event.measure == Measure::OffCpu)
                && time.is_some()
                && tick.period > layout.interval
            {
                points.extend(pieces_of(
                    point,
                    (tick.period / piece).saturating_add(2).min(MAX_PIECES),
                ));
            } else {
                points.push(point);
            }
        }
    }
}

/// The first is at the block's start and the last at its end. Their weights add up to its own.
fn pieces_of(block: Point, count: u64) -> impl Iterator<Item = Point> {
    let part = move |index: u64, of: u64| {
        (u128::from(block.weight) * u128::from(index) / u128::from(of)) as u64
    };
    (0..count).map(move |index| Point {
        time: block.time.saturating_add(part(index, count - 1)),
        weight: part(index + 1, count) - part(index, count),
        ..block
    })
}

impl<'a> Tracks<'a> {
    pub fn of(job: &Job<'a>, layout: &Layout) -> Self {
        let (lives, losses) = (&job.selection.profile.lives, &job.selection.profile.losses);
        let (tracks, by_key, by_thread) = Default::default();
        let mut sorter = Sorter { job, lives, tracks, by_key, by_thread };
        let span = job.selection.span().unwrap_or_default();
        (0..job.selection.events.len()).for_each(|index| sorter.add_series(index, layout, span));
        if sorter.tracks.is_empty() {
            sorter.track(-1, -1, None, 0);
        }
        let busiest = (0..sorter.tracks.len()).max_by_key(|&it| sorter.tracks[it].points.len());
        for Loss { identity, count } in losses {
            let time =
                if identity.time == 0 { span.1 } else { identity.time.clamp(span.0, span.1) };
            let thread = (identity.tid, lives.at(identity.tid, Some(time)).start);
            let own =
                sorter.by_thread.get(&(identity.pid, thread, 0)).filter(|_| identity.time != 0);
            let track = &mut sorter.tracks[own.copied().or(busiest).unwrap_or(0)];
            track.markers.push((time, Marker::Loss { count: *count }));
        }
        let Sorter { mut tracks, by_key, .. } = sorter;
        tracks.par_iter_mut().for_each(|track| {
            track.points.sort_by_key(|point| point.time);
            track.markers.sort_by_key(|marker| marker.0);
        });
        let list: Vec<_> = by_key.into_values().map(|it| std::mem::take(&mut tracks[it])).collect();

        // Lives that reach beyond the samples widen the view, unless the user chose a time.
        let threads =
            list.iter().flat_map(|track| &track.threads).filter(|_| !job.options.is_cropped);
        let ends = threads.flat_map(|&(tid, start)| [Some(start), lives.at(tid, Some(start)).end]);
        let times = || ends.clone().flatten().filter(|&time| time != 0 && span.0 != 0);
        let last_points = list.iter().filter_map(|track| Some(track.points.last()?.time));
        let start = times().fold(span.0, u64::min);
        let end = times().chain(last_points).fold(span.1, u64::max);
        Self { list, lives, start, end }
    }
}
