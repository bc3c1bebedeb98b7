//! Attaching to a process whose children do the work.

use crate::harness::*;
use crate::support::{Scratch, wait_until};

/// A shell, and its grandchild's workers, which are held back.
fn family(scratch: &Scratch, seconds: f64) -> (u32, Held) {
    let crew = Held::start(scratch, &format!("sh -c 'sh -c \"./crew 1 0 {seconds}; :\"; :'"));
    let parent =
        |pid| scratch.sh(&format!("cut -d ' ' -f 4 /proc/{pid}/stat")).trim().parse().unwrap();
    (parent(parent(crew.pid)), crew)
}

#[test]
fn an_idle_parents_busy_children_are_named() {
    let scratch = Scratch::new().with_workload("crew");
    let (parent, crew) = family(&scratch, 1000.0);
    // A process's birth is known only to a clock tick.
    scratch.sh(&format!("kill -USR1 {}; sleep 0.02", crew.pid));
    let recorder = start_recorder(&scratch, &format!("{TIMER} -p {parent}"));
    wait_until("the notice", || recorder.stderr_so_far().contains("--with-children"));
    let said = recorder.stderr_so_far();
    assert!(said.contains(&format!("not recorded: crew ({});", crew.pid)), "{said}");
}

#[test]
fn children_that_are_idle_or_recorded_get_no_notice() {
    let scratch = with_spin();
    let script = "sleep 1000 & trap \"./spin 1 0.35; exit\" USR1; echo $$; wait";
    let parent = Held::start(&scratch, &format!("sh -c '{script}'"));
    let recorder = start_recorder(&scratch, &format!("{TIMER} -p {}", parent.pid));
    parent.release();
    assert!(!recorder.wait().success().stderr.contains("children"));
    assert_workers(&samples(&scratch, ""), &[0], 0.35);
}

#[test]
fn with_children_takes_in_running_descendants() {
    let scratch = Scratch::new().with_workload("crew");
    let (parent, crew) = family(&scratch, 0.1);
    let recorder = start_recorder(&scratch, &format!("{TIMER} --with-children -p {parent}"));
    scratch.sh(&format!("kill -USR1 {}", crew.pid));
    recorder.wait().success();
    assert_workers(&samples(&scratch, ""), &[0], 0.1);
    // prec is a child of that shell too, and does not record itself.
    scratch.sh("prec -e page-faults -c 1 --with-children -p $$ true; :");
    assert!(!scratch.sh("perf script --show-task-events").contains("prec"));
    scratch.run("prec --with-children true").exits(2).says("--pid");
}
