//! The threads that drain the rings: how many, where, how urgently, and how often they write.

use std::fs;

use prec::CpuMap;
use rustix::process::Signal;

use crate::harness::*;
use crate::support::{AS_NOBODY, Scratch};

/// Records work on every CPU, and gives the CPUs that each drain thread may run on.
fn affinities(flags: &str) -> Vec<String> {
    let scratch = with_spin();
    let work = "for cpu in $CPUS; do taskset -c $cpu ./spin 1 0.03; done; \
                for task in $(grep -l ^prec-cpu /proc/$PPID/task/*/comm); do \
                sed -n s/^Cpus_allowed_list:.//p $(dirname $task)/status; done";
    let cpus: Vec<_> = [0, last_cpu()].map(|cpu| cpu.to_string()).into();
    let line =
        format!("CPUS='{}' prec {TIMER} --sample-cpu {flags} sh -c '{work}'", cpus.join(" "));
    let mut lists: Vec<_> = scratch.sh(&line).lines().map(str::to_owned).collect();
    let sampled = scratch.sh("perf script -F cpu,ip,sym | grep leaf_");
    for cpu in [0, last_cpu()] {
        assert!(sampled.matches(&format!("[{cpu:03}]")).count() > 20, "{flags}: CPU {cpu}");
    }
    lists.sort();
    lists
}

/// The distinct contents of the files under /sys/devices/system that match.
fn cpu_lists(pattern: &str) -> Vec<String> {
    let line = format!("cat /sys/devices/system/{pattern} | grep . | LC_ALL=C sort -u");
    Scratch::new().sh(&line).lines().map(str::to_owned).collect()
}

#[test]
fn threads_are_laid_out_by_the_machines_topology() {
    assert_eq!(affinities("--threads=core"), cpu_lists("cpu/cpu*/topology/thread_siblings_list"));
    assert_eq!(affinities("--threads=package"), cpu_lists("cpu/cpu*/topology/core_siblings_list"));
    let mut nodes = cpu_lists("{node/node*/cpulist,cpu/online}");
    if nodes.len() > 1 {
        nodes.retain(|cpus| *cpus != CpuMap::online().unwrap().to_string());
    }
    assert_eq!(affinities("--threads=numa"), nodes);

    let mut on_nodes = affinities("--affinity node");
    assert_eq!(on_nodes.len(), CpuMap::online().unwrap().len());
    on_nodes.dedup();
    assert_eq!(on_nodes, nodes);
    let mut cpus: Vec<_> = CpuMap::online().unwrap().iter().map(|cpu| cpu.to_string()).collect();
    cpus.sort();
    assert_eq!(affinities("--affinity cpu"), cpus);
}

#[test]
fn masks_say_which_rings_a_thread_drains_and_where_it_runs() {
    let (last, count) = (last_cpu(), CpuMap::online().unwrap().len());
    assert_eq!(affinities(&format!("--threads=0-{last}/{last}")), [last.to_string()]);
    // The ring that no mask names is still drained.
    assert_eq!(affinities(&format!("--threads={last}/0")).len(), count);
    let shared = format!("--threads=0-{last}/0 --call-graph unwind");
    let scratch = with_spin();
    scratch.sh(&format!("prec {TIMER} {shared} ./spin 2 0.1"));
    assert_workers(&samples(&scratch, ""), &[0, 1], 0.1);

    for (flags, cause) in [
        ("--threads=socket", "not a layout"),
        ("--threads=0/", "not a layout"),
        ("--threads=0-1/0:1/1", "drain CPU 1"),
        ("--threads=60000/0", "no CPU 60000"),
        ("--threads=0/60000", "run on CPU 60000"),
        ("--threads=core --per-thread", "--per-thread"),
        ("--affinity core", "cpu or node"),
    ] {
        scratch.run(&format!("prec {flags} true")).exits(2).says(cause).says("fix:");
    }
}

#[test]
fn the_recorder_runs_in_real_time_and_its_command_does_not() {
    let scratch = Scratch::new().open_to_all();
    // A thread's stat has its priority and its policy at these places.
    let policies = "cut -d \" \" -f 2,40,41 /proc/$PPID/task/*/stat /proc/$$/stat";
    let threads = scratch.sh(&format!("prec -r 7 sh -c '{policies}'"));
    for expected in ["(prec) 7 1", "(prec-cpu0) 7 1", "(prec-tracker) 7 1", "(sh) 0 0"] {
        assert!(threads.lines().any(|line| line == expected), "{threads}");
    }
    samples(&scratch, "");
    let refused = scratch.run(&format!("ulimit -r 0; {AS_NOBODY} ./prec -r 7 -o theirs true"));
    refused.exits(1).says("real-time priority 7").says("ulimit -r");
    assert!(fs::exists(scratch.path("theirs")).is_ok_and(|exists| !exists));
}

#[test]
fn records_are_written_at_once_or_in_batches_as_asked() {
    // Each write makes a compressed record, unless it is tiny.
    let writes = |flags: &str| {
        let scratch = with_spin();
        scratch.sh(&format!("taskset -c 0 prec {TIMER} -z {flags} ./spin 1 0.15"));
        assert_workers(&samples(&scratch, ""), &[0], 0.15);
        let line = "perf report --stats | awk '/COMPRESSED.* events/ { print $3; exit }'";
        scratch.sh(line).trim().parse::<usize>().unwrap()
    };
    assert!(writes("--no-buffering --call-graph dwarf,512") > 30);
    assert!(writes("--no-buffering --call-graph unwind") > 30);
    // The 300 samples have 48 bytes each.
    assert!((2..=6).contains(&writes("--no-buffering --mmap-flush 4096")));
    assert_eq!(writes("--no-buffering --mmap-flush 64K"), 1);
    Scratch::new().run("prec -m 64K --mmap-flush 1M true").success().says("ring: 16 KiB");
}

#[test]
fn records_that_are_held_back_go_into_their_own_piece() {
    let scratch = Scratch::new().with_workload("crew");
    let (crew, idle) = (Held::start(&scratch, "./crew 1 0 0.1"), scratch.spawn("exec sleep 1000"));
    let flags = format!("{TIMER} --mmap-flush 64K --switch-output -p {},{}", crew.pid, idle.pid());
    let recorder = start_recorder(&scratch, &flags);
    crew.run_to_end();
    recorder.signal(Signal::USR2);
    crate::support::wait_until("a piece", || listing(&scratch, ".").len() == 3);
    assert_workers(&samples(&scratch, "-i perf.data.2*"), &[0], 0.1);
}
