//! Programs whose answer is known, in each kind of recording.

use super::{PREC, Turns, stays};
use crate::support::{AS_NOBODY, Scratch, wait_until};

const WALL: &str = "prec --wall -q -m 32M --fail-on-loss";

/// Some kernels take no samples in some tasks, and so miss the switches from them.
fn system() -> String {
    format!("{PREC} --switch-events")
}

#[test]
fn the_whole_system() {
    let turns = Turns::recorded(&system(), "reuse");
    check(&turns);
    check_names(&turns);
    // Its last sample has no id.
    assert_eq!(turns.stays("brief", "").last().unwrap().state, 'X');
    assert!(!turns.scratch.sh("prec sched timehist -Sw").contains("[-1"));
    let table = turns.scratch.sh("prec sched latency -p");
    assert!(!table.contains(":0 "), "{table}");
    let next = format!("next: pong[{}]", turns.ids["pong"]);
    assert!(turns.stays("ping", "-n").iter().any(|stay| stay.rest == next));
}

#[test]
fn a_recording_of_wall_time() {
    let turns = Turns::recorded(WALL, "reuse");
    check(&turns);
    check_names(&turns);
    // The command's first stay starts at its exec.
    assert!(stays(&turns.scratch.sh("prec sched timehist --state"))[0].run > 0.0);
    let naps = turns.stays("sleeper", "");
    assert_eq!(
        naps.iter().filter(|it| it.rest.contains("do_nanosleep") && it.state == 'B').count(),
        5
    );
    // Only the command and the ten tasks that it starts have rows.
    let all = turns.scratch.json("prec sched latency -p --json");
    assert_eq!(all["tasks"].as_array().unwrap().len(), 11, "{all:#}");
    assert!(!turns.scratch.sh("prec sched timehist -s").contains("Idle"));
    turns
        .scratch
        .run("prec sched timehist -n")
        .exits(2)
        .says("needs the samples of sched:sched_switch");
}

#[test]
fn a_recorder_in_a_pid_namespace() {
    for recorder in [&system(), WALL] {
        check(&Turns::recorded(&format!("unshare --pid --fork --mount-proc {recorder}"), ""));
    }
}

#[test]
fn a_thread_outside_the_pid_namespace_is_not_taken_for_one_inside() {
    let elsewhere = Scratch::new();
    let _neighbour = elsewhere.spawn("while sleep 0.001; do :; done");
    let turns = Turns::recorded(&format!("unshare --pid --fork --mount-proc {}", system()), "");
    let json = turns.scratch.json("prec sched latency --json");
    let outside = json["tasks"].as_array().unwrap().iter().find(|row| row["comm"] == "(outside)");
    let tids = outside.unwrap()["tids"].as_array().unwrap();
    let tids = Vec::from_iter(tids.iter().map(ToString::to_string)).join(",");
    assert!(turns.scratch.sh("prec sched timehist").contains(" (outside)["));
    assert!(!turns.scratch.sh(&format!("prec sched timehist -t {tids}")).contains("(outside)"));
}

fn check(turns: &Turns) {
    let figure = |role, name: &str| turns.rows(role, "")[0][name].as_u64().unwrap();

    // A nap's timer starts during the stay before it.
    let sleeper = turns.stays("sleeper", "--no-call-graph");
    let naps = sleeper.windows(2).filter(|it| "SB".contains(it[0].state));
    let naps = naps.filter(|it| it[0].run + it[1].wait - it[1].delay >= 19.99);
    assert!(naps.count() >= 5, "{sleeper:#?}");
    // Each line's lengths are cut off at the microsecond.
    let near = |total: u64, parts: &mut dyn Iterator<Item = f64>| {
        (-1e-6..0.001 * sleeper.len() as f64).contains(&(total as f64 / 1e6 - parts.sum::<f64>()))
    };
    assert!(near(figure("sleeper", "total_delay_ns"), &mut sleeper.iter().map(|it| it.delay)));
    for pair in sleeper.windows(2) {
        let [before, after] = [0, 1].map(|at| pair[at].time.parse::<f64>().unwrap() * 1e3);
        assert!((after - before - pair[1].wait - pair[1].run).abs() < 0.004, "{pair:#?}");
    }
    // Its clock starts a little before the switch to it is recorded.
    assert!(figure("worker", "runtime_ns") > 28_000_000);

    // With one CPU for both, the one that is not woken has been preempted.
    let home = format!("-C {}", turns.ids["home"]);
    for end in ["ping", "pong"] {
        assert!(turns.rows(end, &home)[0]["switches"].as_u64().unwrap() >= 200);
    }
    assert!(turns.rows("pong", &format!("-C {}", turns.ids["away"])).is_empty());
    let pong = turns.timehist("pong", "-w --state --no-call-graph");
    let woken = turns.stays("pong", "");
    let woken = woken.windows(2).filter(|it| "SB".contains(it[0].state));
    assert!(woken.filter(|it| it[1].delay == 0.0 || it[1].delay > it[1].wait).count() <= 2);
    let blocks = turns.stays("pong", "").iter().filter(|it| "SDB".contains(it.state)).count();
    let wake_ups = pong.matches(&format!("awakened: pong[{}]", turns.ids["pong"])).count();
    assert!(wake_ups.abs_diff(blocks) <= 5, "{wake_ups} wake-ups, {blocks} blocks");
    assert!(pong.matches("awakened: ").count() >= 190, "{pong}");

    let moves = turns.timehist("hopper", "-M");
    let there = format!(
        "hopper[{}] cpu {} => {}",
        turns.ids["hopper"], turns.ids["home"], turns.ids["away"]
    );
    assert!((3..=5).contains(&moves.matches(&there).count()), "{moves}");
}

