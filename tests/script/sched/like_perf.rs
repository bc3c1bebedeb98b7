//! The figures and the layout of stock `perf sched`, on the recordings of both tools.

use std::collections::{BTreeMap, BTreeSet};

use super::{PERF, PREC, Turns, stays};
use crate::support::Scratch;

const ROLES: &str = "sleeper worker ping pong hopper";

#[test]
fn both_tools_read_perfs_recording_alike() {
    compare_readers(&Turns::recorded(PERF, ""));
}

#[test]
fn both_tools_read_precs_recording_alike() {
    let turns = Turns::recorded(PREC, "");
    compare_readers(&turns);
    turns.scratch.sh(&format!("{PERF} -o theirs.data true"));
    let events = |file| turns.scratch.sh(&format!("perf evlist -i {file} | grep ^sched:"));
    assert_eq!(events("perf.data"), events("theirs.data"));
}

fn compare_readers(turns: &Turns) {
    compare_latency(&turns.scratch);
    let gaps = gaps(&turns.scratch);
    for flags in ["", "-n", "-wMV"] {
        compare_lines(turns, flags, &gaps);
    }
    compare_summary(turns, &gaps);
}

/// Some kernels take no samples in some tasks. These are the time and the thread of each switch
/// that follows a missing one, of which perf may say that it ran before it was woken.
fn gaps(scratch: &Scratch) -> Vec<(String, String)> {
    let text = scratch.sh("perf script -F cpu,time,trace | grep -a prev_pid=");
    let mut current = BTreeMap::new();
    let gap = |line: &str| {
        let id = |name| line.split(name).nth(1).unwrap().split(' ').next().unwrap().to_owned();
        let (cpu, time) = line.split_once(':').unwrap().0.split_once(' ').unwrap();
        let expected = current.insert(cpu.to_owned(), id("next_pid="))?;
        (expected != id("prev_pid=")).then(|| (time.trim().to_owned(), id("prev_pid=")))
    };
    text.lines().filter_map(gap).collect()
}

/// The threads that get a CPU after nothing but an account of their run time, each as `:TID `. They
/// left theirs before its events were on, and perf counts a delay from that account.
fn first_seen_running(scratch: &Scratch) -> Vec<String> {
    let (mut switched, mut running, mut found) = (BTreeSet::new(), BTreeSet::new(), Vec::new());
    for line in scratch.sh("perf script -F trace | grep -a -e runtime= -e next_pid=").lines() {
        let id = |name| Some(format!(":{} ", line.split(name).nth(1)?.split(' ').next()?));
        running.extend(id(" pid="));
        switched.extend(id(" prev_pid="));
        found.extend(
            id(" next_pid=").filter(|it| switched.insert(it.clone()) && running.contains(it)),
        );
    }
    found
}

fn compare_latency(scratch: &Scratch) {
    // perf 6.1 records sched_waking, and then looks only for sched_wakeup, which has its fields.
    scratch.sh("sed s/sched_waking/sched_wakeup/g perf.data > renamed.data");
    // It also takes a thread that was preempted in the kernel to be asleep.
    let switches = scratch.sh("perf script -F trace | grep -a 'prev_state=R+' || true");
    let preempted =
        switches.lines().filter_map(|it| it.split("prev_pid=").nth(1)?.split(' ').next());
    let preempted: BTreeSet<_> = preempted.map(|tid| format!(":{tid} ")).collect();
    let unseen = first_seen_running(scratch);
    let is_comparable = |line: &&str| {
        // perf prints the odd names in `turns` as they are.
        !["TOTAL", "INFO", "swapper", "[1m"].iter().any(|it| line.contains(it))
            && !preempted.iter().chain(&unseen).any(|tid| line.contains(tid))
    };
    let table = |line: &str| {
        Vec::from_iter(scratch.sh(line).lines().filter(is_comparable).map(str::to_owned))
    };
    for sort in ["", "-s runtime,pid", "-s 'switch, max'"] {
        let theirs = table(&format!("perf sched latency -i renamed.data -p {sort}"));
        assert!(theirs.iter().filter(|line| line.contains("avg:")).count() >= 4, "{theirs:#?}");
        assert_eq!(table(&format!("prec sched latency -p {sort}")), theirs, "{sort}");
    }
    // A merged row names no thread, so it is compared where no delay is concerned.
    let run_times = |line: &str| {
        let row = |row: &str| row.split(" ms").next().unwrap().to_owned();
        BTreeSet::from_iter(table(line).iter().map(|it| row(it)).filter(|it| it.contains(" ping:")))
    };
    let merged = run_times("prec sched latency");
    assert_eq!(merged, run_times("perf sched latency -i renamed.data"));
}

