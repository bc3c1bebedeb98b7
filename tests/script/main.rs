//! `prec script` and `prec sched`, against those of stock perf.

mod behaviour;
mod corpus;
mod like_perf;
mod sched;
#[path = "../support/mod.rs"]
mod support;
mod tracepoints;

use std::sync::{Mutex, MutexGuard, PoisonError};

use support::Scratch;

/// Stock perf goes without the steps that take it a second.
const RECORDERS: [&str; 2] = ["perf record -q --no-bpf-event -N", "prec record -q"];
/// The shell works too, since a sampled group does not follow its children.
const WORK: &str = "sh -c './spin 2 0.04 >&2; i=0; while [ $i -lt 9000 ]; do i=$((i + 1)); done'";
const OTHER_RECORDS: &str =
    "--show-mmap-events --show-task-events --show-switch-events --show-lost-events";

/// What other tools pass to `perf script`.
const CONSUMERS: [&str; 10] = [
    "--force --no-inline",
    "-F +pid",
    "--header -F comm,pid,tid,cpu,time,event,ip,sym,dso,trace",
    "--show-mmap-events -F comm,pid",
    "-F pid,event,ip",
    "-F pid,brstack",
    "-F pid,ip,brstack",
    "-F pid,event,addr,ip",
    "--show-mmap-events --no-itrace",
    "--show-task-events --no-itrace",
];

/// Held while the whole system is recorded, and while a program with an odd name runs. perf prints
/// such a name as it is, even a line break in it, so it must stay out of another test's recording.
fn machine() -> MutexGuard<'static, ()> {
    static MACHINE: Mutex<()> = Mutex::new(());
    MACHINE.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Records `spin` as `perf.data`.
fn recorded(recorder: &str, flags: &str) -> Scratch {
    let scratch = Scratch::new().with_workload("spin");
    scratch.sh(&format!("{recorder} {flags} -o perf.data -- {WORK}"));
    scratch
}

/// Checks that both tools exit alike and print the same lines, except where `is_excused` accepts
/// perf's line and prec's. Gives prec's text.
#[track_caller]
fn compare_except(
    scratch: &Scratch,
    flags: &str,
    is_excused: impl Fn(&str, &str) -> bool,
) -> String {
    let [perf, prec] = ["perf", "prec"].map(|tool| scratch.run(&format!("{tool} script {flags}")));
    assert_eq!(prec.code, perf.code, "{flags}\n{}{}", perf.stderr, prec.stderr);
    for (theirs, ours) in perf.stdout.split('\n').zip(prec.stdout.split('\n')) {
        assert!(
            theirs == ours || is_excused(theirs, ours),
            "{flags}\nperf: {theirs}\nprec: {ours}"
        );
    }
    assert_eq!(prec.stdout.split('\n').count(), perf.stdout.split('\n').count(), "{flags}");
    prec.stdout
}

/// perf misses or misnames some PLT stubs and parts of the vdso, which a sample now and then falls in.
#[track_caller]
fn compare(scratch: &Scratch, flags: &str) -> String {
    compare_except(scratch, flags, |_, ours| ours.contains("@plt") || ours.contains("vdso"))
}
