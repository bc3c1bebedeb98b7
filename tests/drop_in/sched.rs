//! Stock perf's own readers of tracepoints, on prec's recordings.

use crate::support::Scratch;

const WITH_TRACEFS: &str =
    "unshare -m sh -c 'mount -t tracefs none /sys/kernel/tracing; exec \"$@\"' -";

#[test]
fn the_kernels_ring_headers_are_stored_whole() {
    let scratch = Scratch::new();
    scratch.sh(&format!("{WITH_TRACEFS} prec -e sched:sched_switch sleep 0.01"));
    let recording = std::fs::read(scratch.path("perf.data")).unwrap();
    for name in ["header_page", "header_event"] {
        let text = scratch.sh(&format!("{WITH_TRACEFS} cat /sys/kernel/tracing/events/{name}"));
        assert!(text.lines().count() > 3 && String::from_utf8_lossy(&recording).contains(&text));
    }
    let script = scratch.run("perf script").success();
    assert!(script.stdout.contains("prev_comm=sleep") && script.stderr.is_empty(), "{script:?}");
}

#[test]
fn timehist_shows_where_a_thread_went_to_sleep() {
    let scratch = Scratch::new();
    let events = "-e sched:sched_switch -e sched:sched_waking";
    scratch.sh(&format!("{WITH_TRACEFS} prec -g {events} sleep 0.01"));
    let history = scratch.run("perf sched timehist").success();
    assert!(!history.stderr.contains("callchains"), "{history:?}");
    assert!(history.stdout.contains("nanosleep <- "), "{history:?}");
    // The kernel is described twice for that reader, which the others must not mind.
    for reader in ["prec", "perf"] {
        assert!(scratch.sh(&format!("{reader} script -F ip,sym")).contains("nanosleep"));
        assert!(scratch.sh(&format!("{reader} buildid-list")).contains("[kernel.kallsyms]"));
    }
}
