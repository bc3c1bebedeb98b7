//! The manual's table of perf's flags that prec refuses.

use std::collections::BTreeSet;

use crate::support::Scratch;

const TABLE: &str = include_str!("../../docs/refused-flags.md");
const SUBCOMMANDS: [&str; 6] = ["report", "annotate", "top", "stat", "script", "diff"];

/// Each subcommand, flag and remedy.
fn table() -> Vec<(&'static str, &'static str, &'static str)> {
    let mut all = Vec::new();
    for line in TABLE.lines().filter(|line| line.contains(" | `-")) {
        let cells: Vec<_> = line.trim_matches(['|', ' ']).split(" | ").collect();
        for subcommand in cells[0].split(", ") {
            all.extend(cells[1].split(", ").map(|it| (subcommand, it.trim_matches('`'), cells[2])));
        }
    }
    all
}

/// The flags that start the lines of a help page.
fn flags(help: &str) -> BTreeSet<&str> {
    let is_flag = |word: &&str| word.starts_with('-');
    let lines = help.lines().filter(|it| it.len() - it.trim_start().len() <= 8);
    let words = lines.flat_map(|line| line.split_whitespace().take_while(is_flag));
    words
        .filter_map(|word| word.split([',', '[', '=', '.']).next())
        .filter(|it| it.len() > 1)
        .collect()
}

#[test]
#[ignore = "needs scripts/test"]
fn each_listed_flag_is_refused_by_name_with_its_remedy() {
    let (scratch, table) = (Scratch::new(), table());
    assert!(table.len() > 150);
    for (subcommand, names, remedy) in table {
        for flag in names.split('/') {
            let words = subcommand.split(' ').chain([flag, "-h"]);
            let output = scratch.command(crate::support::PREC).args(words).output();
            let (output, cause) = (output.unwrap(), format!("prec does not have perf's {names}\n"));
            let text = String::from_utf8(output.stderr).unwrap();
            assert!(text.contains(&cause) && text.contains(remedy), "{subcommand} {flag}: {text}");
            assert_eq!(output.status.code(), Some(2));
        }
    }
    scratch.run("prec report -nw10").exits(2).says("-w/--column-widths");
    scratch.run("prec script --itrace=i1ms").exits(2).says("perf's --itrace");
    scratch.run("prec report --no-skip-empty").exits(2).says("perf's --no-skip-empty");
    scratch.run("prec report --colour").exits(2).says("unexpected argument");
}

#[test]
#[ignore = "needs scripts/test"]
fn every_flag_of_stock_perf_is_taken_or_listed() {
    let (scratch, table, mut unknown) = (Scratch::new(), table(), Vec::new());
    for subcommand in SUBCOMMANDS {
        let [ours, theirs] =
            ["prec", "perf"].map(|it| scratch.run(&format!("{it} {subcommand} -h 2>&1")).stdout);
        let mut known = flags(&ours);
        known.extend(table.iter().filter(|it| it.0 == subcommand).flat_map(|it| it.1.split('/')));
        assert!(flags(&theirs).len() > 30, "{theirs}");
        for flag in flags(&theirs).difference(&known) {
            // The help leaves out aliases.
            if scratch.run(&format!("prec {subcommand} {flag} -h")).stderr.contains("unexpected") {
                unknown.push(format!("{subcommand} {flag}"));
            }
        }
    }
    assert_eq!(unknown, [""; 0]);
}
