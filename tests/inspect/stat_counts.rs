//! `prec stat` counts what a known workload does, on each kind of target.

use rustix::process::Signal;

use crate::support::{AS_NOBODY, Running, Scratch, WITH_CGROUP, wait_until};
use crate::{csv, has_pmu, unshared};

const WRITES: &str = "mem:0x10000000:w:u";

fn scratch() -> Scratch {
    Scratch::new().with_workload("counted")
}

/// Runs a line that prints CSV on standard error.
#[track_caller]
fn rows(scratch: &Scratch, line: &str) -> Vec<Vec<String>> {
    csv(&scratch.run(line).success().stderr)
}

#[track_caller]
fn counts(scratch: &Scratch, line: &str) -> Vec<u64> {
    rows(scratch, line)
        .iter()
        .map(|row| row[0].parse().unwrap_or_else(|_| panic!("{row:?}")))
        .collect()
}

/// Starts the workload. [`release`] gives the shell text that lets it work, and waits for it.
fn waiting(scratch: &Scratch, fifo: &str, threads: u32, rounds: u32) -> Running {
    let workload =
        scratch.spawn(&format!("mkfifo {fifo}; exec ./counted {threads} {rounds} {fifo}"));
    wait_until("the workload", || workload.stdout_so_far().contains("ready"));
    workload
}

fn release(fifos: &str) -> String {
    format!("sh -c 'for fifo in {fifos}; do : > $fifo; cat $fifo; done'")
}

#[test]
fn faults_and_system_calls_agree_with_perf() {
    let scratch = scratch();
    let arguments = format!(
        "stat -x, -e page-faults,syscalls:sys_enter_getpgid -e syscalls:sys_enter_getpgid \
         --filter 'pid == 1' -e '{{{WRITES},minor-faults}}' ./counted 2 2000"
    );
    let [ours, perf] =
        ["prec", "perf"].map(|tool| counts(&scratch, &unshared(&format!("{tool} {arguments}"))));
    assert_eq!(ours[1..4], [4000, 1000, 4000]);
    assert_eq!(ours[1..4], perf[1..4]);
    for faults in [0, 4] {
        assert!(
            ours[faults] >= 4000 && ours[faults].abs_diff(perf[faults]) < 30,
            "{ours:?} {perf:?}"
        );
    }
}

#[test]
fn children_are_counted_unless_told_not_to() {
    let scratch = scratch();
    let count = |flags| {
        counts(&scratch, &format!("prec stat -x, {flags} -e {WRITES} sh -c './counted 3 10; true'"))
    };
    assert_eq!([count(""), count("-i")], [[30], [0]]);
}

#[test]
fn several_processes_add_up_and_none_counts_twice() {
    let scratch = scratch();
    let workloads = [waiting(&scratch, "a", 2, 100), waiting(&scratch, "b", 3, 1000)];
    let [a, b] = [0, 1].map(|index| workloads[index].pid());
    let rows = rows(
        &scratch,
        &format!("prec stat -x, -p {a},{b},{a} -e {WRITES} -ddd {}", release("a b")),
    );
    assert_eq!(rows[0][0], "3200");
    assert!(rows.iter().any(|row| row[2].contains("L1-dcache-prefetch-misses")), "{rows:?}");
}

#[test]
fn threads_are_counted_alone_or_each_in_a_row() {
    let scratch = scratch();
    let workload = waiting(&scratch, "a", 3, 50);
    let tids = scratch
        .sh(&format!("ls /proc/{0}/task | grep -vx {0} | head -2 | paste -sd,", workload.pid()));
    let line = format!("prec stat -x, -t {} -e {WRITES} {}", tids.trim(), release("a"));
    assert_eq!(counts(&scratch, &line), [100]);

    let workload = waiting(&scratch, "b", 2, 70);
    let line =
        format!("prec stat -x, -p {} --per-thread -e {WRITES} {}", workload.pid(), release("b"));
    let mut found: Vec<_> = rows(&scratch, &line)
        .iter()
        .map(|row| format!("{} {}", row[0].rsplit_once('-').unwrap().0, row[1]))
        .collect();
    found.sort();
    assert_eq!(found, ["counted 0", "counted-0 70", "counted-1 70"]);
}

