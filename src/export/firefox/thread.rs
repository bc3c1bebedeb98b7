//! One track as JSON.

use prec_kernel_abi::attr::SampleType;
use rustc_hash::FxHashMap;

use super::categories::{LOSS, RUNNABLE, TRACEPOINT, category_index};
use super::fields::MarkerFields;
use super::layout::Layout;
use super::tables::Tables;
use super::tracks::{Marker, Task, Track, Tracks};
use crate::export::code::{Category, pool_name};
use crate::export::json::Json;
use crate::export::selection::Selection;
use crate::profile::{Frame, Tick};

const INSTANT: &str = "0";
const INTERVAL: &str = "1";

pub(super) struct Context<'a> {
    selection: &'a Selection<'a>,
    layout: &'a Layout,
    tables: &'a Tables<'a>,
    tracks: &'a Tracks<'a>,
    fields: &'a MarkerFields<'a>,
    /// When the lives of each id began, in order.
    starts: FxHashMap<i32, Vec<u64>>,
    process_ends: FxHashMap<Task, Option<u64>>,
}

impl<'a> Context<'a> {
    pub fn new(
        selection: &'a Selection,
        layout: &'a Layout,
        tables: &'a Tables,
        tracks: &'a Tracks,
        fields: &'a MarkerFields,
    ) -> Self {
        let (starts, process_ends) = Default::default();
        let mut this = Self { selection, layout, tables, tracks, fields, starts, process_ends };
        for track in &tracks.list {
            for &(id, start) in &track.threads {
                let starts = this.starts.entry(id).or_default();
                if let Err(place) = starts.binary_search(&start) {
                    starts.insert(place, start);
                }
            }
            let end = this.end_of(track);
            let latest = this.process_ends.entry(track.process).or_insert(end);
            *latest = latest.zip(end).map(|(latest, end)| latest.max(end));
        }
        this
    }

    pub fn thread(&self, track: &Track) -> Json {
        let mut json = Json::default();
        json.object(|json| {
            self.write_identity(track, json);
            json.key("samples").object(|json| self.write_samples(track, json));
            json.key("markers").object(|json| self.write_markers(track, json));
        });
        json
    }

    /// The kernel still samples a thread after the record of its exit.
    fn end_of(&self, track: &Track) -> Option<u64> {
        let seen = track.points.last().map(|it| it.time).max(track.markers.last().map(|it| it.0));
        track.threads.iter().try_fold(seen.unwrap_or(0), |latest, &(tid, start)| {
            Some(latest.max(self.tracks.lives.at(tid, Some(start)).end?))
        })
    }

    /// The profiler takes equal ids for one task, so later lives get a number.
    fn label(&self, (id, start): Task) -> String {
        match self.starts.get(&id).map_or(0, |starts| starts.partition_point(|&it| it < start)) {
            0 => id.to_string(),
            earlier => format!("{id}.{earlier}"),
        }
    }

    fn name(&self, (tid, start): Task) -> &str {
        &self.tracks.lives.at(tid, Some(start)).name
    }

    fn since_start(&self, time: u64) -> u64 {
        time.clamp(self.tracks.start, self.tracks.end) - self.tracks.start
    }

    fn write_identity(&self, track: &Track, json: &mut Json) {
        let (process, first) = (track.process, track.threads.first().copied().unwrap_or_default());
        let (mut name, mut tid) = (self.name(first).to_owned(), self.label(first));
        if track.threads.len() > 1 {
            name = format!("{} ({} threads)", pool_name(&name), track.threads.len());
        }
        if track.kind > 0 {
            let event = &self.layout.list[track.kind].event;
            (name, tid) = (format!("{name} [{event}]"), format!("{tid} {event}"));
        }
        json.key("name").string(&name).key("processName").string(self.name(process));
        json.key("pid").string(&self.label(process)).key("tid");
        match tid.parse::<i32>() {
            Ok(number) => json.integer(number),
            Err(_) => json.string(&tid),
        };
        json.key("isMainThread").value(&track.is_main.into());
        json.key("processType").string("default").key("pausedRanges").raw("[]");
        for (key, time) in [
            ("processStartupTime", Some(process.1)),
            ("processShutdownTime", self.process_ends[&process]),
            ("registerTime", track.threads.iter().map(|thread| thread.1).min()),
            ("unregisterTime", self.end_of(track)),
        ] {
            match time {
                Some(time) => json.key(key).milliseconds(self.since_start(time)),
                None => json.key(key).raw("null"),
            };
        }
        if track.markers.iter().any(|marker| !matches!(marker.1, Marker::Trace { .. })) {
            json.key("showMarkersInTimeline").raw("true");
        }
    }

