//! What the profiler is told about the profile as a whole.

use serde_json::{Value, json};

use super::categories::{CATEGORIES, LOSS, RUNNABLE};
use super::fields::MarkerFields;
use super::layout::Layout;
use super::tracks::Tracks;
use crate::export::code::language_of;
use crate::export::job::Job;
use crate::export::selection::Selection;

const PROCESSED_VERSION: u32 = 66;
/// That of Firefox's own raw format, which the profiler only shows.
const GECKO_VERSION: u32 = 32;

pub(super) fn describe(
    job: &Job,
    layout: &Layout,
    tracks: &Tracks,
    fields: &MarkerFields,
) -> Value {
    let (selection, facts) = (job.selection, &job.selection.profile.facts);
    let milliseconds = |nanoseconds: f64| nanoseconds / 1e6;
    let has_languages = selection.profile.frames().iter().any(|it| language_of(it).is_some());
    let has_waits = selection.profile.threads.is_some();
    let used = match has_languages {
        _ if has_waits => &CATEGORIES[..],
        true => &CATEGORIES[..RUNNABLE as usize],
        false => &CATEGORIES[..=LOSS as usize],
    };
    let categories =
        Value::from_iter(used.iter().map(
            |(name, color)| json!({ "name": name, "color": color, "subcategories": ["Other"] }),
        ));
    let activity = |&index: &usize| {
        let track = &tracks.list[index];
        let cpu = track.points.iter().fold(0, |sum: u64, point| sum.saturating_add(point.cpu));
        (track.kind == 0, cpu, track.points.len(), track.markers.len())
    };
    // The profiler leaves out what is at the very end.
    let length = (tracks.end - tracks.start).saturating_add(layout.interval);
    let mut meta = json!({
        "version": GECKO_VERSION,
        "preprocessedProfileVersion": PROCESSED_VERSION,
        "product": job.title(),
        "importedFrom": concat!("prec ", env!("CARGO_PKG_VERSION")),
        "processType": 0,
        "stackwalk": 1,
        "symbolicated": true,
        "symbolicationNotSupported": true,
        "usesOnlyOneStackType": true,
        "sourceCodeIsNotOnSearchfox": true,
        "interval": milliseconds(layout.interval as f64),
        "startTime": milliseconds(selection.profile.times.clock.at(tracks.start) as f64),
        "profilingStartTime": 0,
        "profilingEndTime": milliseconds(length as f64),
        "sampleUnits": { "time": "ms", "eventDelay": "ms", "threadCPUDelta": "ns" },
        "categories": categories,
        "markerSchema": marker_schema(fields),
        "initialSelectedThreads": [(0..tracks.list.len()).rev().max_by_key(activity)],
        "extra": [{ "label": "Recording", "entries": entries(selection) }],
    });
    if let Some(schema) = meta["markerSchema"].as_array_mut().filter(|_| has_waits) {
        schema.push(json!({
            "name": "wait",
            "display": ["marker-chart", "marker-table", "timeline-overview"],
            "chartLabel": "{marker.data.call}",
            "tableLabel": "{marker.data.call}",
            "fields": [{ "key": "call", "label": "Call", "format": "unique-string" }],
        }));
    }
    for (key, value) in [
        ("oscpu", facts.kernel_release.as_ref().map(|release| format!("Linux {release}").into())),
        ("abi", facts.architecture.clone().map(Value::from)),
        ("CPUName", facts.processor.clone().map(Value::from)),
        ("logicalCPUs", facts.online_cpus.map(Value::from)),
        ("arguments", facts.command_line.as_ref().map(|words| words.join(" ").into())),
    ] {
        if let Some(value) = value {
            meta[key] = value;
        }
    }
    meta
}

fn entries(selection: &Selection) -> Vec<Value> {
    let host = selection.profile.facts.host.as_ref().map(|host| ("Host", "string", json!(host)));
    let events = selection.events.iter().map(|it| (&*it.label, "integer", json!(it.samples())));
    let lost = ("Lost samples", "integer", json!(selection.profile.lost_samples()));
    let entry =
        |(label, format, value)| json!({ "label": label, "format": format, "value": value });
    host.into_iter().chain(events).chain([lost]).map(entry).collect()
}

fn marker_schema(fields: &MarkerFields) -> Value {
    let usual = [
        json!({ "key": "fields", "label": "Fields", "format": "string" }),
        json!({ "key": "cpu", "label": "CPU", "format": "integer" }),
    ];
    json!([
        {
            "name": "tracepoint",
            "display": ["marker-chart", "marker-table"],
            "chartLabel": "{marker.data.fields}",
            "tableLabel": "{marker.data.fields}",
            "fields": Value::from_iter(usual.into_iter().chain(fields.schema())),
        },
        {
            "name": "loss",
            "display": ["marker-chart", "marker-table", "timeline-overview"],
            "tableLabel": "{marker.data.count} samples",
            "description": "Samples of any thread that were lost before this time",
            "fields": [{ "key": "count", "label": "Samples", "format": "integer" }],
        },
    ])
}
