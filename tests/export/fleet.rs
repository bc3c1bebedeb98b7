//! The fleet queries of docs/export.md, on the files of several hosts.

use serde_json::json;

use crate::MS;
use crate::consumers::duckdb;
use crate::stream::Stream;
use crate::support::Scratch;

#[test]
#[ignore = "needs scripts/test"]
fn the_documented_queries_give_the_known_answers() {
    let scratch = Scratch::new();
    scratch.sh("mkdir fleet");
    for (host, build, [parse, draw]) in [("a", 1, [2, 8]), ("b", 1, [4, 6]), ("c", 2, [12, 8])] {
        let mut stream = Stream::new(&scratch, &["cpu-clock", "off-cpu"], host, build);
        stream.time += u64::from(build) * 1000 * MS;
        stream.samples(parse, "cpu-clock", 10, 500 * MS, "main parse parse");
        stream.start(11, b"painter").samples(draw * 5, "cpu-clock", 11, 100 * MS, "main draw");
        stream.samples(1, "off-cpu", 10, 900 * MS, "main parse sleep").save("perf.data");
        scratch.sh(&format!("prec export -o fleet/{host}.parquet"));
    }
    let page = include_str!("../../docs/export.md");
    let blocks = page.split("```sql\n").skip(1).map(|rest| rest.split_once("```").unwrap().0);
    let queries: [&str; 6] = blocks.collect::<Vec<_>>().try_into().unwrap();
    let [_, hottest, with_callees, callers, builds, change] = duckdb(&scratch, queries);
    let [old, new] = ["01", "02"].map(|byte| byte.repeat(20));
    assert_eq!(hottest, json!([["draw", 11.0, 55.0, 3], ["parse", 9.0, 45.0, 3]]));
    assert_eq!(with_callees, json!([["main", 20.0], ["draw", 11.0], ["parse", 9.0]]));
    assert_eq!(callers, json!([[["sleep", "parse", "main"], 2.7]]));
    assert_eq!(builds, json!([[old, 2, 76], [new, 1, 52]]));
    assert_eq!(change, json!([["parse", 30.0, 60.0, 30.0], ["draw", 70.0, 40.0, -30.0]]));

    let first = "SELECT * REPLACE (make_timestamp(epoch_us(time))::text AS time) FROM 'fleet/a.parquet' LIMIT 1";
    let app = scratch.path("build-1/app");
    let row = json!([[
        "a",
        "2030-01-01 12:00:01.004",
        true,
        1004 * MS,
        10,
        "app",
        old,
        10,
        "app",
        3,
        "cpu-clock",
        500 * MS,
        "nanoseconds",
        "parse",
        app,
        old,
        ["parse", "parse", "main"],
        [app, app, app],
        [null, null, null],
        [null, null, null],
    ]]);
    assert_eq!(duckdb(&scratch, [first]), [row]);
}
