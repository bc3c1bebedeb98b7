//! Tools that run perf, unchanged, with prec in its place and with stock perf.

mod flame_graphs;
mod llvm;
mod sched;
#[allow(dead_code, reason = "only the single-stepped recording is needed")]
#[path = "../bolt/stream.rs"]
mod stream;
#[path = "../support/mod.rs"]
mod support;

use support::{PREC, Scratch};

/// A prefix after which `perf` is prec. It needs [`with_link`].
const LINKED: &str = "PATH=$PWD/link:$PATH";

fn with_link() -> Scratch {
    let scratch = Scratch::new();
    scratch.sh(&format!("mkdir link && ln -s '{PREC}' link/perf"));
    scratch
}

#[test]
fn the_link_answers_probes_and_exits_as_perf_does() {
    let scratch = with_link();
    assert!(scratch.sh(&format!("{LINKED} perf --help")).contains("record"));
    assert!(scratch.sh(&format!("{LINKED} perf record --help")).contains("--call-graph"));
    let version = scratch.sh(&format!("{LINKED} perf version --build-options"));
    assert!(version.starts_with("perf version 6.1-prec-"), "{version}");
    assert!(version.contains("zstd: [ on  ]"), "{version}");
    assert!(scratch.sh(&format!("{LINKED} perf --version")).starts_with("perf version "));
    scratch.run(&format!("{LINKED} perf test")).exits(2).says("no subcommand `test`");

    let record = "record -q -N --no-bpf-event -e cpu-clock";
    for (line, code) in [
        (&*format!("{record} sh -c 'exit 7'"), 7),
        (&format!("{record} sh -c 'i=0; while [ $i -lt 9000 ]; do i=$((i + 1)); done'"), 0),
        ("buildid-list -f -i perf.data", 0),
        ("script -f -F pid,event,addr,ip", 255),
        ("script -f -F pid,brstack", 0),
    ] {
        for prefix in ["", LINKED] {
            scratch.run(&format!("{prefix} perf {line}")).exits(code);
        }
    }
}
