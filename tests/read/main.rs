//! Reading recordings without symbols: `info`, `convert`, `evlist` and `buildid-list`.

mod bad_input;
mod convert;
mod corpus;
mod deferred;
mod inputs;
mod listings;
mod made_up;
mod properties;
#[path = "../support/mod.rs"]
mod support;

use serde_json::Value;

use support::Scratch;

/// Stock perf, without the steps that take it a second.
const PERF_RECORD: &str = "perf record -q --no-bpf-event -N -e cpu-clock -F 2000";
/// Two processes that each use the CPU for a moment.
const WORK: &str = "sh -c 'head -c 40M /dev/zero | sha256sum >&2'";

/// Has stock perf record [`WORK`] as `perf.data`.
fn recorded_by_perf(flags: &str) -> Scratch {
    let scratch = Scratch::new();
    scratch.sh(&format!("{PERF_RECORD} {flags} -o perf.data -- {WORK}"));
    scratch
}

#[track_caller]
fn info(scratch: &Scratch, path: &str) -> Value {
    scratch.json(&format!("prec info --json -i {path}"))
}

/// What stock perf makes of a recording's samples, mappings and tasks.
#[track_caller]
fn perf_script(scratch: &Scratch, path: &str) -> String {
    let fields = "comm,pid,tid,time,event,ip,sym,dso";
    scratch.sh(&format!(
        "perf script -f --ns --show-mmap-events --show-task-events -F {fields} -i {path}"
    ))
}

#[track_caller]
fn perf_samples(scratch: &Scratch, path: &str) -> usize {
    scratch.sh(&format!("perf script -f -G -F tid -i {path}")).lines().count()
}
