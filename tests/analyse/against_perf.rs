//! The same recording, reported by prec and by stock perf.

use crate::support::Scratch;

/// The lines of a text report, sorted, since equal weights come in no set order.
pub fn lines(scratch: &Scratch, command: &str) -> Vec<String> {
    let text = scratch.sh(&format!("{command} --stdio"));
    let wanted = text.lines().filter(|line| !line.starts_with('#') || line.contains("Event count"));
    let words = |line: &str| {
        line.split([' ', '|']).filter(|it| !it.is_empty()).collect::<Vec<_>>().join(" ")
    };
    let mut lines: Vec<_> = wanted.map(words).filter(|line| !line.is_empty()).collect();
    lines.sort();
    lines
}

#[track_caller]
fn assert_agree(scratch: &Scratch, flags: &str) {
    let [ours, theirs] =
        ["prec", "perf"].map(|tool| lines(scratch, &format!("{tool} report {flags}")));
    assert!(ours.len() > 1, "{flags}");
    assert_eq!(ours, theirs, "{flags}");
}

#[test]
#[ignore = "needs scripts/test"]
fn rows_and_call_graphs_agree() {
    let scratch = Scratch::new().with_workload("spin");
    scratch.sh("perf record -e cpu-clock:u -F 4000 -g ./spin 2 0.4");
    // The limit leaves out stray samples in the loader, whose stacks hold junk.
    for flags in [
        "--no-children -g none -n --show-total-period",
        "--children -g none -n",
        "--no-children -g none -s dso,comm",
        "--no-children -g none --comms worker-0,worker-1 --time 20%-70%",
        "--children -g none -n --comms worker-0,worker-1",
        "--no-children -g graph,2,callee",
        "--no-children -g graph,2,caller",
        "--children -g graph,2,caller",
        "--children -g graph,2,callee",
        "--no-children -g folded,1,callee,count",
    ] {
        assert_agree(&scratch, &format!("--no-inline --percent-limit 2 {flags}"));
    }
    assert_agree(&scratch, "--no-children -g none -n -s comm,dso");
}

#[test]
#[ignore = "needs scripts/test"]
fn a_group_read_is_a_sample_of_each_member() {
    let scratch = Scratch::new().with_workload("mix");
    scratch.sh("perf record -e '{cpu-clock,task-clock,page-faults}:uS' -c 50000 ./mix 1 1 1");
    let flags = "-n --show-total-period -s comm,dso";
    let theirs = lines(&scratch, &format!("perf report --no-group {flags}"));
    assert!(scratch.path("perf.data").metadata().unwrap().len() > 1 << 20, "it must span chunks");
    for jobs in [1, 3] {
        assert_eq!(lines(&scratch, &format!("prec report --jobs {jobs} {flags}")), theirs);
    }
}

#[test]
#[ignore = "needs scripts/test"]
fn short_processes_agree() {
    let scratch = Scratch::new();
    let script = "for i in $(seq 60); do ls / | sort | wc -l; done";
    scratch.sh(&format!(
        "perf record -e cpu-clock -e page-faults/period=7/ -F 9000 -- sh -c '{script}'"
    ));
    assert_agree(&scratch, "-n -s comm");
    assert_agree(&scratch, "-n -s dso,comm --dsos libc.so.6,ls,sort,wc");
}

#[test]
#[ignore = "needs scripts/test"]
fn a_filter_leaves_the_shares_that_perf_gives_without_it() {
    let scratch = Scratch::new().with_workload("mix");
    scratch.sh("perf record -e cpu-clock -F 4000 -g ./mix 0.2 1 1");
    let report = "report --children -g none -n --no-inline --percent-limit 5 -s comm,dso,sym";
    let theirs = lines(&scratch, &format!("perf {report}"));
    for (filter, columns) in [("--dsos libc.so.6", "libc.so.6 [.]"), ("--dsos mix", "mix [.]")] {
        let expected = theirs.iter().filter(|it| it.contains(columns) || it.starts_with('#'));
        let ours = lines(&scratch, &format!("prec {report} {filter}"));
        assert!(ours.len() > 1, "{filter}");
        assert_eq!(Vec::from_iter(&ours), Vec::from_iter(expected), "{filter}");
    }
}
