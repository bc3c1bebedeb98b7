//! The other commands on the models: both kinds of core must show in each of them.

use serde_json::Value;

use crate::bench::Bench;
use crate::models::*;
use crate::support::Ended;

const HYBRIDS: [Model; 2] = [ALDER_LAKE, BIG_LITTLE_OLD];

#[track_caller]
fn assert_has_both(what: &str, text: &str) {
    assert!(text.contains("on_cpu0") && text.contains("on_cpu1"), "{what}:\n{text}");
}

fn json(ended: Ended) -> Value {
    serde_json::from_str(&ended.stdout).unwrap_or_else(|_| panic!("{ended:?}"))
}

#[test]
fn reports_and_exports_have_both_kinds_of_core() {
    const PARQUET: &str = r#"duckdb-python -c "import duckdb
print(duckdb.sql('SELECT DISTINCT function FROM \"p.parquet\"').fetchall())""#;
    // Go builds pprof on first use, so it keeps the user's cache.
    let pprof = format!(
        "HOME='{}' go tool pprof -symbolize=none -top p.pb.gz",
        std::env::var("HOME").unwrap()
    );
    for model in HYBRIDS {
        let bench = Bench::new(model);
        bench.run("./prec record ./hop").success();
        bench.scratch.sh("prec export -o p.folded -o p.svg -o p.json -o p.pb.gz -o p.parquet");
        for line in [
            "prec report --stdio -s sym",
            "prec script -F ip,sym",
            "cat p.folded",
            "cat p.svg",
            &pprof,
            PARQUET,
        ] {
            assert_has_both(line, &bench.scratch.sh(line));
        }
        // The thread's own names are in this file too.
        let firefox = bench.scratch.json("cat p.json");
        let threads = firefox["threads"].as_array().unwrap().iter();
        let shown: u64 = threads.map(|thread| thread["samples"]["length"].as_u64().unwrap()).sum();
        assert_eq!(format!("{shown}\n"), bench.scratch.sh("perf script -F event | wc -l"));
    }
}

#[test]
fn top_has_both_kinds_of_core_in_one_table() {
    for model in HYBRIDS {
        // The workload starts at the first table, and top ends with the shell.
        let script = "sh -c 'until [ -s tables ]; do sleep 0.01; done; ./hop' &
            ./prec top --stdio -d 0.05 -p $! > tables";
        let bench = Bench::new(model);
        std::fs::write(bench.scratch.path("script"), script).unwrap();
        bench.run("sh script").success();
        let tables = bench.scratch.sh("cat tables");
        let has_both = |table: &str| table.contains("on_cpu0") && table.contains("on_cpu1");
        assert!(tables.split(" samples, ").any(has_both), "{tables}");
    }
}

#[test]
fn list_has_what_a_pmu_takes_in_any_form() {
    for model in [APPLE_M1, BIG_LITTLE_OLD, PARTIAL_PMU] {
        let list = json(Bench::new(model).run("./prec list --json hw").success());
        let has =
            |name| list["events"].as_array().unwrap().iter().any(|event| event["name"] == name);
        assert!(
            has("cycles") && has("instructions") && !has("ref-cycles"),
            "{}: {list}",
            model.name
        );
    }
}

#[test]
fn topdown_is_refused_where_the_kernel_has_no_such_events() {
    for model in [ZEN_4, GRAVITON, APPLE_M1, PARTIAL_PMU] {
        Bench::new(model).run("./prec stat --topdown true").exits(1).says("this machine has none");
    }
}

#[test]
fn the_log_has_each_attribute_with_the_kernels_answer() {
    let log = Bench::new(ZEN_4).run("./prec record -vv -e cycles:P true").success().stderr;
    let tried: Vec<_> =
        log.lines().filter(|line| line.starts_with("prec: tried cycles:P")).collect();
    let (first, last) = (tried[0], tried[tried.len() - 1]);
    assert!(first.contains("precise_ip=3") && first.contains("not supported"), "{log}");
    assert!(last.contains("precise_ip=2") && last.ends_with(": accepted"), "{log}");
}

#[test]
fn doctor_claims_precision_only_where_the_kernel_checks_it() {
    for (model, is_precise) in
        [(ALDER_LAKE, true), (GRAVITON, false), (APPLE_M1, false), (PARTIAL_PMU, false)]
    {
        let report = json(Bench::new(model).run("./prec doctor --json"));
        let is_ok = |name| {
            report["checks"]
                .as_array()
                .unwrap()
                .iter()
                .any(|it| it["name"] == name && it["ok"] == true)
        };
        assert_eq!(
            [is_ok("pmu"), is_ok("precise_events")],
            [true, is_precise],
            "{}: {report}",
            model.name
        );
    }
}

#[test]
fn the_service_samples_its_cgroup_on_the_second_kind_of_core() {
    for model in [BIG_LITTLE_OLD, APPLE_M1] {
        // With two cgroups and two kinds of core, the last event is the last cgroup's on CPU 1.
        let script = r#"
            echo "window = '100ms'
                interval = '110ms'
                cgroups = ['$1/idle', '$1/busy']" > config.toml
            mkdir $cgroup/idle $cgroup/busy; trap 'rmdir $cgroup/idle $cgroup/busy' EXIT
            ./prec service run --config config.toml --store store & service=$!
            until ./prec service status --store store --json 2> /dev/null | grep -q /spin; do
                kill -0 $service || exit
                taskset -c 1 sh -c 'echo $$ > $cgroup/busy/cgroup.procs; exec ./spin 1 0.05'
            done
            kill $service; wait $service; ./prec service status --store store"#;
        let mut bench = Bench::new(model);
        bench.scratch = bench.scratch.with_workload("spin");
        std::fs::write(bench.scratch.path("script"), script).unwrap();
        let status = bench.run("sh script $name").success().stdout;
        assert!(status.contains("cycles") && !status.contains("cpu-clock"), "{status}");
    }
}
