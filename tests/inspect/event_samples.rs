//! What recordings of each kind of event hold, as stock perf reads them.

use crate::support::Scratch;
use crate::{has_pmu, mount_hybrid_sysfs, unshared};

/// Records the workload, and gives the lines of `perf script -F FIELDS`.
#[track_caller]
fn record(flags: &str, workload: &str, fields: &str) -> Vec<String> {
    let scratch = Scratch::new().with_workload("counted");
    scratch.sh(&unshared(&format!("prec record {flags} -o out ./counted {workload}")));
    // Without tracefs, perf has only the formats in the recording.
    let text = scratch.sh(&unshared(&format!(
        "mount -t tmpfs none /sys/kernel && perf script -i out -F {fields}"
    )));
    text.lines().map(|line| line.split_whitespace().collect::<Vec<_>>().join(" ")).collect()
}

fn count(lines: &[String], wanted: &str) -> usize {
    lines.iter().filter(|line| *line == wanted).count()
}

#[test]
fn perf_prints_the_fields_of_tracepoints() {
    for layout in ["", "-M"] {
        let flags = format!(
            "{layout} -e 'syscalls:sys_*_GETPGID' -e sched:sched_process_exec/name=started/"
        );
        let lines = record(&flags, "2 100", "event,trace");
        assert_eq!(count(&lines, "syscalls:sys_enter_getpgid: pid: 0x00000000"), 150, "{lines:?}");
        assert_eq!(count(&lines, "syscalls:sys_enter_getpgid: pid: 0x00000001"), 50);
        assert!(lines[0].starts_with("started: filename=./counted pid="), "{}", lines[0]);
        assert_eq!(lines.len(), 401);
    }
}

#[test]
fn a_filter_applies_to_the_events_before_it() {
    let flags = "-e syscalls:sys_enter_getpgid --filter 'pid > 0' --filter 'pid < 2' -e syscalls:sys_exit_getpgid";
    let lines = record(flags, "1 100", "event");
    assert_eq!(
        [count(&lines, "syscalls:sys_enter_getpgid:"), count(&lines, "syscalls:sys_exit_getpgid:")],
        [25, 100]
    );
}

#[test]
fn a_pipe_carries_the_formats_too() {
    let scratch = Scratch::new().with_workload("counted");
    let line = "prec record -e syscalls:sys_enter_getpgid -o - ./counted 1 8 | perf script -i - -F trace | grep -c 'pid: 0x00000001'";
    assert_eq!(scratch.sh(&unshared(line)), "2\n");
}

#[test]
fn a_breakpoint_samples_every_hit() {
    let lines = record("-e mem:0x10000000:w:u", "2 300", "ip,sym");
    assert_eq!(lines.len(), 600);
    assert!(lines.iter().all(|line| line.ends_with(" work")), "{lines:?}");
}

#[test]
fn each_event_keeps_its_own_period() {
    let flags = "-c 1 -e mem:0x10000000:w/period=100,name=rare/u,mem:0x10000000:w/name=all/u";
    let lines = record(flags, "1 1000", "event,period");
    assert_eq!(count(&lines, "1 all:"), 1000);
    // Each CPU's event keeps a remainder of its own.
    assert!((5..=10).contains(&count(&lines, "100 rare:")), "{lines:?}");
}

#[test]
fn a_leader_reads_its_group() {
    let scratch = Scratch::new();
    // Only the first thread is followed, so the work must be there.
    let flags = "-e '{syscalls:sys_enter_exit_group,syscalls:sys_enter_write}:S'";
    scratch.sh(&unshared(&format!(
        "prec record {flags} taskset -c 0 dd if=/dev/zero of=/dev/null count=77 status=none"
    )));
    let text = scratch.sh("perf script -F period,event");
    let words: Vec<_> = text.split_whitespace().collect();
    assert_eq!(words, ["1", "syscalls:sys_enter_exit_group:", "77", "syscalls:sys_enter_write:"]);
}

#[test]
fn hardware_events_give_samples_or_a_refusal() {
    if has_pmu() {
        let lines = record("-e instructions:u -c 10000", "1 20000", "ip,sym");
        assert!(lines.iter().any(|line| line.ends_with(" work")), "{lines:?}");
    } else {
        Scratch::new().run("prec record -e instructions:upp true").exits(1).says("no PMU");
    }
}

#[test]
fn each_kind_of_core_gets_its_own_event() {
    let scratch = Scratch::new().with_workload("counted");
    // With the software PMU's type, the raw event 2 is a page fault, which any machine counts.
    let mount = format!("{} && echo 1 | tee pmus/*/type >/dev/null", mount_hybrid_sysfs(&scratch));
    let workload = "sh -c 'taskset -c 0 ./counted 1 300; taskset -c 1 ./counted 1 700'";
    scratch.sh(&unshared(&format!("{mount} && prec record -e r2 -c 1 --sample-cpu {workload}")));
    let text =
        scratch.sh("perf script -F cpu,event,ip,sym | awk '$4 == \"work\" { print $1, $2 }'");
    let lines: Vec<_> = text.lines().map(str::to_owned).collect();
    let counts = [count(&lines, "[000] cpu_core/r2/:"), count(&lines, "[001] cpu_atom/r2/:")];
    assert!(counts[0] >= 300 && counts[1] >= 700 && counts[0] + counts[1] == lines.len(), "{text}");
}
