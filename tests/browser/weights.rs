//! The fields of tracepoints, latency and wall time, in the browser.

use crate::pane::Pane;
use crate::shares;
use crate::support::Scratch;

#[test]
fn a_field_is_a_column_and_a_weight() {
    let scratch = Scratch::new();
    let dd = "dd if=/dev/zero of=/dev/null status=none";
    let job = format!("{dd} bs=100 count=3; {dd} bs=700 count=1");
    scratch.sh(&format!("prec record -q -e syscalls:sys_enter_write -- sh -c '{job}'"));
    let pane = Pane::new(&scratch);
    pane.start("exec prec report -s count --weight count");
    let screen = pane.wait_for("sys_enter_write by count");
    assert_eq!([shares(&screen, " 700"), shares(&screen, " 100")], [[70.0], [30.0]]);
    assert!(!pane.after("t", &["count 700"]).contains("30.00%"));
}

#[test]
fn latency_is_an_event_that_the_flag_opens() {
    let scratch = Scratch::new().with_workload("phases");
    scratch.sh("prec record -q --latency -e cpu-clock -- ./phases 0.05");
    let text = scratch.sh("prec report --latency -s sym");
    let pane = Pane::new(&scratch);
    pane.start("exec prec report --latency -s sym");
    let screen = pane.wait_for("cpu-clock by latency");
    assert_eq!(shares(&screen, "serial"), shares(&text, "serial")[..1]);
}

#[test]
fn wall_time_opens_with_the_split_of_each_thread() {
    let scratch = Scratch::new();
    let waits = crate::support::compile("waits.c", &["-O2", "-fomit-frame-pointer", "-pthread"]);
    scratch.sh(&format!("prec -q --wall {waits:?} lock"));
    let text = scratch.sh("prec report");
    let pane = Pane::new(&scratch);
    pane.start("exec prec report");
    let screen = pane.wait_for("[blocked] futex in wait_for_lock");
    assert!(screen.contains("Runnable"), "{screen}");
    assert_eq!(shares(&screen, " waiter"), shares(&text, " waiter"));
    pane.after("w", &["any other key goes back", " waiter"]);
}
