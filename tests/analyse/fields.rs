//! The fields of tracepoints, as sort keys and as weights.

use serde_json::{Value, json};

use crate::against_perf::lines;
use crate::support::Scratch;
use crate::{counts, rows, sums};

/// `dd` writes 5 times 77 bytes and 3 times 1000, and `cat` fails to write.
const WRITES: &str = "sh -c 'dd if=/dev/zero of=/dev/null bs=77 count=5 status=none
    dd if=/dev/zero of=/dev/null bs=1000 count=3 status=none
    echo | cat >/dev/full 2>&-; sleep 0.01'";

fn recorded(tool: &str, flags: &str) -> Scratch {
    let scratch = Scratch::new();
    scratch.sh(&format!("{tool} record {flags} -- {WRITES}"));
    scratch
}

fn values(event: &Value, key: &str) -> Value {
    rows(event).iter().map(|row| json!([row[key], row["samples"]])).collect()
}

#[test]
#[ignore = "needs scripts/test"]
fn rows_by_fields_agree_with_perf() {
    let events =
        "-e sched:sched_switch,sched:sched_process_exec,kmem:kmalloc,raw_syscalls:sys_exit";
    for tool in ["perf", "prec"] {
        let scratch = recorded(tool, events);
        for keys in [
            "next_pid,prev_state",
            "comm,bytes_req,node,gfp_flags",
            "filename,id,ret",
            "sched:sched_switch.prev_comm,exec.pid,%3.bytes_alloc",
        ] {
            let [ours, theirs] =
                ["prec", "perf"].map(|it| lines(&scratch, &format!("{it} report -n -s {keys}")));
            assert!(ours.len() > 9, "{keys}: {ours:?}");
            assert_eq!(ours, theirs, "{keys}");
        }
    }
}

#[test]
#[ignore = "needs scripts/test"]
fn each_kind_of_field_has_its_type_in_json() {
    let events = "sched:sched_process_exec,syscalls:sys_exit_write,raw_syscalls:sys_enter";
    let scratch = recorded("prec", &format!("-e {events},sched:sched_switch"));
    let report = |flags: &str| scratch.json(&format!("prec report --json {flags}"));
    let both = report("-c dd,cat -s filename,ret");
    let [execs, writes] = [0, 1].map(|index| &both["events"][index]);
    let path = scratch.sh("sh -c 'command -v dd'");
    assert_eq!(values(execs, "filename")[0], json!([path.trim(), 2]));
    assert_eq!(values(execs, "ret")[0], json!([null, 2]));
    let returned = sums(&json!({ "events": [writes] }), "ret", "samples");
    assert_eq!([returned["77"], returned["1000"], returned["-28"]], [5, 3, 1]);

    let calls = report("-c dd -e raw_syscalls:sys_enter -s args");
    let is_write = |args: &str| args.starts_with("[1,") && args.split(',').nth(2) == Some("77");
    let calls = sums(&calls, "args", "samples").into_iter().filter(|it| is_write(&it.0));
    assert_eq!(calls.map(|it| it.1).sum::<u64>(), 5);

    let states = report("-c sleep -e sched:sched_switch -s prev_state,prev_state/raw");
    let states = rows(&states["events"][0]);
    assert!(states.iter().any(|it| it["prev_state"] == "S" && it["prev_state/raw"] == 1));
    assert_eq!(report("-s args,ret --jobs 1"), report("-s args,ret --jobs 3"));
}

#[test]
#[ignore = "needs scripts/test"]
fn a_built_in_key_wins_over_a_field_of_its_name() {
    let scratch = recorded("prec", "-e task:task_newtask");
    let report = scratch.json("prec report --json -s pid,task_newtask.pid");
    let forks = rows(&report["events"][0]);
    assert!(forks.len() >= 4);
    for fork in forks {
        assert_eq!(fork["pid"], forks[0]["pid"]);
        assert!(fork["task_newtask.pid"].is_u64() && fork["task_newtask.pid"] != fork["pid"]);
    }
}

