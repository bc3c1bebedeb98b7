//! Text goes to a terminal through the pager.

use crate::pane::Pane;
use crate::recorded;

#[test]
fn the_pager_gets_a_readers_text_and_nothing_else() {
    let scratch = recorded();
    let on_terminal = |line: &str| {
        std::fs::write(scratch.path("line"), format!("unset LESS PERF_PAGER; {line}")).unwrap();
        scratch.run("rm -f paged; TERM=xterm script -qec 'sh line' /dev/null")
    };
    for reader in
        ["report --stdio", "script --header", "diff perf.data perf.data", "info", "evlist"]
    {
        let ended = on_terminal(&format!("PAGER='cat >> paged' prec {reader}")).success();
        assert_eq!(ended.stdout, "", "{reader}");
        assert_eq!(scratch.sh("cat paged"), scratch.sh(&format!("prec {reader}")), "{reader}");
    }
    for (line, text) in [
        ("PAGER='cat > paged' prec report --json", "\"events\""),
        ("PAGER='cat > paged' prec report | cat", "leaf_six"),
        ("PAGER='cat > paged' prec version", "prec"),
        ("PERF_PAGER= PAGER='cat > paged' prec evlist", "cpu-clock"),
        ("PAGER='echo $LESS' prec evlist", "FRSX"),
        ("LESS=i PAGER='echo less=$LESS' prec evlist", "less=i"),
        ("PAGER='head -n 1' prec script", "spin"),
    ] {
        let ended = on_terminal(line).success();
        assert!(
            ended.stdout.contains(text) && !scratch.path("paged").exists(),
            "{line}: {ended:?}"
        );
    }
    let ended = on_terminal("PAGER=./missing prec evlist").exits(1);
    assert!(ended.stdout.contains("cannot run the pager `./missing`"), "{ended:?}");
}

#[test]
fn less_keeps_the_terminal_through_an_interrupt_and_warnings_follow_it() {
    let scratch = recorded();
    scratch.sh("mkdir empty");
    let pane = Pane::new(&scratch);
    let before = pane.state();
    let in_less = |screen: &str| screen.trim_end().ends_with("\n:");
    pane.press("'unset PAGER PERF_PAGER LESS; prec script --symfs empty' Enter");
    pane.wait_until("less", in_less);
    let screen = pane.after("G", &["(END)"]);
    assert!(!screen.contains("prec: warning"), "{screen}");
    pane.after("q", &["prec: warning"]);
    assert_eq!(pane.status(), "0");

    pane.press("'prec script' Enter");
    pane.wait_until("less", in_less);
    pane.press("C-c");
    // Less drops the keys that come before it has dealt with the interrupt.
    pane.wait_until("the end", |screen| {
        pane.press("G");
        screen.contains("(END)")
    });
    assert!(!pane.screen().contains("ready:"));
    pane.press("q");
    assert_eq!((pane.status(), pane.state()), ("130".into(), before));
}
