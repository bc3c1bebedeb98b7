//! Output files: which are refused, and that they are whole or absent.

use std::io::Write;
use std::path::PathBuf;

use serde_json::Value;

use crate::consumers::duckdb;
use crate::stream::Stream;
use crate::support::{AS_NOBODY, Scratch};
use crate::{ALL_FORMATS, MS};

fn recorded() -> Scratch {
    let scratch = Scratch::new();
    Stream::of_cpu_time(&scratch).samples(2, "cpu-clock", 10, MS, "main work").save("perf.data");
    scratch
}

#[test]
#[ignore = "needs scripts/test"]
fn bad_outputs_and_idle_flags_are_refused_before_any_work() {
    let scratch = recorded();
    scratch.sh("mkdir d.svg; ln perf.data same.svg; cp perf.data copy.svg; ln -s perf.data link.svg; mkfifo fifo.svg");
    let listing = scratch.sh("ls -AR; cksum perf.data");
    for (flags, code, message) in [
        ("-i none -o p.svg -o p.png", 2, "`p.png` does not say which format"),
        ("-i none -o -", 2, "--format"),
        ("-i none -o nowhere/p.svg", 1, "cannot create nowhere/p.svg"),
        ("-i none -o d.svg", 2, "a directory"),
        ("-i none -o p.svg -o ./p.svg", 2, "named twice"),
        ("-i none -o link.svg", 2, "a link"),
        ("-i none -o fifo.svg", 2, "FIFO"),
        ("-i none -o copy.svg", 2, "it is a recording"),
        ("-i d.svg -o d.svg/p.svg", 2, "inside the recording"),
        ("-o perf.data --format svg", 2, "the recording itself"),
        ("-o same.svg", 2, "the recording itself"),
        ("-i none --baseline perf.data -o same.svg", 2, "the recording itself"),
        ("-o p.folded --baseline perf.data", 2, "--baseline changes none"),
        ("-o p.folded --merge-threads", 2, "--merge-threads changes none"),
        ("-o p.pprof --by-thread", 2, "--by-thread changes none"),
        ("-o p.parquet --title x", 2, "--title changes none"),
        ("-i app.s -o p.svg", 1, "app.s"),
    ] {
        scratch.run(&format!("prec export {flags}")).exits(code).says(message);
    }
    assert_eq!(scratch.sh("ls -AR; cksum perf.data"), listing);
    let scratch = scratch.open_to_all();
    scratch
        .run(&format!("{AS_NOBODY} ./prec export -i none -o d.svg/p.svg"))
        .exits(1)
        .says("Permission denied");
}

#[test]
fn a_failed_write_leaves_every_output_as_it_was() {
    let scratch = recorded();
    scratch.sh("echo earlier > p.folded");
    let listing = scratch.sh("ls -A");
    // The folded stacks fit, and the other does not.
    for other in ["p.svg", "p.parquet", "p.json"] {
        let line = format!("ulimit -f 1; prec export -o p.folded -o {other}");
        scratch.run(&line).exits(1).says(&format!("cannot write {other}")).says("ulimit -f");
        assert_eq!([scratch.sh("ls -A"), scratch.sh("cat p.folded")], [&listing, "earlier\n"]);
    }
    // Killed with all bytes written, just before the first file gets its name.
    let killer = "strace -f -o /dev/null -e trace=linkat -e inject=linkat:error=EIO:signal=KILL";
    assert_ne!(scratch.run(&format!("{killer} prec export {ALL_FORMATS}")).code, Some(0));
    assert_eq!([scratch.sh("ls -A"), scratch.sh("cat p.folded")], [&listing, "earlier\n"]);

    assert_eq!(scratch.run("prec export -q -o p.folded").success().stderr, "");
    assert_eq!(
        [scratch.sh("ls -A"), scratch.sh("cat p.folded")],
        [&listing, "main;work 2000000\n"]
    );
}

#[test]
fn the_flag_gives_the_format_of_any_name_and_of_a_pipe() {
    let scratch = recorded();
    scratch.sh("prec export -o p.json -o p.pprof -o p.pb.gz && cmp p.pprof p.pb.gz");
    scratch.sh("prec export --format firefox -o a -o b.gz && cmp a p.json && zcat b.gz | cmp - a");
    scratch.sh("cat perf.data | prec export -i - --format pprof -o - | cmp - p.pprof");
}

#[test]
#[ignore = "needs scripts/test"]
fn recordings_from_other_machines_keep_every_sample() {
    let Some(corpus) = std::env::var_os("PREC_CORPUS").map(PathBuf::from) else {
        // Straight to the descriptor, which the test harness does not capture.
        return writeln!(std::io::stderr(), "the corpus was not run: PREC_CORPUS is not set")
            .unwrap();
    };
    let expected: Value =
        serde_json::from_slice(&std::fs::read(corpus.join("expected.json")).unwrap()).unwrap();
    let (scratch, mut counts) = (Scratch::new(), Vec::new());
    for (index, (name, expected)) in expected.as_object().unwrap().iter().enumerate() {
        let outputs = format!("-o {index:02}.parquet -o p.json -o p.svg -o p.pprof -o p.folded");
        let profile = scratch.json(&format!(
            "prec export -i '{}' {outputs} && cat p.json",
            corpus.join(name).display()
        ));
        let threads = profile["threads"].as_array().unwrap().iter();
        let points: u64 = threads.map(|it| it["samples"]["length"].as_u64().unwrap()).sum();
        assert_eq!(points, expected["samples"], "{name}");
        counts.extend((points > 0).then_some([points]));
    }
    let query = "SELECT count(*) FROM read_parquet('*.parquet', filename = true) GROUP BY filename ORDER BY filename";
    assert_eq!(duckdb(&scratch, [query]), [serde_json::json!(counts)]);
}
