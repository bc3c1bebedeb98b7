//! Command lines as people type them.

use crate::stream::{Stream, hit};
use crate::support::Scratch;

#[test]
#[ignore = "needs scripts/test"]
fn every_reader_takes_the_recording_without_a_flag() {
    let scratch = Scratch::new();
    Stream::new().exec(1, b"app").map(1, 0, "/none/app").samples(3, hit(1, 1)).save(&scratch, "a");
    for (reader, status) in [
        ("report", 0),
        ("script", 0),
        ("info", 0),
        ("evlist", 0),
        ("buildid-list", 0),
        ("export -o - --format folded", 0),
        ("convert -o out", 0),
        ("archive -o out", 0),
        ("bolt --all", 1),
    ] {
        let run = |input| scratch.run(&format!("rm -rf out; prec {reader} {input}")).exits(status);
        let (flagged, bare) = (run("-i a"), run("a"));
        assert_eq!((bare.stdout, bare.stderr), (flagged.stdout, flagged.stderr), "{reader}");
        scratch.run(&format!("prec {reader} a -i a")).exits(2).says("--input");
    }
    assert_eq!(scratch.json("cat a | prec info - --json")["samples"], 3);
    scratch.run("prec buildid-list -k a").exits(2);
}

#[test]
#[ignore = "needs scripts/test"]
fn a_misspelt_subcommand_is_suggested_unless_it_is_a_program() {
    let scratch = Scratch::new();
    for (typed, meant) in [("reprot -i a", "report"), ("stats", "stat"), ("Script", "script")] {
        scratch.run(&format!("prec {typed}")).exits(127).says(&format!("`prec {meant}`"));
    }
    assert!(!scratch.run("prec nothing-like-it").exits(127).stderr.contains("did you mean"));

    scratch.sh("printf '#!/bin/sh\\necho ran' > reprot; chmod +x reprot");
    scratch.run("prec reprot").exits(127).says("`prec report`").says("`prec ./reprot`");
    assert_eq!(scratch.sh("PATH=$PATH:$PWD prec reprot"), "ran\n");
}

#[test]
fn every_subcommand_that_reads_symbols_or_opens_events_takes_v() {
    let scratch = Scratch::new();
    let commands = "archive,bolt,convert,diff,doctor,export,list,record,report,script,stat,top,\
                    service run,service status,service export";
    for command in commands.split(',') {
        assert!(
            scratch.sh(&format!("prec {command} -vv -h")).contains("-v, --verbose"),
            "{command}"
        );
    }
}

#[test]
fn the_log_names_the_files_that_are_tried_only_when_asked() {
    let scratch =
        Stream::new().exec(1, b"app").map(1, 0, "/none/app").samples(3, hit(1, 1)).scratch();
    for reader in ["report", "script -G", "diff perf.data perf.data", "export -o - --format folded"]
    {
        let logged = ["", "-v", "-vv"].map(|flag| {
            let log = scratch.run(&format!("prec {reader} {flag}")).success().stderr;
            ["found no file for /none/app", "/none/app: no such file"].map(|it| log.contains(it))
        });
        assert_eq!(logged, [[false, false], [true, false], [true, true]], "{reader}");
    }
}
