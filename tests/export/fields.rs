//! The fields of tracepoints in each format.

use serde_json::json;

use crate::consumers::{Firefox, browse, duckdb, folded, pprof};
use crate::support::Scratch;

const DD: &str = "dd if=/dev/zero of=/dev/full bs=77 count=1 status=none 2>&-
    dd if=/dev/zero of=/dev/null bs=1000 count=3 status=none";

fn recorded(flags: &str) -> Scratch {
    let scratch = Scratch::new();
    scratch.sh(&format!("prec record {flags} -- sh -c '{DD}'"));
    scratch
}

#[test]
#[ignore = "needs scripts/test"]
fn parquet_has_a_typed_column_for_each_field() {
    let events = "sched:sched_process_exec,raw_syscalls:sys_enter,syscalls:sys_exit_write";
    let scratch = recorded(&format!("-e cpu-clock,{events},syscalls:sys_enter_write,kmem:kfree"));
    scratch.sh("prec export --no-inline -o p.parquet && prec export -e cpu-clock -o q.parquet");
    let [columns, plain, writes, execs, calls, strays, together] = duckdb(
        &scratch,
        [
            "SELECT column_name, column_type FROM (DESCRIBE 'p.parquet')",
            "SELECT column_name, column_type FROM (DESCRIBE 'q.parquet')",
            "SELECT ret, count(*) FROM 'p.parquet' WHERE ret IN (-28, 1000) GROUP BY 1 ORDER BY 1",
            "SELECT parse_filename(filename), sched_process_exec_pid = pid FROM 'p.parquet'
             WHERE filename IS NOT NULL ORDER BY clock_ns",
            "SELECT len(args), count(*) FROM 'p.parquet' WHERE args[1] = 1 AND args[3] = 1000
             GROUP BY 1",
            "SELECT DISTINCT event, ptr IS NULL, call_site > 1::UBIGINT << 63 FROM 'p.parquet'
             WHERE args IS NULL AND event SIMILAR TO 'kmem.*|raw.*|sched.*' ORDER BY 1",
            "SELECT count(filename) FROM read_parquet('*.parquet', union_by_name = true)",
        ],
    );
    let (columns, plain) = (columns.as_array().unwrap(), plain.as_array().unwrap());
    assert_eq!((plain.len(), &columns[..20]), (20, &plain[..]));
    for column in
        [["filename", "VARCHAR"], ["ret", "BIGINT"], ["count", "UBIGINT"], ["args", "UBIGINT[]"]]
    {
        assert!(columns.contains(&json!(column)), "{column:?} in {columns:?}");
    }
    assert_eq!(writes, json!([[-28, 1], [1000, 3]]));
    assert_eq!(execs, json!([["sh", true], ["dd", true], ["dd", true]]));
    assert_eq!(calls, json!([[6, 3]]));
    assert_eq!(
        strays,
        json!([["kmem:kfree", false, true], ["sched:sched_process_exec", true, null]])
    );
    assert_eq!(together, json!([[3]]));
}

#[test]
#[ignore = "needs scripts/test"]
fn a_marker_has_each_field_by_its_name() {
    let scratch = recorded("-e sched:sched_process_exec,syscalls:sys_enter_write");
    scratch.sh("prec export --no-inline -o p.json");
    let firefox = Firefox::load(&scratch, "p.json");
    let threads = firefox.threads();
    let last = threads.iter().rfind(|it| it["markerCount"] == 4).unwrap();
    let markers = firefox.ask(&format!("thread markers --list --thread {}", last["threadHandle"]));
    let field = |marker: usize, label: &str| {
        let info =
            firefox.ask(&format!("marker info {}", markers["flatMarkers"][marker]["handle"]));
        let found = info["fields"].as_array().unwrap().iter().find(|it| it["label"] == label);
        found.map(|it| it["value"].clone())
    };
    assert!(field(0, "filename").unwrap().as_str().unwrap().ends_with("/dd"));
    assert_eq!([field(0, "count"), field(1, "count")], [None, Some(json!(1000))]);
    assert!(field(1, "buf").unwrap().as_str().unwrap().starts_with("0x"));
}

#[test]
#[ignore = "needs scripts/test"]
fn a_field_weighs_flame_graphs_and_pprof() {
    let scratch = recorded("-g -e syscalls:sys_exit_write");
    scratch.sh("prec export --no-inline --weight ret -o p.svg -o p.pb.gz -o p.folded");
    assert_eq!(folded(&scratch, "p.folded").values().map(|it| it[0]).sum::<u64>(), 3000);
    let heading = browse(&scratch, "p.svg", "return text('.heading')");
    assert!(heading[0].as_str().unwrap().contains(": 3,000 ret in "), "{heading}");
    let top = pprof(&scratch, "-top p.pb.gz");
    assert!(top.contains("of 3000ret total"), "{top}");
    scratch.run("prec export --weight size -o q.svg").exits(2).says("ret of syscalls");
}
