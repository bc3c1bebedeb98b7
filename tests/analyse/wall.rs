//! `--wall`, on programs whose answer is known.
//!
//! A busy machine can lengthen any state. So each has a lower bound, and the three must add up to
//! the thread's life, which bounds them from above.

use std::collections::BTreeMap;

use rustix::process::Signal;
use serde_json::Value;

use crate::support::{AS_NOBODY, Scratch, WITH_CGROUP, compile, wait_until};
use crate::{Counts, rows};

const MS: u64 = 1_000_000;
const RECORD: &str = "prec -F 1000 -e cpu-clock --wall";
const NAP: &str = "[blocked] clock_nanosleep in take_nap";

fn with_waits() -> Scratch {
    let scratch = Scratch::new();
    let flags = ["-O2", "-fomit-frame-pointer", "-pthread"];
    scratch.sh(&format!("cp {:?} waits", compile("waits.c", &flags)));
    scratch
}

/// Running, runnable and blocked, by thread id.
fn splits(scratch: &Scratch, flags: &str) -> BTreeMap<u64, [u64; 3]> {
    let report = scratch.json(&format!("prec report --json {flags}"));
    let split = |thread: &Value| {
        let times =
            ["running_ns", "runnable_ns", "blocked_ns"].map(|it| thread[it].as_u64().unwrap());
        (thread["tid"].as_u64().unwrap(), times)
    };
    let splits: BTreeMap<_, _> = report["threads"].as_array().unwrap().iter().map(split).collect();
    let wall = &report["events"][0];
    assert_eq!(wall["name"], "wall");
    assert_eq!(wall["period"], splits.values().flatten().sum::<u64>());
    splits
}

/// The nanoseconds of each row, by its values for two keys.
fn times(scratch: &Scratch, [first, second]: [&str; 2]) -> Counts {
    let report = scratch.json(&format!("prec report --json -e wall -s {first},{second}"));
    let mut times = Counts::new();
    for row in rows(&report["events"][0]) {
        let name = format!("{} / {}", row[first].as_str().unwrap(), row[second].as_str().unwrap());
        *times.entry(name).or_default() += row["period"].as_u64().unwrap();
    }
    times
}

#[track_caller]
fn assert_at_least(times: &Counts, row: &str, least: u64) {
    assert!(times.get(row).is_some_and(|&time| time >= least), "{row} in {times:#?}");
}

/// Each thread's life, from its birth or the command's exec to its exit, as stock perf has it.
fn lives(scratch: &Scratch) -> BTreeMap<u64, u64> {
    let text = scratch.sh("perf script --ns --show-task-events -F time -G");
    let (mut starts, mut lives) = (BTreeMap::new(), BTreeMap::new());
    for (time, record) in text.lines().filter_map(|line| line.split_once(": PERF_RECORD_")) {
        let time: u64 = time.trim().replace('.', "").parse().unwrap();
        let ids = record.split(|c: char| !c.is_ascii_digit()).filter_map(|it| it.parse().ok());
        match (record.split([':', '(']).next().unwrap(), ids.collect::<Vec<u64>>()) {
            ("FORK" | "COMM exec", ids) => _ = starts.entry(ids[1]).or_insert(time),
            ("EXIT", ids) => _ = lives.insert(ids[1], time - starts[&ids[1]]),
            _ => {}
        }
    }
    lives
}

/// Checks the split against the lives, and against the kernel's counts that the program printed.
/// Gives the ids of the threads that printed.
fn assert_split(scratch: &Scratch, printed: &str) -> Vec<u64> {
    let splits = splits(scratch, "");
    let sums: BTreeMap<_, u64> = splits.iter().map(|(&tid, it)| (tid, it.iter().sum())).collect();
    assert_eq!(sums, lives(scratch));
    let check = |line: &str| {
        let numbers: Vec<u64> = line.split(' ').map(|it| it.parse().unwrap()).collect();
        let ([tid, ran, waited], is_command) =
            (numbers[..].try_into().unwrap(), splits.keys().next());
        let [running, runnable, _] = splits[&tid];
        // The kernel's counts of the command's own thread go back to before its exec.
        if is_command != Some(&tid) {
            assert!(running + 2 * MS >= ran / 50 * 49, "{line}: {splits:?}");
            assert!(running + runnable + 2 * MS >= (ran + waited) / 50 * 49, "{line}: {splits:?}");
        }
        tid
    };
    printed.lines().map(check).collect()
}

