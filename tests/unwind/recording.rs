//! `--call-graph unwind`: targets, layouts, and what happens when it cannot keep up.

use std::time::Duration;

use rustix::process::Signal;

use crate::support::{WITH_CGROUP, wait_until};
use crate::{SAMPLING, assert_callers, is_whole, stacks, with_stacks};

const UNWIND: &str = "--call-graph unwind";
const MAIN: &str = "_start;*;main;outer";

#[test]
fn stock_perf_shows_whole_stacks_in_every_layout() {
    let scratch = with_stacks(&[]);
    for (flags, path) in [("-o file", "file"), ("-z -o dir/", "dir"), ("-o - >pipe", "- <pipe")] {
        scratch.sh(&format!("prec {SAMPLING} {UNWIND} {flags} ./stacks 0.1 plain"));
        assert_callers(&stacks(&scratch, &format!("perf script -i {path}")), "burn", MAIN);
    }
    let attribute = scratch.sh("perf evlist -v -i file");
    assert!(!attribute.contains("STACK_USER") && !attribute.contains("REGS_USER"), "{attribute}");
}

#[test]
fn a_bare_z_is_level_5_for_unwound_samples() {
    let scratch = with_stacks(&[]);
    scratch.sh(&format!("prec {SAMPLING} --call-graph dwarf -o copied ./stacks 0.01 plain"));
    for (line, level) in [
        ("prec -z --call-graph unwind true", 5),
        ("prec -z=2 --call-graph unwind true", 2),
        ("prec -z --call-graph dwarf true", 1),
        ("prec convert -i copied -o perf.data -z --unwind", 5),
        ("prec convert -i copied -o perf.data -z", 1),
    ] {
        let header = scratch.sh(&format!("{line} && perf report --header-only"));
        assert!(header.contains(&format!("Zstd, level = {level},")), "{line}: {header}");
    }
}

#[test]
fn copies_of_the_stack_are_stored_only_as_far_as_they_were_filled() {
    let scratch = with_stacks(&[]);
    for (flags, path) in [("-o file", "file"), ("-z -o dir/", "dir"), ("-o - >pipe", "- <pipe")] {
        // A small environment leaves little above `main`.
        let record = format!("$(which prec) {SAMPLING} --call-graph dwarf,64000 {flags}");
        scratch.sh(&format!("env -i {record} ./stacks 0.1 plain"));
        let all = stacks(&scratch, &format!("perf script -i {path}"));
        assert_callers(&all, "burn", MAIN);
        scratch.sh(&format!("prec convert -o plain -i {path}"));
        assert!(scratch.path("plain").metadata().unwrap().len() < 20_000 * (all.len() as u64 + 2));
    }
}

#[test]
fn one_step_records_exports_and_keeps_the_exit_status() {
    let scratch = with_stacks(&[]);
    let record = format!("prec {SAMPLING} {UNWIND} --export p.json.gz --export flame.svg");
    scratch
        .run(&format!("{record} --export p.folded -- sh -c './stacks 0.1 plain; exit 7'"))
        .exits(7);
    for line in ["zcat p.json.gz", "cat flame.svg"] {
        assert!(scratch.sh(line).contains("outer"));
    }
    assert!(scratch.sh("cat p.folded").contains(";main;outer;burn;leaf "));

    for (flags, cause) in [
        ("--export p.unknown", "p.unknown"),
        ("--export missing/p.svg", "missing"),
        ("-o - --export p.svg", "on disk"),
        ("--switch-output --export p.svg", "--switch-output"),
    ] {
        let ended = scratch.run(&format!("prec {flags} -- touch ran")).says(cause);
        assert!(ended.code != Some(0) && !scratch.path("ran").exists());
    }
    scratch.sh("mkdir gone");
    scratch.run("prec --export gone/p.svg -- rmdir gone").exits(1).says("gone");
}

#[test]
fn no_stack_memory_reaches_the_disk() {
    let scratch = with_stacks(&[]);
    for (mode, holds_it) in [("dwarf,32768", true), ("unwind", false)] {
        let record = format!("prec {SAMPLING} --call-graph {mode} ./stacks 0.1 secret");
        scratch.sh(&format!("SECRET=hunter2hunter2 {record}"));
        assert_eq!(scratch.run("grep -q hunter2hunter2 perf.data").code == Some(0), holds_it);
    }
}

#[test]
fn chosen_registers_stay() {
    let scratch = with_stacks(&[]);
    let name = if cfg!(target_arch = "x86_64") { "IP" } else { "pc" };
    scratch.sh(&format!(
        "prec -e cpu-clock:u -F 500 {UNWIND} --user-regs=sp,{name} ./stacks 0.1 plain"
    ));
    assert_callers(&stacks(&scratch, "perf script"), "burn", MAIN);
    for line in scratch.sh("perf script -G -F ip,uregs").lines() {
        let words: Vec<_> = line.split_whitespace().collect();
        assert_eq!((words.len(), words[3]), (4, &*format!("{name}:0x{}", words[0])), "{line}");
    }
}

#[test]
fn attaching_unwinds_a_program_that_was_deleted() {
    let scratch = with_stacks(&[]);
    scratch.sh("cp stacks doomed; cp library.so doomed.so");
    let program = scratch.spawn("exec ./doomed 1000 dlopen ./doomed.so");
    let maps = format!("/proc/{}/maps", program.pid());
    wait_until("the library", || std::fs::read_to_string(&maps).unwrap().contains("doomed.so"));
    scratch.sh(&format!("rm doomed*; prec {SAMPLING} {UNWIND} -p {} --duration 1", program.pid()));
    assert_callers(&stacks(&scratch, "prec script"), "burn", &format!("{MAIN};loads;in_library"));
}

