//! However `prec top` ends, the terminal is as it was.

use crate::pane::Pane;
use crate::support::{Scratch, wait_until};

#[test]
fn every_ending_restores_the_terminal() {
    let scratch = Scratch::new();
    let pane = Pane::new(&scratch);
    // What comes back must be the user's settings, not the usual ones.
    pane.press("'ulimit -c 0; stty -ixon erase ^B' Enter");
    wait_until("stty", || pane.state().contains("erase = ^B"));
    let before = pane.state();
    assert!(before.contains("alternate=0 cursor=1"), "{before}");
    for (ending, status) in [
        ("tmux -S socket send-keys q", "0"),
        ("tmux -S socket send-keys / C-c", "0"),
        ("kill -INT $top", "0"),
        ("kill -TERM $top", "0"),
        ("kill -HUP $top", "0"),
        ("kill -QUIT $top", "131"),
        ("kill -USR1 $top", "138"),
        ("kill $target", "0"),
    ] {
        let target = scratch.spawn("exec sleep 600");
        let top = pane.top(&format!("-p {}", target.pid()));
        let during = pane.state();
        assert!(during.contains("-icanon") && during.contains("alternate=1 cursor=0"), "{during}");
        scratch.sh(&format!("top={top} target={}; {ending}", target.pid()));
        assert_eq!(pane.status(), status, "{ending}");
        assert_eq!(pane.state(), before, "{ending}");
    }
    pane.wait_for("every target has exited");
    for (flags, status) in [("--duration 0.2", "0"), ("-p 4194305", "1")] {
        pane.press(&format!("'prec top {flags}' Enter"));
        pane.wait_for(flags);
        assert_eq!(pane.status(), status, "{flags}");
        assert_eq!(pane.state(), before, "{flags}");
    }
}

#[test]
fn suspending_gives_the_terminal_back_for_a_while() {
    let scratch = Scratch::new();
    let (pane, target) = (Pane::new(&scratch), scratch.spawn("exec sleep 600"));
    let before = pane.state();
    pane.top(&format!("-p {}", target.pid()));
    let during = pane.state();
    pane.press("C-z");
    pane.wait_for("Stopped");
    assert_eq!(pane.state(), before);
    pane.press("fg Enter");
    pane.wait_for("q quit");
    assert_eq!(pane.state(), during);
    pane.press("q");
    assert_eq!((pane.status(), pane.state()), ("0".into(), before));
}

#[test]
fn a_terminal_that_hangs_up_ends_it_even_without_the_signal() {
    let scratch = Scratch::new();
    let (pane, target) = (Pane::new(&scratch), scratch.spawn("exec sleep 600"));
    pane.press("'trap \"\" HUP' Enter");
    let top = pane.top(&format!("-p {} 2> errors", target.pid()));
    pane.tmux("kill-server");
    let stat = format!("/proc/{top}/stat");
    wait_until("its end", || {
        std::fs::read_to_string(&stat).ok().is_none_or(|it| it.contains(") Z"))
    });
    let errors = scratch.sh("cat errors");
    assert!(errors.contains("cannot use the terminal") && !errors.contains("panic"), "{errors}");
}
