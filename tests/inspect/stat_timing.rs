//! `prec stat`'s delay, summary, table of runs, and commands around a run.

use rustix::process::Signal;

use crate::csv;
use crate::support::{Scratch, wait_until};

const WRITES: &str = "-e mem:0x10000000:w:u";

fn scratch() -> Scratch {
    Scratch::new().with_workload("counted")
}

#[test]
fn a_delay_leaves_out_the_start_and_counts_the_children_that_exist_by_then() {
    let scratch = scratch();
    // The first interval shows that counting has started.
    let work = "sh -c '(until grep -q mem: out; do sleep 0.01; done; ./counted 2 300); true'";
    let text =
        scratch.sh(&format!("prec stat -x, -D 30 -I 10 --summary -o out {WRITES} {work}; cat out"));
    assert_eq!(csv(&text).pop().unwrap()[..2], ["summary", "600"]);
    for target in ["", "-a", "-t $$"] {
        let line =
            format!("prec stat -x, -D 1000000 {target} {WRITES} sh -c './counted 1 9; exit 3'");
        assert_eq!(csv(&scratch.run(&line).exits(3).stderr)[0][0], "<not counted>", "{target}");
    }
}

#[test]
fn the_time_limit_starts_after_the_delay() {
    let line = "prec stat -x, -a -D 100 --timeout 50 -e cpu-clock,duration_time sleep 1000";
    let start = std::time::Instant::now();
    let rows = csv(&Scratch::new().run(line).success().stderr);
    let counted = rows[1][0].parse::<f64>().unwrap() / 1e9;
    assert!(counted >= 0.05 && counted + 0.1 <= start.elapsed().as_secs_f64(), "{rows:?}");
    assert!(rows[0][0].parse::<f64>().unwrap() > 0.0);
}

#[test]
fn the_summary_is_the_sum_of_the_intervals() {
    let line = "prec stat -x, -a -e cs -I 5 --interval-count 3 --summary";
    let rows = csv(&Scratch::new().run(line).success().stderr);
    let [intervals @ .., summary] = &rows[..] else { panic!() };
    assert_eq!((intervals.len(), summary[0].as_str()), (3, "summary"));
    for column in [1, 4] {
        let sum: u64 = intervals.iter().map(|row| row[column].parse::<u64>().unwrap()).sum();
        assert_eq!(summary[column], sum.to_string());
    }
}

#[test]
fn the_table_has_each_run_in_order_and_its_distance_from_the_mean() {
    let command = "sh -c 'mkdir once 2>/dev/null || sleep 0.2'";
    let text = Scratch::new().run(&format!("prec stat -n -r 2 --table {command}")).success().stderr;
    let lines =
        text.lines().map(|line| line.split([' ', '(', ')']).filter_map(|it| it.parse().ok()));
    let numbers: Vec<Vec<f64>> = lines.map(Iterator::collect).collect();
    let numbers: Vec<_> = numbers.iter().filter(|line| line.len() == 2).collect();
    let [.., first, second, result] = &numbers[..] else { panic!("{text}") };
    assert!(second[0] >= 0.2, "{text}");
    for error in [first[0] - first[1], second[0] - second[1], (first[0] + second[0]) / 2.0] {
        assert!((error - result[0]).abs() < 1e-5, "{text}");
    }
}

#[test]
fn pre_and_post_surround_each_run_as_in_perf_and_are_not_counted() {
    let scratch = scratch();
    let hooks = "--pre './counted 1 10; echo pre' --post './counted 1 20; echo post'";
    for (status, order) in [(0, "pre run post pre run post"), (4, "pre run pre run")] {
        let command = format!("sh -c './counted 1 100; echo run; exit {status}'");
        for tool in ["prec", "perf"] {
            let line = format!("{tool} stat -x, -r 2 {WRITES} {hooks} {command}");
            let ended = scratch.run(&line).exits(status);
            assert_eq!(ended.stdout.trim().replace('\n', " "), order, "{tool}");
            assert_eq!(csv(&ended.stderr)[0][0], "100", "{tool}");
        }
    }
}

#[test]
fn a_failed_pre_or_post_ends_the_runs_and_keeps_their_counts() {
    let scratch = Scratch::new();
    let run = |flags| scratch.run(&format!("prec stat -r 5 -e cs {flags} echo ran")).exits(1);
    assert_eq!(run("--pre 'exit 3'").says("--pre failed (exit status: 3)").stdout, "");
    assert_eq!(run("--pre 'mkdir once'").says("(1 runs)").says("--pre failed").stdout, "ran\n");
    assert_eq!(run("--post false").says("(1 runs)").says("--post failed").stdout, "ran\n");
}

#[test]
fn ctrl_c_ends_pre_and_the_delay_and_is_followed_by_post() {
    let scratch = Scratch::new();
    let wait = "'echo started; exec sleep 1000'";
    for (arguments, printed) in [
        (format!("--pre {wait} echo ran"), "started\n"),
        (format!("-D 1000000 sh -c {wait}"), "started\npost\n"),
    ] {
        let stat = scratch.spawn(&format!("exec prec stat -r 3 --post 'echo post' {arguments}"));
        wait_until("the start", || stat.stdout_so_far().contains("started"));
        stat.signal_group(Signal::INT);
        assert_eq!(stat.wait().success().stdout, printed);
    }
}
