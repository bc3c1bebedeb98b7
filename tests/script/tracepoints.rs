//! The fields of this kernel's tracepoints.

use crate::support::Scratch;
use crate::{CONSUMERS, RECORDERS, compare};

const WORK: &str = "sh -c 'ls / >/dev/null; sleep 0.01; ./spin 1 0.02 >/dev/null'";

fn recorded(recorder: &str, flags: &str) -> Scratch {
    let scratch = Scratch::new().with_workload("spin");
    let mounted = "unshare -m sh -c 'mount -t tracefs none /sys/kernel/tracing; exec \"$@\"' -";
    scratch.sh(&format!("{mounted} {recorder} {flags} -o perf.data -- {WORK}"));
    scratch
}

#[test]
fn whole_subsystems_match_perf() {
    let events = "sched:sched_switch,sched:sched_wak*,sched:sched_process_*,raw_syscalls:*,irq:*,\
        timer:hrtimer_*,kmem:k*,kmem:mm_page_alloc,syscalls:sys_*_openat,syscalls:sys_*_write";
    for recorder in RECORDERS {
        let scratch = recorded(recorder, &format!("-m 512 -e '{events}' -e cpu-clock"));
        // Where perf gives up on a format, it prints raw bytes that can hold a new line.
        scratch.sh("perf script -F event,trace | grep -a FAILED >failed || true");
        let hidden = if scratch.sh("cat failed").is_empty() { "" } else { "--comms sh,sleep" };
        let text = compare(&scratch, hidden);
        for part in ["prev_state=S ==> ", "NR ", "gfp_flags=GFP_", "function=hrtimer_wakeup"] {
            assert!(text.contains(part), "{recorder}: no {part}");
        }
        let writes = scratch.sh("prec script -F event,trace --comms ls");
        assert!(writes.contains("sys_enter_write: fd: 0x00000001, buf: 0x"), "{writes}");
    }
}

#[test]
fn call_chains_follow_the_fields() {
    let scratch = recorded(RECORDERS[1], "-g -e sched:sched_switch");
    let text = compare(&scratch, "");
    assert!(text.contains("next_prio=") && text.contains(" schedule+0x"), "{text}");
    for flags in ["-G", CONSUMERS[1], CONSUMERS[2], "-F trace:time,trace"] {
        assert!(compare(&scratch, flags).contains("prev_comm=sleep"), "{flags}");
    }
}