#[test]
fn cpus_are_counted_alone_or_each_in_a_row() {
    let scratch = scratch();
    // Other tests run the workload at the same time, so this copy has a name of its own.
    scratch.sh("cp counted pinned");
    let event = "-e syscalls:sys_enter_exit_group --filter 'comm == \"pinned\"'";
    let run = |flags| {
        rows(
            &scratch,
            &unshared(&format!("prec stat -x, {flags} {event} taskset -c 0 ./pinned 1 1")),
        )
    };
    assert_eq!(run("-C 0")[0][0], "1");
    let per_cpu = run("-a -A");
    assert_eq!(per_cpu.len().to_string(), scratch.sh("getconf _NPROCESSORS_ONLN").trim());
    assert_eq!(per_cpu[0][..2], ["CPU0", "1"]);
    assert!(per_cpu[1..].iter().all(|row| row[1] == "0"), "{per_cpu:?}");
    let threads = rows(&scratch, "prec stat -x, -a --per-thread -e task-clock sleep 0.01");
    assert!(threads.iter().any(|row| row[0].starts_with("prec-")), "{threads:?}");
    assert!(threads.iter().all(|row| !row[1].starts_with('<')), "{threads:?}");
}

#[test]
fn time_on_other_cpus_is_not_taken_for_multiplexing() {
    let scratch = scratch();
    let line = format!(
        "prec stat -x, -A -e {WRITES} sh -c 'taskset -c 0 ./counted 1 100; taskset -c 1 ./counted 1 900'"
    );
    let found: Vec<_> = rows(&scratch, &line)[..2]
        .iter()
        .map(|row| format!("{} {} {}", row[0], row[1], row[5]))
        .collect();
    assert_eq!(found, ["CPU0 100 100.00", "CPU1 900 100.00"]);
}

#[test]
fn a_cgroup_is_counted_alone() {
    let work = "sh -c './counted 1 300; echo $$ > $cgroup/cgroup.procs; exec ./counted 1 200'";
    let line = format!("{WITH_CGROUP} prec stat -x, -a -e {WRITES} -G $name {work}");
    let rows = rows(&scratch(), &line);
    assert!(rows[0][0] == "200" && rows[0][3].starts_with("prec-test-"), "{rows:?}");
}

#[test]
fn intervals_add_up_to_the_total() {
    let scratch = scratch();
    let step =
        "./counted 1 500; n=$(wc -l < out); while [ $(wc -l < out) = $n ]; do sleep 0.01; done";
    let text = scratch
        .sh(&format!("prec stat -x, -I 10 -o out -e {WRITES} sh -c '{step}; {step}' && cat out"));
    let rows = csv(&text);
    assert!(
        rows.len() >= 3 && rows.is_sorted_by_key(|row| row[0].parse::<f64>().unwrap()),
        "{text}"
    );
    assert_eq!(rows.iter().map(|row| row[1].parse().unwrap_or(0)).sum::<u64>(), 1000);
}

#[test]
fn repeated_runs_give_the_mean_and_its_error() {
    let scratch = scratch();
    let command = "sh -c 'echo >> runs; ./counted 1 $((100 * $(wc -l < runs)))'";
    let rows = rows(&scratch, &format!("prec stat -x, -r 3 -e {WRITES} {command}"));
    // 100, 200 and 300 have a deviation of 100, so the error is 100 / √3.
    assert_eq!([&rows[0][0], &rows[0][3]], ["200", "28.87%"]);
}

