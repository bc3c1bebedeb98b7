//! The summary, the status line, and the count of what is missing.

use rustix::process::Signal;

use crate::harness::*;
use crate::support::{Scratch, wait_until};

#[test]
fn the_summary_is_one_line_that_agrees_with_the_recording() {
    let scratch = with_spin();
    let ended = scratch.run(&format!("prec {TIMER} -o out ./spin 1 0.1")).success();
    let kib = scratch.path("out").metadata().unwrap().len() as f64 / 1024.0;
    let count = samples(&scratch, "-i out").len();
    assert_eq!(
        ended.stderr,
        format!("prec: {count} samples, 0 lost, throttled 0 times, {kib:.1} KiB in out\n")
    );
    assert_eq!(ended.stdout, "");
}

#[test]
fn a_terminal_gets_a_live_line() {
    let scratch = Scratch::new();
    let terminal = scratch.spawn(
        "TERM=xterm script -qefc 'prec sh -c \"until test -e done; do sleep 0.1; done\"' /dev/null",
    );
    wait_until("two updates", || terminal.stdout_so_far().matches("\r\x1b[Kprec: 0:").count() >= 2);
    scratch.sh("touch done");
    let screen = terminal.wait().success().stdout;
    let last = screen.rsplit("\x1b[K").next().unwrap();
    assert!(last.starts_with("prec: ") && last.trim_end().ends_with("in perf.data"), "{screen:?}");
}

#[test]
fn every_sample_is_either_written_or_counted_as_lost() {
    for layout in LAYOUTS {
        let scratch = Scratch::new().with_workload("relay");
        let script = "echo $$; read line < go; ./relay 1 20000 | { read pid; kill -USR1 $pid; }";
        scratch.sh("mkfifo go");
        let shell = Held::start(&scratch, &format!("sh -c '{script}'"));
        let recorder = start_recorder(
            &scratch,
            &format!("-e minor-faults:u -c 1 -m 1 {layout} -p {}", shell.pid),
        );
        // No record follows these losses, so the ring itself never reports them.
        recorder.signal(Signal::STOP);
        wait_until("the stop", || {
            scratch.sh(&format!("ps -L -o state= -p {} | sort -u", recorder.pid())) == "T\n"
        });
        scratch.sh("echo > go");
        shell.wait();
        recorder.signal(Signal::CONT);
        let ended = recorder.wait().success().says("use a larger -m");
        let info = info(&scratch, "out");
        let (kept, lost) = (info["samples"].as_u64().unwrap(), info["lost"].as_u64().unwrap());
        // Starting the processes takes a few faults too.
        assert!(lost > 10_000 && (20_000..21_000).contains(&(kept + lost)), "{kept} + {lost}");
        ended.says(&format!("{kept} samples, {lost} lost"));
        assert!(
            scratch
                .sh("perf report -i out --stdio")
                .contains(&format!("Total Lost Samples: {lost}\n"))
        );
    }
}