fn check_names(turns: &Turns) {
    let names = |role| Vec::from_iter(turns.rows(role, "").iter().map(|it| it["comm"].to_string()));
    let mut reused = names("first");
    reused.sort();
    assert_eq!(reused, ["\"first\"", "\"second\""]);
    assert_eq!(
        turns.timehist("first", "-s").matches(&format!("[{}]", turns.ids["first"])).count(),
        2
    );
    assert_eq!(names("impostor"), ["\"swapper\""]);
    assert_eq!(turns.rows("odd", "")[0]["comm"], "a\x1b[1m\u{fffd}é |");
    for text in [turns.scratch.sh("prec sched latency"), turns.timehist("odd", "-Sw")] {
        assert!(text.contains(r"a\x1b[1m\xffé |") && !text.contains('\x1b'), "{text}");
    }
}

#[test]
fn a_window_of_time_has_its_part_of_each_stay() {
    let turns = Turns::recorded(WALL, "");
    let all = turns.stays("worker", "");
    let longest = all.iter().max_by(|a, b| a.run.total_cmp(&b.run)).unwrap();
    let end: f64 = longest.time.parse().unwrap();
    let [start, stop] = [200e-6, 100e-6].map(|before| format!("{:.6}", end - before));
    let inside = turns.stays("worker", &format!("--time {start},{stop}"));
    assert_eq!(Vec::from_iter(inside.iter().map(|it| (&it.time, it.run))), [(&stop, 0.1)]);
    turns.scratch.run("prec sched timehist --time ,0.1").success().says("no stay on a CPU matches");
    turns.scratch.run("prec sched timehist --time '1,2 3,4'").exits(2).says("one range");
}

#[test]
fn a_process_that_runs_already() {
    for recorder in [PREC, WALL] {
        let scratch = Scratch::new().with_workload("turns");
        scratch.sh("mkfifo go");
        let sleeper = scratch.spawn("exec ./turns wait 0<>go");
        let stat = format!("/proc/{}/stat", sleeper.pid());
        wait_until("the wait", || std::fs::read_to_string(&stat).unwrap().contains("(turns) S"));
        let ended = format!("grep -qs ') [RSD] ' {stat}");
        let go = format!("sh -c \"echo >go; while {ended}; do sleep 0.02; done\"");
        scratch.sh(&format!("{recorder} -p {} -- {go}", sleeper.pid()));
        let lines = stays(&scratch.sh("prec sched timehist --state"));
        let naps = lines.windows(2).filter(|it| it[0].run + it[1].wait >= 19.99);
        assert!(naps.count() >= 5, "{lines:#?}");
        let json = scratch.json("prec sched latency --json");
        assert_eq!(json["tasks"].as_array().unwrap().len(), 1, "{json:#}");
        assert_eq!(json["tasks"][0]["comm"], "sleeper");
    }
}

#[test]
fn blocks_with_no_wake_up_are_counted() {
    let events = "--switch-events -e sched:sched_switch -e sched:sched_waking --filter 'pid < 0'";
    let Turns { scratch, .. } = Turns::recorded(&format!("prec -q {events}"), "");
    scratch.run("prec sched latency").success().says("blocks have no wake-up").says("prec --wall");
}

#[test]
fn an_ordinary_user_is_told_that_wake_ups_are_missing() {
    let scratch = Scratch::new().with_workload("turns").open_to_all();
    scratch.sh(&format!("echo | {AS_NOBODY} ./prec --wall -q -- ./turns wait"));
    let ended = scratch.run("prec sched timehist -f --state").success().says("has no wake-ups");
    let lines = stays(&ended.stdout);
    assert!(
        lines.windows(2).filter(|it| it[0].run + it[1].wait >= 19.99).count() >= 5,
        "{lines:#?}"
    );
    scratch.run("prec sched timehist -f -w").exits(2).says("sched:sched_waking");
}