#[test]
fn counting_ends_with_its_target_its_time_or_a_signal() {
    let scratch = scratch();
    let workload = waiting(&scratch, "a", 1, 40);
    let stat =
        scratch.spawn(&format!("exec prec stat -x, -I 10 -e {WRITES} -p {}", workload.pid()));
    wait_until("an interval", || !stat.stderr_so_far().is_empty());
    scratch.sh(&release("a"));
    let rows = csv(&stat.wait().success().stderr);
    assert_eq!(rows.iter().map(|row| row[1].parse().unwrap_or(0)).sum::<u64>(), 40);

    for flags in ["--duration 0.05", "--timeout 50"] {
        scratch
            .run(&format!("prec stat {flags} -e cs sleep 1000"))
            .success()
            .says("seconds time elapsed");
    }
    assert_eq!(self::rows(&scratch, "prec stat -x, -a -e cs -I 5 --interval-count 3").len(), 3);
    for (flags, signal) in [("", Signal::INT), ("-r 1000", Signal::TERM), ("-r 0", Signal::HUP)] {
        let stat =
            scratch.spawn(&format!("exec prec stat {flags} sh -c 'echo started; exec sleep 1000'"));
        wait_until("the command", || stat.stdout_so_far().contains("started"));
        stat.signal_group(signal);
        stat.wait().success().says("page-faults");
    }
}

#[test]
fn hardware_events_count_or_say_that_they_cannot() {
    let scratch = scratch();
    let many = ["instructions:u"; 24].join(",");
    let rows = rows(
        &scratch,
        &format!("prec stat -x, -e '{{cycles:u,{WRITES}}},{{{many}}}:W' ./counted 1 50000"),
    );
    if has_pmu() {
        assert!(rows.iter().any(|row| row[7..].contains(&"insn per cycle".to_owned())), "{rows:?}");
        assert!(rows.iter().any(|row| row[4].parse::<f64>().unwrap() < 100.0), "{rows:?}");
    } else {
        assert_eq!(
            [&rows[0][0], &rows[1][0], &rows[2][0]],
            ["<not supported>", "50000", "<not supported>"]
        );
        scratch.run("prec stat -v -e cycles true").success().says("cannot count it");
    }
}

#[test]
fn an_uncore_event_is_scaled_and_added_up_over_its_pmus() {
    let scratch = Scratch::new();
    // Each stands for the software PMU's clock, which then counts once for each.
    scratch.sh("for n in 0 1; do pmu=pmus/uncore_tick_$n; mkdir -p $pmu/events
         echo 1 > $pmu/type; echo 0 > $pmu/cpumask; echo config=0 > $pmu/events/wall
         echo 1e-3 > $pmu/events/wall.scale; echo usec > $pmu/events/wall.unit; done");
    let line = "mount --bind pmus /sys/bus/event_source/devices && prec stat -x, -A -e tick/wall/ sleep 0.1";
    let [row] = &rows(&scratch, &unshared(line))[..] else { panic!("one row") };
    assert_eq!([&row[0], &row[2], &row[3]], ["CPU0", "usec", "tick/wall/"]);
    let [microseconds, nanoseconds_running] =
        [1, 4].map(|index| row[index].parse::<f64>().unwrap());
    assert!(microseconds >= 200_000.0 && microseconds < nanoseconds_running / 100.0, "{row:?}");
}

#[test]
fn an_ordinary_user_counts_what_the_kernel_allows() {
    let scratch = scratch().open_to_all();
    let ended = scratch.run(&format!("{AS_NOBODY} ./prec stat -x, -e faults ./counted 1 500"));
    let perf = scratch.run(&format!("{AS_NOBODY} perf stat -x, -e faults ./counted 1 500"));
    if perf.code == Some(0) {
        let rows = csv(&ended.success().stderr);
        assert_eq!(rows[0][2], csv(&perf.stderr)[0][2]);
        assert!(rows[0][0].parse::<u64>().unwrap() >= 500);
    } else {
        ended.exits(1).says("perf_event_paranoid");
    }
    scratch
        .run(&format!("{AS_NOBODY} ./prec stat -p {} true", std::process::id()))
        .exits(1)
        .says("fix:");
}

#[test]
fn a_low_descriptor_limit_gets_a_number_that_is_enough() {
    let scratch = scratch();
    let workload = waiting(&scratch, "a", 30, 1);
    let run = |limit: &str| {
        scratch
            .run(&format!("ulimit -n {limit}; prec stat -e cs,faults -p {} true", workload.pid()))
    };
    let message = run("40").exits(1).says("the hard limit is 40").stderr;
    run(message.split("--nofile=").nth(1).unwrap().split('`').next().unwrap()).success();
}