#[test]
fn short_processes_are_unwound_system_wide_though_their_files_go() {
    let scratch = with_stacks(&[]);
    scratch.sh(&format!(
        "{WITH_CGROUP} prec -a {SAMPLING} -G $name {UNWIND} -- bash -c 'echo $$ >$cgroup/cgroup.procs
            for i in {{1..20}}; do
                ./stacks 0.003 plain; cp stacks copy$i; ./copy$i 0.02 plain; rm copy$i
            done'
        for i in {{1..20}}; do cp stacks copy$i; done"
    ));
    assert_callers(&stacks(&scratch, "prec script --comms stacks"), "burn", MAIN);
    // A file can go before a starved recorder has opened it.
    let mut copies = stacks(&scratch, "prec script");
    copies.retain(|stack| stack.contains("burn"));
    let whole = copies.iter().filter(|stack| is_whole(stack)).count();
    assert!(whole > 200 && whole * 10 >= copies.len() * 8, "{whole} of {}", copies.len());
}

#[test]
fn each_piece_of_a_rotating_recording_has_whole_stacks() {
    let scratch = with_stacks(&[]);
    scratch.sh(&format!("prec {SAMPLING} {UNWIND} --switch-output=1s ./stacks 2.2 plain"));
    let pieces = scratch.sh("ls perf.data.*");
    assert!(pieces.lines().count() >= 3);
    let of_piece = |piece| stacks(&scratch, &format!("prec script -i {piece}"));
    let all: Vec<_> = pieces.lines().flat_map(of_piece).collect();
    assert_callers(&all, "burn", MAIN);
    scratch.run(&format!("prec {UNWIND} --overwrite true")).exits(2).says("convert --unwind");
}

/// strace delays the opening of the file that has the tables.
#[test]
fn tables_that_load_slowly_cost_no_samples() {
    let scratch = with_stacks(&["-g", "-fno-asynchronous-unwind-tables"]);
    scratch.sh("objcopy --only-keep-debug stacks stacks.debug
        objcopy --strip-all --add-gnu-debuglink stacks.debug stacks");
    let slow = |delay: u32| {
        format!(
            "exec strace -f -qq -o /dev/null -P $PWD/stacks.debug -e inject=openat:delay_enter={delay} \
             prec -e cpu-clock -F 250 -m 16M {UNWIND}"
        )
    };
    // The last samples wait for long, and a recorder that was stopped has no others.
    let command = "sh -c 'kill -STOP $PPID; ./stacks 0.2 plain; kill -CONT $PPID'";
    scratch.sh(&format!("{} {command}", slow(700_000)));
    assert_eq!(scratch.json("prec info --json")["lost"], 0);
    assert_callers(&stacks(&scratch, "prec script"), "burn", MAIN);

    scratch.sh("rm perf.data; mkfifo done");
    let program = scratch.spawn("exec ./stacks 1000 plain");
    let recorder = scratch.spawn(&format!("{} -p {} cat done", slow(3_000_000), program.pid()));
    wait_until("a whole stack", || {
        std::thread::sleep(Duration::from_millis(250));
        scratch.run("prec script -F ip,sym").stdout.contains(" _start\n")
    });
    scratch.sh("echo > done");
    let ended = recorder.wait().success();
    assert_eq!(scratch.json("prec info --json")["lost"], 0);
    let all = stacks(&scratch, "prec script");
    let shortened = all.iter().filter(|stack| stack.starts_with("[shortened]")).count();
    assert!(shortened > 0 && all.last().is_some_and(is_whole), "{all:#?}");
    ended.says(&format!("{shortened} end in [shortened]"));
}

#[test]
fn a_recorder_that_falls_behind_shortens_stacks_and_counts_them_and_its_losses() {
    let scratch = with_stacks(&[]);
    let line = format!("exec prec -v -e cpu-clock -F 4000 -m 2M {UNWIND} ./stacks 1000 deep");
    let recorder = scratch.spawn(&line);
    wait_until("the start", || recorder.stderr_so_far().contains("prec: recording"));
    wait_until("samples", || scratch.path("perf.data").metadata().unwrap().len() > 40_000);
    // By CPU time, since a busy machine gives the workload less. A ring holds 16 ms of it.
    let children = format!("/proc/{0}/task/{0}/children", recorder.pid());
    let ticks = || -> u64 {
        let line = format!("for pid in $(< {children}); do cut -d' ' -f14 /proc/$pid/stat; done");
        scratch.sh(&line).trim().parse().unwrap()
    };
    recorder.stalled(|| {
        let start = ticks();
        wait_until("0.2 s of work", || ticks() >= start + 20);
    });
    recorder.signal(Signal::TERM);
    let ended = recorder.wait().success().says("the rings had no room");
    let all = stacks(&scratch, "prec script");
    let shortened: Vec<_> = all.iter().filter(|it| it.starts_with("[shortened]")).collect();
    assert!(shortened.iter().any(|it| it.contains(";recurse;recurse;burn")), "{all:#?}");
    ended.says(&format!("{} end in [shortened]", shortened.len()));
}