/// Each line of perf's is one of prec's, but for what perf 6.1 gets wrong: the delay after
/// preemption is 0, and some states have the letters of Linux 4.13.
fn compare_lines(turns: &Turns, flags: &str, gaps: &[(String, String)]) {
    let line = format!("sched timehist --state -t {} {flags}", turns.tids(ROLES));
    let [theirs, ours] = ["perf", "prec"].map(|tool| turns.scratch.sh(&format!("{tool} {line}")));
    assert!(theirs.lines().take(3).eq(ours.lines().take(3)), "{theirs}");
    let at = ours.find("wait time").unwrap() - 1;
    let (mut last_states, mut as_in_perf) = (BTreeMap::new(), BTreeSet::new());
    for line in ours.lines().skip(3) {
        let mut line = line.to_owned();
        if !line.contains("awakened: ") && !line.contains("migrated: ") {
            let tid = line[at - 32..at].rsplit('[').next().unwrap().trim().to_owned();
            if last_states.insert(tid, line.as_bytes()[at + 38]) == Some(b'R') {
                assert_eq!(line[at..at + 10], line[at + 11..at + 21], "{line}");
                line.replace_range(at + 11..at + 21, "     0.000");
            }
            let letters: &[_] = match &line[at + 38..at + 39] {
                "R" => &["W"],
                "Z" => &["X"],
                "X" => &["Z"],
                _ => &[],
            };
            as_in_perf
                .extend(letters.iter().map(|it| [&line[..at + 38], it, &line[at + 39..]].concat()));
        }
        as_in_perf.insert(line);
    }
    // perf names no thread that is exiting, prints odd names as they are, and cuts long ones.
    let is_comparable = |line: &&str| {
        let is_whole = line.matches('[').count() == line.matches(']').count();
        let is_guess = gaps.iter().any(|(time, _)| line[..15].trim() == time);
        !line.contains(" :") && !line.contains('\x1b') && is_whole && !is_guess
    };
    // After a waker whose name is longer than its column, perf widens the column by one.
    let is_widened = theirs.lines().any(|it| {
        let names = [it.get(at - 31..at).unwrap_or(""), it.split("ed: ").nth(1).unwrap_or("")];
        it.contains("ed: ")
            && names.iter().any(|name| name.trim().len() > 30 || !name.contains(']'))
    });
    let shape = |line: &str| match is_widened {
        true => line.split_whitespace().collect::<Vec<_>>().join(" "),
        false => line.to_owned(),
    };
    let as_in_perf = BTreeSet::from_iter(as_in_perf.iter().map(|it| shape(it)));
    let lines: Vec<_> = theirs.lines().skip(3).filter(is_comparable).collect();
    assert!(lines.len() > 350);
    for line in &lines {
        let same_time = || ours.lines().filter(|it| it[..15] == line[..15]).collect::<Vec<_>>();
        assert!(
            as_in_perf.contains(&shape(line)),
            "{flags}\nperf: {line:?}\nprec: {:?}",
            same_time()
        );
    }
    // perf may take the last line of each of the five for that of another thread.
    let more = ours.lines().count() - theirs.lines().count();
    assert!(more <= 5, "{flags}: {more}");
}

fn compare_summary(turns: &Turns, gaps: &[(String, String)]) {
    let both = |flags: &str| {
        ["perf", "prec"].map(|tool| turns.scratch.sh(&format!("{tool} sched timehist {flags}")))
    };
    // The parent may reap a process before it has left its CPU, and perf then loses that stay.
    let is_whole = |role: &&str| {
        let [theirs, ours] = both(&format!("-t {}", turns.ids[*role]));
        theirs.lines().count() == ours.lines().count()
            && gaps.iter().all(|(_, tid)| *tid != turns.tids(role))
    };
    let whole: Vec<_> = ROLES.split(' ').filter(is_whole).collect();
    let sorted = |text: &str| BTreeSet::from_iter(text.lines().map(str::to_owned));
    let [theirs, ours] = both(&format!("-sM -t {}", turns.tids(&whole.join(" "))));
    assert_eq!(sorted(&ours), sorted(&theirs));

    let [theirs, ours] = both("-s");
    let foot = |text: &str| {
        let has_run_time = |line: &str| line.contains("run time") || line.contains("idle for");
        let lines = text
            .lines()
            .filter(|it| if has_run_time(it) { gaps.is_empty() } else { it.contains("Total") });
        // perf calls a CPU that was never idle idle throughout, and has one task for all that exit.
        let lines = lines.filter(|it| !it.contains("unique") && !it.contains(" 0.000 "));
        lines.map(str::to_owned).collect::<Vec<_>>()
    };
    assert_eq!(foot(&ours), foot(&theirs));
    assert!(foot(&ours).len() >= 2, "{ours}");
}

#[test]
fn call_graphs_are_perfs() {
    let flags = "-q -g -e sched:sched_switch --switch-events";
    let turns = Turns::recorded(&format!("prec record {flags}"), "");
    let line = format!("sched timehist --state -t {} --max-stack 3", turns.ids["sleeper"]);
    let ours = stays(&turns.scratch.sh(&format!("prec {line}")));
    let theirs =
        turns.scratch.sh(&format!("perf script -F tid,ip,sym --tid {}", turns.ids["sleeper"]));
    let chains: Vec<_> = theirs.split("\n\n").filter(|it| !it.trim().is_empty()).collect();
    // The last line is that of the exit, which has no sample.
    assert_eq!(chains.len() + 1, ours.len());
    for (chain, stay) in chains.iter().zip(&ours) {
        let names = chain.lines().skip(1).map(|it| it.split_whitespace().nth(1).unwrap());
        let names = names.filter(|it| !["schedule", "__schedule", "preempt_schedule"].contains(it));
        assert_eq!(stay.rest, names.take(3).collect::<Vec<_>>().join(" <- "));
    }
    let deep = turns.stays("sleeper", "--max-stack 30");
    let naps = deep.iter().filter(|it| it.rest.starts_with("do_nanosleep <- ") && it.state == 'S');
    assert_eq!(naps.filter(|it| it.rest.contains(" <- clock_nanosleep")).count(), 5, "{deep:#?}");
    assert!(turns.stays("sleeper", "--no-call-graph").iter().all(|it| it.rest.is_empty()));
}