#[test]
#[ignore = "needs scripts/test"]
fn a_sleeper_is_blocked_in_its_call_until_a_timer_wakes_it() {
    let scratch = with_waits();
    let [tid] = assert_split(&scratch, &scratch.sh(&format!("{RECORD} ./waits sleep")))[..] else {
        panic!("one thread prints")
    };
    let rows = times(&scratch, ["sym", "waker"]);
    assert_at_least(&rows, &format!("{NAP} / [interrupt] hrtimer_wakeup"), 390 * MS);
    assert_at_least(&rows, "spin / [running]", 40 * MS);
    assert!(!rows.keys().any(|row| row.contains("] schedule")), "{rows:#?}");

    let text = scratch.sh("prec report");
    let lines: Vec<_> = text.lines().map(|it| it.split_whitespace().collect::<Vec<_>>()).collect();
    assert_eq!(lines[2], ["#", "Running", "Runnable", "Blocked", "Tid", "Thread"]);
    assert_eq!(lines[3][10..], [&tid.to_string(), "sleeper"]);
    assert!(text.contains(NAP) && !text.contains("sched:sched_waking"), "{text}");
    assert!(scratch.sh("perf report --stdio").contains("take_nap"));
    assert_eq!(splits(&scratch, "--jobs 1"), splits(&scratch, "--jobs 3"));

    // A wait counts for its part inside the chosen time.
    let naps = scratch
        .sh("prec script -G --ns -F time,event,period | awk '/wall/ && $2 > 9e7 {print $1}'");
    let start: f64 = naps.split(':').next().unwrap().parse().unwrap();
    let inside = splits(&scratch, &format!("--time {:.3},{:.3}", start + 0.02, start + 0.05));
    assert_eq!(inside[&tid].iter().sum::<u64>().div_ceil(MS), 30, "{inside:?}");
}

#[test]
#[ignore = "needs scripts/test"]
fn four_busy_threads_on_one_cpu_mostly_wait_for_it() {
    let scratch = with_waits();
    let tids = assert_split(&scratch, &scratch.sh(&format!("{RECORD} ./waits busy")));
    let splits = splits(&scratch, "");
    assert_eq!(tids.len(), 4);
    let [running, runnable] =
        [0, 1].map(|state| tids.iter().map(|it| splits[it][state]).sum::<u64>());
    // It would be three times as long, if all four began and ended together.
    assert!(running >= 395 * MS && runnable >= 600 * MS, "{splits:?}");
    assert_at_least(&times(&scratch, ["state", "sym"]), "runnable / [runnable] spin", 500 * MS);
}

#[test]
#[ignore = "needs scripts/test"]
fn a_lock_leads_to_its_holder_and_a_pipe_to_its_other_end() {
    let scratch = with_waits();
    assert_split(&scratch, &scratch.sh(&format!("{RECORD} ./waits lock")));
    let holder = *splits(&scratch, "").keys().next().unwrap();
    let row = format!("[blocked] futex in wait_for_lock / waits ({holder}) in hold_lock");
    assert_at_least(&times(&scratch, ["sym", "waker"]), &row, 149 * MS);

    assert_split(
        &scratch,
        &scratch
            .sh(&format!("{RECORD} -M -z0 -o dir/ ./waits pipe; prec convert -i dir -o perf.data")),
    );
    assert_at_least(
        &times(&scratch, ["sym", "waker_sym"]),
        "[blocked] read in get_byte / put_byte",
        50 * MS,
    );
}

#[test]
#[ignore = "needs scripts/test"]
fn a_thread_that_sleeps_on_attaching_is_blocked_and_an_outsider_has_its_name() {
    let scratch = with_waits();
    scratch.sh("mkfifo pipe control answer; cp $(type -P bash) outsider");
    let outsider = scratch.spawn("exec ./outsider -c 'trap \"echo >&3\" USR1; exec 3>pipe; while :; do read -t 0.02 <>answer; done'");
    let [idle, still] =
        ["<pipe", "<>control"].map(|input| scratch.spawn(&format!("exec ./waits idle {input}")));
    for pid in [idle.pid(), still.pid()] {
        wait_until("its read", || {
            scratch.sh(&format!("cat /proc/{pid}/wchan")).contains("pipe_read")
        });
    }
    let (idle, still) = (u64::from(idle.pid()), u64::from(still.pid()));
    let recorder = scratch.spawn(&format!("exec {RECORD} -p {idle},{still}"));
    let row = format!("[blocked] no stack / outsider ({})", outsider.pid());
    wait_until("the recorder", || {
        scratch.run("prec script --show-switch-events").stdout.contains("SWITCH")
    });
    std::thread::sleep(std::time::Duration::from_millis(200));
    outsider.signal(Signal::USR1);
    wait_until("the wake-up", || times(&scratch, ["sym", "waker"]).contains_key(&row));
    recorder.signal(Signal::INT);
    recorder.wait().success();

    let splits = splits(&scratch, "");
    assert_eq!(splits.len(), 2);
    assert_eq!(splits[&still], [0, 0, splits[&idle].iter().sum()]);
    let rows = times(&scratch, ["sym", "waker"]);
    assert_at_least(&rows, &row, 200 * MS);
    assert_at_least(&rows, "[blocked] read in get_byte / [unknown]", 1);
    // The machine's other wake-ups are not stored.
    let woken = scratch.sh("prec script -G -F event,trace | grep -o ' pid=[0-9]*' | sort -u");
    let own = scratch.sh(&format!(
        "prec script -G -F event,trace --tid {idle} | grep -o ' pid=[0-9]*' | sort -u || :"
    ));
    assert!(woken.lines().all(|it| it == format!(" pid={idle}") || own.contains(it)), "{woken}");
}

