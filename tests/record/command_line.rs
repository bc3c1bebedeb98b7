//! How a command line is told apart, and the manuals that describe it.

use std::collections::BTreeSet;

use crate::harness::*;
use crate::support::{Scratch, has_pmu};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

#[test]
fn a_subcommands_name_wins_over_a_programs() {
    let scratch = Scratch::new();
    let names = "record report script top convert diff info stat list doctor version buildid-list evlist export archive \
                 bolt service optimize annotate inject trace sched mem lock probe help";
    for name in names.split_whitespace() {
        scratch.sh(&format!(
            "mkdir -p bin; printf '#!/bin/sh\\nexit 77\\n' > bin/{name}; chmod +x bin/{name}"
        ));
        let run = |words: &str| scratch.run(&format!("PATH=$PWD/bin:$PATH prec {words}"));
        assert_ne!(run(&format!("{name} --help")).code, Some(77), "{name}");
        run(&format!("-- {name}")).exits(77);
        run(&format!("record {name}")).exits(77);
    }
    scratch.run("prec inject").exits(2).says("prec -- inject");
}

#[test]
fn the_commands_arguments_are_its_own() {
    let scratch = Scratch::new();
    for prefix in ["prec", "prec record", "prec -z", "prec record -gz1 -F99 -F 100 -o=-z1 --"] {
        assert_eq!(
            scratch.sh(&format!("{prefix} printf '%s|' -z3 -a -- --help '' $'\\xff' | cat -v")),
            "-z3|-a|--|--help||M-^?|"
        );
    }
}

#[test]
fn the_man_pages_and_completions_are_current() {
    let scratch = Scratch::new();
    let difference = scratch.run(&format!("prec generate-manual man && diff -r man '{ROOT}/man'"));
    assert_eq!(
        difference.code,
        Some(0),
        "run `cargo run -- generate-manual man`\n{}",
        difference.stdout
    );
}

/// The long flags in a text.
fn long_flags(text: &str) -> BTreeSet<&str> {
    let words = text.split(|c: char| !c.is_ascii_alphanumeric() && c != '-');
    words
        .filter(|word| word.starts_with("--") && word.len() > 2 && !word.starts_with("---"))
        .collect()
}

#[test]
fn every_flag_of_perf_record_is_taken_or_refused() {
    const NOT_IN_STOCK_PERF: &str =
        "--data-mmap --latency --off-cpu-thresh --pfm-events --sample-mem-info --setup-filter";
    let scratch = Scratch::new();
    let table = std::fs::read_to_string(format!("{ROOT}/docs/refused-flags.md")).unwrap();
    let rows = table.lines().filter_map(|line| line.strip_prefix("| record | "));
    let refused: BTreeSet<_> =
        rows.flat_map(|row| long_flags(row.split(" | ").next().unwrap())).collect();
    let perfs =
        scratch.run("perf record -h 2>&1 | grep -E '^    (-., |    )--' | cut -c1-40").stdout;
    assert!(long_flags(&perfs).len() > 70);

    let help = scratch.sh("prec record --help");
    for flag in long_flags(&perfs).into_iter().chain(long_flags(NOT_IN_STOCK_PERF)) {
        assert_eq!(long_flags(&help).contains(flag), !refused.contains(flag), "{flag}");
        if refused.contains(flag) {
            scratch.run(&format!("prec record {flag}=1 true")).exits(2).says(flag).says("fix:");
        }
    }
    scratch.run("prec -S true").exits(2).says("-S/--snapshot");
    assert!(listing(&scratch, ".").is_empty());
}

#[test]
fn the_lines_of_tools_that_wrap_perf_work() {
    let scratch = with_spin();
    for line in [
        "record -F 997 --call-graph dwarf,64000 -g -z=3 -o perf.data ./spin 1 0.1",
        "record -o perf.data --call-graph dwarf --event cpu-clock --aio -z --sample-cpu --mmap-pages 4M --switch-events ./spin 1 0.1",
        "record -e cpu-cycles --call-graph dwarf,4096 -F 250 -o - -- ./spin 1 0.1 > stream && mv stream perf.data",
        "record -F997 --call-graph fp -g ./spin 1 0.1",
        "record --aio=2 -B -N --no-bpf-event --buildid-mmap --threads ./spin 1 0.1",
    ] {
        scratch.sh(&format!("prec {line}"));
        assert!(work_by_name(&samples(&scratch, "--no-inline"))["worker-0"] > 10, "{line}");
    }
    assert!(scratch.path("perf.data/perf.header").exists(), "--threads means -M");
    let needs_pmu = scratch.run("prec record --call-graph=dwarf --output=perf --freq=299 --event=cycles:u,instructions:u true");
    needs_pmu.exits(if has_pmu() { 0 } else { 1 });
    let help = scratch.sh("prec record --help");
    assert!(
        ["--sample-cpu", "--switch-events", "--aio", "--compression-level", "--control"]
            .iter()
            .all(|flag| help.contains(flag))
    );
}

#[test]
fn a_no_form_undoes_what_comes_before_it() {
    let scratch = Scratch::new();
    let attribute = |words: &str| {
        scratch.sh(&format!("prec {words} -e cpu-clock true"));
        crate::attributes::stored(&scratch, "perf.data")
    };
    for (words, same_as) in [
        ("-dW --no-data", "-W"),
        ("record --no-data -d --no-data --data", "-d"),
        ("record -g --call-graph dwarf --no-call-graph", ""),
        ("-n --samples -c 9000 --no-count", ""),
        ("--no-period -P -c 90000", "-c 90000 -P"),
        ("-o other --no-output -a --no-all-cpus --buildid --bpf-event", ""),
    ] {
        assert_eq!(attribute(words), attribute(same_as), "{words}");
    }
    assert!(!scratch.path("other").exists());
    assert_eq!(scratch.sh("prec echo --no-data"), "--no-data\n");
    scratch.run("prec --no-such-flag true").exits(2).says("--no-such-flag");
}

#[test]
fn a_dry_run_checks_the_flags_and_does_nothing() {
    let scratch = Scratch::new();
    scratch.sh("prec --dry-run -e cpu-clock --control fifo:missing touch ran");
    scratch.run("prec --dry-run -e cpu-clok true").says("cpu-clok").says("error");
    scratch.run("prec --dry-run --switch-max-files 2 true").exits(2);
    assert!(listing(&scratch, ".").is_empty());
}

#[test]
fn an_output_with_the_name_of_an_export_gets_a_notice() {
    let scratch = Scratch::new();
    for name in ["flame.svg", "p.json.gz", "p.pb.gz", "p.FOLDED", "p.parquet"] {
        scratch.run(&format!("prec -o {name} true")).success().says(&format!("`--export {name}`"));
    }
    assert!(!scratch.run("prec -o svg.data true").success().stderr.contains("--export"));
}
