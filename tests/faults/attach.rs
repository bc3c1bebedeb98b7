//! Targets with very many threads or processes, which come and go.

use std::fs;

use rustix::process::Signal;

use crate::harness::*;
use crate::puppet::*;
use crate::support::{Running, Scratch, compile, wait_until};

/// A number from the recorder's `/proc/PID/status`.
fn status(recorder: &Running, key: &str) -> u64 {
    let status = fs::read_to_string(format!("/proc/{}/status", recorder.pid())).unwrap();
    let value = status.lines().find_map(|line| line.strip_prefix(key)).unwrap();
    value.split_whitespace().next().unwrap().parse().unwrap()
}

#[test]
fn attaching_to_threads_that_come_and_go_succeeds_every_time() {
    let scratch = with_puppet();
    for (churn, events) in
        [("200 2000000", "cpu-clock"), ("20 2000", "'{cpu-clock,page-faults,cs}'")]
    {
        let puppet = scratch.spawn(&format!("exec ./puppet churn {churn} wait"));
        let pid = waiting_pid(&puppet, 1);
        scratch
            .sh(&format!("for i in $(seq 20); do prec -q -e {events} -p {pid} true || exit; done"));
        assert_eq!(info(&scratch, "perf.data")["complete"], true);
        scratch.sh(&format!("prec stat -e {events} -p {pid} true"));
    }
}

#[test]
fn stat_counts_each_thread_once_while_threads_are_being_started() {
    let scratch = Scratch::new().with_workload("relay");
    let relay = Held::start(&scratch, "./relay 40 500");
    scratch.sh("mkfifo done");
    // Attaching is a race, for which prec raises its priority unless it was started with `nice`.
    let counter = scratch.spawn(&format!(
        "renice 0 $$ > /dev/null
         exec prec stat -x, -o counts -e minor-faults:u -p {} sh -c 'echo; cat done'",
        relay.pid
    ));
    wait_until("the attach", || !counter.stdout_so_far().is_empty());
    relay.run_to_end();
    scratch.sh("echo > done");
    assert_eq!(counter.wait().success().stderr, "");
    let count: u64 = scratch.sh("grep minor-faults counts | cut -d, -f1").trim().parse().unwrap();
    // Starting threads takes a few faults too.
    assert_eq!(count / 500, 40, "{count}");
}

#[test]
fn two_thousand_threads_need_no_more_rings_threads_or_soft_descriptors_than_one() {
    let scratch = Scratch::new().with_workload("crew");
    let show = "sh -c 'ulimit -Sn; exec grep ^SigBlk /proc/self/status'";
    let setting = "ulimit -Sn 256; exec env --block-signal=USR1";
    let [few, many] =
        [1, 2000].map(|threads| Held::start(&scratch, &format!("./crew {threads} 0 0")));
    let resources = [&few, &many].map(|crew| {
        let recorder =
            wait_until_recording(scratch.spawn(&format!("{setting} prec -v -p {}", crew.pid)));
        let rings = scratch.sh(&format!("grep -c perf_event /proc/{}/maps", recorder.pid()));
        (rings, status(&recorder, "Threads:"))
    });
    assert_eq!(resources[0], resources[1]);
    assert_eq!(
        scratch.sh(&format!("{setting} prec -p {} -- {show}", many.pid)),
        scratch.sh(&format!("{setting} {show}"))
    );
    let described = "perf script --show-task-events -F comm | grep -c 'COMM: crew'";
    assert_eq!(scratch.sh(described), "2001\n");
}

#[test]
fn a_hard_descriptor_limit_is_met_with_a_number_that_is_enough() {
    let scratch = Scratch::new().with_workload("crew");
    let crew = Held::start(&scratch, "./crew 300 0 0");
    let under =
        |limit: &str| scratch.run(&format!("ulimit -n {limit}; prec -M -p {} true", crew.pid));
    let refusal = under("256").exits(1).says("file descriptors, and the hard limit is 256").stderr;
    assert!(!scratch.path("perf.data").exists());
    under(refusal.split_once("needs ").unwrap().1.split(' ').next().unwrap()).success();
}

#[test]
fn ten_thousand_short_processes_keep_memory_flat_and_names_right() {
    let scratch = with_puppet();
    let program = compile("puppet.c", &["-O2", "-static", "-pthread"]);
    scratch.sh(&format!("cp '{}' even; cp even odd", program.display()));
    let puppet = start_puppet(&scratch, "wait storm 2000 wait storm 8000 wait");
    let recorders = [format!("{FAULTS} -m 8M -o out"), "-F 10 --switch-output -o pieces".into()]
        .map(|flags| start_recorder(&scratch, &format!("{flags} -p {}", puppet.pid())));
    let [early, late] = [(); 2].map(|()| {
        advance(&puppet);
        recorders.each_ref().map(|recorder| status(recorder, "RssAnon:"))
    });
    // Keeping 32 bytes for each process would fail the first. The second recorder remembers the
    // last second, however much that was; keeping every process would cost it 8 MB.
    assert!(
        late[0] < early[0] + 250 && late[1] < early[1] + 4000,
        "from {early:?} to {late:?} KiB"
    );
    for recorder in recorders {
        recorder.signal(Signal::INT);
        assert!(!recorder.wait().success().says(" 0 lost").stderr.contains("were lost"));
    }
    let expected = [("even".to_owned(), 5000), ("odd".to_owned(), 10_000)];
    assert_eq!(touches_by_prec(&scratch, "out"), expected.into());
}