#[test]
#[ignore = "needs scripts/test"]
fn an_ordinary_user_gets_the_totals_and_is_told_the_rest() {
    let scratch = with_waits().open_to_all();
    let ended = scratch.run(&format!("{AS_NOBODY} {RECORD} ./waits sleep")).success();
    let ended = ended.says("counts as blocked").says("no stacks");
    scratch.sh("chown 0 perf.data");
    assert_split(&scratch, &ended.stdout);
    let rows = times(&scratch, ["state", "sym"]);
    assert_at_least(&rows, "blocked / [blocked] no stack", 390 * MS);
    assert_at_least(&rows, "running / spin", 40 * MS);
    scratch.run("prec report").success().says("wakers are unknown").says("no stacks");
}

#[test]
#[ignore = "needs scripts/test"]
fn wakers_are_known_in_a_container_and_in_a_cgroup() {
    let scratch = with_waits();
    let enter = "bash -c 'echo $$ >$cgroup/cgroup.procs; exec ./waits lock'";
    for line in [
        format!("unshare -p -f --mount-proc {RECORD} ./waits lock"),
        format!("{WITH_CGROUP} {RECORD} -a -G $name -- {enter}"),
    ] {
        scratch.sh(&line);
        let rows = times(&scratch, ["sym", "waker_sym"]);
        assert_at_least(&rows, "[blocked] futex in wait_for_lock / hold_lock", 149 * MS);
        assert_at_least(&rows, &format!("{NAP} / [interrupt] hrtimer_wakeup"), 290 * MS);
        assert_eq!(splits(&scratch, "").len(), 2);
    }
}

#[test]
#[ignore = "needs scripts/test"]
fn each_piece_has_its_part_of_a_long_wait() {
    let scratch = with_waits();
    scratch.sh("mkfifo pipe");
    let recorder = scratch.spawn(&format!("exec {RECORD} --switch-output=1s ./waits idle <>pipe"));
    let pieces = || scratch.sh("ls perf.data.* 2>&- || :");
    wait_until("two pieces", || pieces().lines().count() >= 2);
    recorder.signal(Signal::TERM);
    recorder.wait();
    let second = splits(&scratch, &format!("-i {}", pieces().lines().nth(1).unwrap()));
    assert!(
        matches!(Vec::from_iter(second.values())[..], [&[_, _, blocked]] if blocked > 100 * MS),
        "{second:?}"
    );
}

#[test]
#[ignore = "needs scripts/test"]
fn the_time_before_a_delay_ends_does_not_count() {
    let scratch = with_waits();
    scratch.sh("mkfifo pipe");
    let writer = scratch.spawn("exec sleep 1000 >pipe");
    let recorder = scratch.spawn(&format!("exec {RECORD} -D 500 ./waits idle <pipe"));
    let switches =
        || scratch.run("prec script --ns --show-switch-events --show-task-events -F time").stdout;
    wait_until("the delay", || switches().contains("SWITCH"));
    writer.signal(Signal::TERM);
    recorder.wait().success();
    let text = switches();
    let time_of = |record: &str| {
        let line = text.lines().find(|line| line.contains(record)).unwrap();
        line.split(':').next().unwrap().trim().replace('.', "").parse::<u64>().unwrap()
    };
    let total: u64 = splits(&scratch, "").values().flatten().sum();
    assert!((1..=time_of("EXIT") - time_of("SWITCH")).contains(&total), "{total} in {text}");
    scratch.run("prec report -e sched:sched_waking").exits(2).says("choose from cpu-clock, wall");
}

#[test]
#[ignore = "needs scripts/test"]
fn what_cannot_be_accounted_for_is_refused() {
    let scratch = Scratch::new();
    for (flags, cause) in [
        ("-C 0", "on every CPU"),
        ("--per-thread", "on every CPU"),
        ("--off-cpu", "--off-cpu"),
        ("--overwrite", "--overwrite"),
    ] {
        scratch.run(&format!("prec --wall {flags} true")).exits(2).says(cause);
    }
    scratch.run("prec -q true; prec report -s waker").exits(2).says("record with --wall");
    assert!(scratch.json("prec report --json").get("threads").is_none());
    // The running time needs a clock, whatever else is recorded.
    let report = scratch.json("prec -q --wall -e page-faults true; prec report --json");
    assert_eq!(report["events"].as_array().unwrap().len(), 3);
}
