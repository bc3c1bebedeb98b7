//! The full screen, and its keys.

use crate::pane::Pane;
use crate::support::Scratch;
use crate::{gated, hostile_program, percent, row, spin, with_named};

fn has_all(screen: &str, parts: &[&str]) -> bool {
    parts.iter().all(|part| screen.contains(part))
}

#[test]
fn keys_filter_split_by_thread_and_walk_up_the_callers() {
    let scratch = Scratch::new().with_workload("spin");
    let (pane, (target, tids)) = (Pane::new(&scratch), spin(&scratch));
    pane.top(&format!("-g -F 499 -e cpu-clock:u,page-faults:u -p {}", target.pid()));
    pane.press("t");
    pane.wait_until("samples", |it| {
        has_all(it, &["worker-0", "worker-1", "leaf_six", "leaf_three"])
    });
    pane.press("t p");
    pane.wait_for("PAUSED");
    target.signal(rustix::process::Signal::STOP);

    let screen = pane.after("/ T H R E x BSpace Enter", &["\"THRE\"", "q quit", "1/1"]);
    assert!(screen.contains("leaf_three") && !screen.contains("leaf_six"), "{screen}");
    let screen = pane.after("Enter", &["Callers", "<- [.] descend", "Esc back"]);
    assert!(percent(row(&screen, "descend")[0]) > 90.0, "{screen}");
    // Both callers are on nearly every stack.
    let screen = pane.after("Right", &["<- [.] worker", "<- [.] descend"]);
    assert!(["worker", "descend"].iter().all(|it| percent(row(&screen, it)[0]) > 90.0), "{screen}");
    let screen = pane.after("Left Left Left s", &["▼Total", "] worker", "] leaf_six"]);
    assert!(percent(row(&screen, "worker")[2]) > 90.0, "{screen}");
    pane.after("4", &["▏worker", "▏descend"]);
    pane.after("1 / s i x Enter a", &["q back", "% of the function", "LEAF(leaf_six, 6)"]);
    pane.after("q Left", &["q quit", "] leaf_three"]);

    pane.press("s t");
    let screen = pane.wait_until("threads", |it| has_all(it, &["worker-0", "worker-1"]));
    assert!(has_all(&screen, &[&tids[0], &tids[1]]), "{screen}");
    let screen = pane.after("T", &[", thread worker-"]);
    pane.wait_until("one thread", |it| it.contains("worker-0") != it.contains("worker-1"));
    assert!(screen.contains("PAUSED"), "{screen}");
    pane.press("T e");
    pane.wait_for("page-faults:u");
    pane.press("?");
    pane.wait_for("this help");
    pane.press("x Tab");
    pane.wait_until("the first event", |it| has_all(it, &["cpu-clock:u", "leaf_six"]));

    for size in ["-x 1 -y 1", "-x 20 -y 4", "-x 120 -y 30"] {
        pane.tmux(&format!("resize-window {size}"));
        pane.press("End PgUp PgDn");
    }
    pane.wait_until("the new size", |it| {
        it.lines().nth(29).is_some_and(|it| it.contains("q quit"))
    });
    pane.press("q");
    assert_eq!(pane.status(), "0");
}

#[test]
fn a_pause_holds_the_table_while_sampling_goes_on() {
    let scratch = with_named(Scratch::new());
    let (pane, target) = (Pane::new(&scratch), gated(&scratch, "exec ./named done"));
    pane.top(&format!("-d 0.1 -e cpu-clock:u -p {}", target.pid()));
    pane.press("Space c");
    let paused = pane.wait_until("the pause", |it| has_all(it, &["PAUSED", "with -g"]));
    scratch.sh("echo > gate; until [ -e done ]; do sleep 0.05; done");
    // Several refreshes are due in this time.
    scratch.sh(&format!("prec top --duration 0.5 -p {}", target.pid()));
    assert_eq!(pane.screen(), paused);
    pane.press("Space");
    let samples = |screen: &str| screen.split(" samples").next()?.rsplit(' ').next()?.parse().ok();
    pane.wait_until("the samples", |it| !it.contains("PAUSED") && samples(it) > Some(100u64));
}

#[test]
fn names_are_not_control_codes_on_the_screen() {
    let scratch = with_named(Scratch::new());
    let (pane, target) = (Pane::new(&scratch), scratch.spawn(hostile_program(&scratch)));
    pane.top(&format!("--by-thread -d 0.3 -e cpu-clock:u -p {}", target.pid()));
    let function = r"bad\x1b[2J\xc2\x9bna\x0ame";
    let screen = pane.wait_for(function);
    assert_eq!(row(&screen, function)[2..4], [r"x\x1b[2Jy"; 2]);
}
