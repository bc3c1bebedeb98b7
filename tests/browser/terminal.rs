//! What the browser does to the terminal, and what it leaves on it.

use crate::pane::Pane;
use crate::recorded;
use crate::support::wait_until;

#[test]
fn every_ending_restores_the_terminal_and_leaves_the_warnings() {
    let scratch = recorded();
    scratch.sh(
        "prec record -q -e cpu-clock:u -o - -- ./spin 1 0.02 > stream; mkfifo pipe; mkdir empty",
    );
    let pane = Pane::new(&scratch);
    pane.press("'ulimit -c 0; stty -ixon erase ^B' Enter");
    wait_until("stty", || pane.state().contains("erase = ^B"));
    let before = pane.state();
    // A handler of its own is in place for a recording from a pipe.
    let piped = "cat stream > pipe & exec prec report -i - < pipe";
    for (line, signal, status) in [
        ("exec prec report", "TERM", "143"),
        ("exec prec report", "HUP", "129"),
        ("exec prec report", "QUIT", "131"),
        (piped, "USR1", "138"),
        (piped, "INT", "130"),
    ] {
        let pid = pane.start(line);
        assert!(pane.state().contains("alternate=1 cursor=0"));
        scratch.sh(&format!("kill -{signal} {pid}"));
        assert_eq!(pane.status(), status, "{signal}");
        assert_eq!(pane.state(), before, "{signal}");
    }
    pane.start("exec prec report --symfs empty");
    pane.after("i", &["warning", "Warning: "]);
    pane.after("x C-z", &["Stopped", "prec: warning: "]);
    assert_eq!(pane.state(), before);
    pane.after("fg Enter", &["q quit"]);
    pane.press("q");
    assert_eq!((pane.status(), pane.state()), ("0".into(), before));
}

#[test]
fn no_color_leaves_the_cursor_in_sight() {
    let scratch = recorded();
    let pane = Pane::new(&scratch);
    for (setting, is_coloured) in [("NO_COLOR=", true), ("NO_COLOR=1", false)] {
        pane.start(&format!("{setting} exec prec report"));
        for (keys, text) in [("Down", "2/"), ("4", "▏all")] {
            pane.after(keys, &[text]);
            let screen = pane.tmux("capture-pane -ep");
            let has_colour = ["[31m", "38;5;", "48;5;"].iter().any(|it| screen.contains(it));
            let mut page = screen.lines().skip(3).take(15);
            let has_cursor = page.any(|line| ["[7m", ";7m"].iter().any(|it| line.contains(it)));
            assert!(has_colour == is_coloured && has_cursor, "{screen:?}");
        }
        pane.press("q");
        assert_eq!(pane.status(), "0");
    }
}

#[test]
fn a_terminal_that_hangs_up_ends_it_even_without_the_signal() {
    let scratch = recorded();
    let pane = Pane::new(&scratch);
    pane.press("'trap \"\" HUP' Enter");
    let stat = format!("/proc/{}/stat", pane.start("exec prec report 2> errors"));
    pane.tmux("kill-server");
    wait_until("its end", || {
        std::fs::read_to_string(&stat).ok().is_none_or(|it| it.contains(") Z"))
    });
    assert!(scratch.sh("cat errors").contains("cannot use the terminal"));
}
