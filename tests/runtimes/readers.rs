//! Frames of languages in every reader. The kept recording is of `nested.py` and `jit map`, whose
//! program and map were deleted.

use crate::support::{Scratch, wait_until, workload_source};

fn with_kept_recording() -> Scratch {
    let scratch = Scratch::new();
    let kept = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/names-v1/stacks.data");
    scratch.sh(&format!("cp '{kept}' perf.data"));
    scratch
}

#[test]
fn the_kept_recording_has_its_names_with_the_interpreter_folded_or_not() {
    let scratch = with_kept_recording();
    let folded = scratch.sh("prec export -o - --format folded");
    assert!(folded.contains(";<module>;outer;inner 190000000\n"), "{folded}");
    assert!(folded.contains(";main;generated loop 100000000\n"), "{folded}");
    let samples = |flags: &str, binary: &str| {
        let report = scratch.json(&format!("prec report --json --sort dso {flags}"));
        let rows = report["events"][0]["rows"].as_array().unwrap();
        rows.iter().find(|row| row["dso"] == binary).map_or(0, |it| it["samples"].as_u64().unwrap())
    };
    assert_eq!((samples("", "[Python]"), samples("", "python3.11")), (39, 1));
    assert_eq!((samples("--native", "[Python]"), samples("--native", "python3.11")), (0, 40));
    assert_eq!(samples("--no-children -g none --dsos '[Python]'", "[Python]"), 39);
    let script = scratch.sh("prec script -F ip,sym,dso,srcline");
    assert_eq!(script.matches(" inner ([Python])\n  nested.py:").count(), 38, "{script}");
}

#[test]
fn exports_give_the_language_and_perf_gets_the_names_from_an_archive() {
    let scratch = with_kept_recording();
    scratch.sh("prec export -o p.svg -o p.parquet && grep -q '</tspan> Python' p.svg");
    let query = "SELECT stack_dsos[1:3], stack_dsos[4] = '[Python]', count(*) FROM 'p.parquet' WHERE function = 'inner' GROUP BY ALL";
    let languages = scratch.sh(&format!(
        r#"duckdb-python -c "import duckdb; print(duckdb.connect().execute(\"{query}\").fetchall())""#
    ));
    assert_eq!(languages, "[(['[Python]', '[Python]', '[Python]'], False, 38)]\n");

    let by_perf =
        scratch.sh("prec archive -o kept && perf script -i kept --symfs kept/symfs -F ip,sym");
    assert_eq!(by_perf.matches(" inner\n").count(), 38, "{by_perf}");
    let folded = |path: &str| scratch.sh(&format!("prec export -i {path} -o - --format folded"));
    assert_eq!(folded("kept"), folded("perf.data"));
}

#[test]
fn top_shows_a_running_interpreters_functions() {
    let scratch = Scratch::new();
    let source = workload_source("nested.py");
    let forever = format!("sed 's/+ 0.2/+ 600/' '{}' >nested.py; touch ready", source.display());
    let python = scratch.spawn(&format!("{forever}; exec /usr/bin/python3 -S nested.py"));
    wait_until("the script", || scratch.path("ready").exists());
    let top =
        scratch.spawn(&format!("exec prec top --stacks --stdio -d 0.3 -F 200 -p {}", python.pid()));
    let has_row = |row: &str| row.contains("[Python]") && row.contains("inner");
    wait_until("a row of the script's", || top.stdout_so_far().lines().any(has_row));
}