#[test]
#[ignore = "needs scripts/test"]
fn a_field_weighs_rows_chains_and_what_filters_leave_out() {
    let scratch = recorded("prec", "-g -e syscalls:sys_exit_write -e cpu-clock");
    let command = "prec report --json --no-children -g -s comm --weight ret";
    let ended = scratch.run(command).success().says("are left out: cpu-clock").says("weigh 0");
    let report: Value = serde_json::from_str(&ended.stdout).unwrap();
    assert_eq!(report["events"].as_array().unwrap().len(), 1);
    assert_eq!(report["events"][0]["weight"], "ret");
    assert_eq!(sums(&report, "comm", "period"), counts([("dd", 3385), ("sh", 1)]));
    let chains = report["events"][0]["rows"][0]["chains"].as_array().unwrap();
    assert_eq!(chains.iter().map(|it| it["period"].as_u64().unwrap()).sum::<u64>(), 3385);
    let text = scratch.sh("prec report -g none --no-children -s comm --weight ret -c sh");
    assert!(text.contains("# Sum of ret: 3386\n") && text.contains("0.03%  sh"), "{text}");
}

#[test]
#[ignore = "needs scripts/test"]
fn a_sample_that_stands_for_several_hits_weighs_for_all() {
    let scratch = Scratch::new();
    let dd = "taskset -c 0 dd if=/dev/zero of=/dev/null bs=77 count=40 status=none";
    for tool in ["perf", "prec"] {
        scratch.sh(&format!("{tool} record -c 4 -e syscalls:sys_enter_write -- {dd}"));
        let report = scratch.json("prec report --json -s comm --weight count");
        assert_eq!(sums(&report, "comm", "period"), counts([("dd", 40 * 77)]), "{tool}");
    }
}

#[test]
#[ignore = "needs scripts/test"]
fn diff_compares_by_fields_and_top_refuses_them() {
    let scratch = Scratch::new();
    for size in [77, 99] {
        let dd = format!("dd if=/dev/zero of=/dev/null bs={size} count=50 status=none");
        scratch.sh(&format!("prec record -o {size}.data -e syscalls:sys_enter_write -- {dd}"));
    }
    let diff = scratch.json("prec diff --json -s count 77.data 99.data");
    let changes = rows(&diff["events"][0]).iter().map(|it| (&it["count"], &it["change"]));
    let mut changes: Vec<_> = changes.collect();
    changes.sort_by_key(|it| it.0.as_u64());
    assert_eq!(json!(changes), json!([[77, -100.0], [99, 100.0]]));
    scratch.run("prec diff -s parent 77.data 99.data").exits(2).says("only `prec report`");
    scratch.run("prec top -s count").exits(2).says("'count'");
}

#[test]
#[ignore = "needs scripts/test"]
fn a_wrong_field_is_refused_with_those_that_there_are() {
    let scratch = recorded("prec", "-e sched:sched_switch,sched:sched_process_exec");
    for (flags, parts) in [
        (
            "-s next_com",
            ["field `next_com`", "next_comm, next_pid, next_prio of sched:sched_switch"],
        ),
        ("-F overhead,colour", ["field `colour`", "comm, pid, tid"]),
        ("-s exec.next_comm", ["field `exec.next_comm`", "filename"]),
        ("-s sched.pid", ["several events", "sched:sched_process_exec, sched:sched_switch"]),
        ("-s period", ["is a figure", "EVENT.period"]),
        ("-s comm,", ["a key is empty", "comm,sym"]),
        ("-b -s next_pid", ["`next_pid`", "branches"]),
        ("--weight size", ["field `size`", "prev_pid"]),
        ("--weight filename", ["not a number", "--sort"]),
        ("--weight pid --stats", ["--weight", "--stats"]),
    ] {
        scratch.run(&format!("prec report {flags}")).exits(2).says(parts[0]).says(parts[1]);
    }
    scratch.sh("prec record -e cpu-clock true");
    scratch.run("prec report -s next_comm").exits(2).says("record a tracepoint");
}