    fn write_samples(&self, track: &Track, json: &mut Json) {
        let (points, kind) = (&track.points, &self.layout.list[track.kind]);
        // Nanoseconds are noise, and would be most of the compressed file.
        let times = points.iter().map(|point| self.since_start(point.time) / 1000 * 1000);
        let deltas = times.scan(0, |before, time| Some(time - std::mem::replace(before, time)));
        json.column("timeDeltas", deltas, Json::milliseconds).column(
            "stack",
            points,
            |json, it| json.integer(self.tables.stack_of[it.event as usize][it.stack as usize]),
        );
        let weights = points.iter().map(|point| point.weight);
        if kind.is_time {
            json.key("weightType").string("tracing-ms").column(
                "weight",
                weights,
                Json::milliseconds,
            );
        } else {
            json.key("weightType").string("samples").column("weight", weights, Json::integer);
        }
        if kind.has_cpu_use {
            json.column("threadCPUDelta", points, |json, point| json.integer(point.cpu));
        }
        json.constants(points.len(), &[]);
    }

    fn write_markers(&self, track: &Track, json: &mut Json) {
        let (markers, tables) = (&track.markers, self.tables);
        let kinds = markers.iter().map(|marker| match marker.1 {
            Marker::Trace { event, .. } => (tables.event_names[event], TRACEPOINT),
            Marker::Loss { .. } => (tables.loss_name, LOSS),
            Marker::Wait { event, tick } => {
                let category = category_index(Category::of(self.wait(event, tick).1));
                (tables.wait_names[(category - RUNNABLE) as usize], category)
            }
        });
        json.column("name", kinds.clone(), |json, kind| json.integer(kind.0))
            .column("category", kinds, |json, kind| json.integer(kind.1))
            .column("startTime", markers, |json, it| json.milliseconds(self.since_start(it.0)));
        json.column("data", markers, |json, marker| {
            json.object(|json| match marker.1 {
                Marker::Loss { count } => {
                    _ = json.key("type").string("loss").key("count").integer(count)
                }
                Marker::Wait { event, tick } => {
                    let stack = self.wait(event, tick).0.stack as usize;
                    let frame = self.selection.events[event].stacks[stack].frames[0];
                    json.key("type").string("wait").key("call").integer(tables.name_of(frame));
                    json.key("cause").object(|json| {
                        _ = json.key("stack").integer(tables.stack_of[event][stack])
                    });
                }
                Marker::Trace { event: index, tick } => {
                    let (stack_of, event) = (&tables.stack_of[index], self.selection.events[index]);
                    let trace = event.timeline.fields.get(tick);
                    let [raw, text] = trace.map_or([&[][..]; 2], |it| [&it.raw, &it.text]);
                    let tick = event.timeline.ticks[tick];
                    json.key("type").string("tracepoint");
                    json.key("fields").string(&String::from_utf8_lossy(text));
                    self.fields.write(index, raw, json);
                    if event.attr.sample_type.contains(SampleType::CPU) {
                        json.key("cpu").integer(tick.cpu);
                    }
                    let stack = stack_of[tick.stack as usize];
                    json.key("cause").object(|json| _ = json.key("stack").integer(stack));
                }
            })
        });
        let end_of = |marker: &(u64, Marker)| match marker.1 {
            Marker::Wait { event, tick } => {
                Some(marker.0.saturating_add(self.wait(event, tick).0.period))
            }
            _ => None,
        };
        json.column("endTime", markers.iter().map(end_of), |json, end| match end {
            Some(end) => json.milliseconds(self.since_start(end)),
            None => json.raw("null"),
        });
        json.column("phase", markers.iter().map(end_of), |json, end| {
            json.raw(if end.is_some() { INTERVAL } else { INSTANT })
        });
        json.constants(markers.len(), &[]);
    }

    /// A wait's sample, and the frame that stands for it.
    fn wait(&self, event: usize, tick: usize) -> (Tick, &Frame) {
        let event = self.selection.events[event];
        let tick = event.timeline.ticks[tick];
        (
            tick,
            &self.selection.profile.frames()[event.stacks[tick.stack as usize].frames[0] as usize],
        )
    }
}
