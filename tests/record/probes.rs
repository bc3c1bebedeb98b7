//! Probes on functions and USDT sites, in programs whose calls are known.

use std::collections::BTreeMap;

use rustix::process::Signal;

use crate::harness::{Held, info, start_recorder};
use crate::support::{AS_NOBODY, Scratch, compile, wait_until};

/// Each test has its own copy, so no other test's probes are in it.
fn with_probed() -> Scratch {
    let flags =
        ["-O2", "-fno-omit-frame-pointer", "-fno-optimize-sibling-calls", "-pthread", "-lstdc++"];
    let scratch = Scratch::new();
    scratch.sh(&format!("cp '{}' probed", compile("probed.cpp", &flags).display()));
    scratch
}

/// The counts of `stat -x ';'`.
fn counts_in(text: &str) -> Vec<u64> {
    let lines = text.lines().filter(|line| line.contains(';'));
    lines.map(|line| line.split(';').next().unwrap().parse().expect(line)).collect()
}

#[track_caller]
fn counts(scratch: &Scratch, arguments: &str) -> Vec<u64> {
    counts_in(&scratch.run(&format!("prec stat -x ';' {arguments}")).success().stderr)
}

/// How often each stack is there, as its event and its functions up to `main`.
fn stacks(scratch: &Scratch, tool: &str) -> BTreeMap<String, usize> {
    let mut counts = BTreeMap::new();
    for sample in scratch.sh(&format!("{tool} script -F event,ip,sym")).split_terminator("\n\n") {
        let words = sample.lines().filter_map(|line| line.split_whitespace().last());
        let stack = words.collect::<Vec<_>>().join(" ");
        let stack = stack.split_inclusive(" main").next().unwrap();
        *counts.entry(stack.replace(":./probed", "")).or_default() += 1;
    }
    counts
}

fn expected(stacks: &[(&str, usize)]) -> BTreeMap<String, usize> {
    stacks.iter().map(|&(stack, count)| (stack.to_owned(), count)).collect()
}

#[test]
fn threads_and_children_count_exactly_and_strangers_do_not() {
    let scratch = with_probed();
    let _stranger = scratch.spawn("exec ./probed forever 1");
    let leaf = "-e uprobe:./probed:leaf";
    assert_eq!(counts(&scratch, &format!("{leaf} ./probed family 20000")), [100_000]);
    assert_eq!(counts(&scratch, &format!("{leaf} --no-inherit ./probed family 10")), [10]);

    scratch.sh(&format!("prec {leaf} ./probed family 20000"));
    let report = scratch.sh("perf report --stdio -n -s sym");
    assert!(report.contains("of event 'uprobe:./probed:leaf'"), "{report}");
    assert!(report.contains(" 100000  [.] leaf"), "{report}");
    assert!(!scratch.sh("perf evlist -v").contains("config1"));
    assert!(scratch.sh("prec report --stdio").contains("uprobe:./probed:leaf"));
}

#[test]
fn a_running_process_is_probed_in_the_file_that_it_runs() {
    let scratch = with_probed();
    let held = Held::start(&scratch, "./probed held 100");
    // Where the counter runs, the name alone would be that of a copy.
    let flags = format!("-e uprobe:probed:leaf -p {}", held.pid);
    scratch.sh("mkdir elsewhere && cp probed elsewhere");
    let counter = scratch.spawn(&format!("cd elsewhere; exec prec stat -x ';' -I 10 {flags}"));
    wait_until("the counter", || counter.stderr_so_far().contains(';'));
    let recorder = start_recorder(&scratch, &flags);
    held.run_to_end();
    recorder.wait().success();
    assert_eq!(scratch.sh("perf script -F ip,sym | grep -c leaf"), "500\n");
    let intervals = counter.wait().success().stderr;
    let counts = intervals.lines().filter_map(|line| line.split(';').nth(1)?.parse::<u64>().ok());
    assert_eq!(counts.sum::<u64>(), 500, "{intervals}");
}

#[test]
fn a_name_is_one_event_however_many_sites_it_has() {
    let scratch = with_probed();
    let events = "uprobe:./probed:shop::add,uprobe:./probed:shop::add(int,double),\
        uprobe:./probed:shop::pair<int, char>,uprobe:./probed:shop::Cart::operator<,\
        usdt:./probed:demo:tick,uprobe:libc:getppid";
    let found = counts(&scratch, &format!("-e '{events}' ./probed names 100"));
    assert_eq!(found, [300, 200, 100, 100, 300, 100]);

    // What prec's own child does before its exec is not the command's.
    assert_eq!(counts(&scratch, "-e uprobe:libc:execve ./probed plain 1"), [0]);
    scratch.sh("prec -e usdt:./probed:demo:tick/name=tick/ ./probed names 100");
    assert_eq!(
        scratch.sh("perf script -F event | uniq -c").split_whitespace().collect::<Vec<_>>(),
        ["300", "tick:"]
    );
}

#[test]
fn a_stripped_program_on_the_path_is_probed_through_its_debug_file() {
    let scratch = with_probed();
    scratch.sh("mkdir bin; objcopy --only-keep-debug probed debug
        objcopy -S --add-gnu-debuglink=debug probed bin/tool");
    let line = "PATH=$PATH:$PWD/bin prec stat -x ';' -e uprobe:tool:leaf tool plain 7";
    scratch.run(line).exits(1).says("it is stripped");
    assert_eq!(counts_in(&scratch.run(&format!("mv debug bin; {line}")).success().stderr), [7]);
}

#[test]
fn stacks_at_an_entry_are_whole_and_those_under_a_return_probe_are_marked() {
    let scratch = with_probed();
    let events = "uprobe:./probed:leaf,uprobe:./probed:framed";
    for mode in ["fp", "unwind"] {
        scratch.sh(&format!("prec --call-graph {mode} -e {events} ./probed plain 5"));
        let whole = expected(&[
            ("uprobe:framed: framed middle work main", 5),
            ("uprobe:leaf: leaf framed middle work main", 5),
        ]);
        assert_eq!([stacks(&scratch, "prec"), stacks(&scratch, "perf")], [whole.clone(), whole]);
    }
    // Where the kernel adds the caller too, a function that calls itself has it once all the same.
    scratch.sh("prec -g -e uprobe:./probed:nested ./probed nested 1");
    let depths = [("uprobe:nested: nested main", 1), ("uprobe:nested: nested nested main", 1)];
    assert_eq!(stacks(&scratch, "prec"), expected(&depths));

    let events = "uprobe:./probed:leaf,uretprobe:./probed:framed/throws=no,name=back/";
    let ended = scratch.run(&format!("prec --call-graph unwind -e {events} ./probed plain 5"));
    ended.success().says("5 end in [broken] (a uretprobe hides");
    let marked = [("uprobe:leaf: leaf framed [broken]", 5), ("back: middle work main", 5)];
    assert_eq!(stacks(&scratch, "prec"), expected(&marked));
}

#[test]
fn a_burst_with_stacks_fits_the_ring_while_the_recorder_stands_still() {
    let scratch = with_probed();
    for (rings, calls, samples) in [("", 100, 500), ("-m 16M", 600, 3000)] {
        let held = Held::start(&scratch, &format!("./probed held {calls}"));
        let flags = format!("--call-graph unwind -e uprobe:./probed:leaf {rings} -p {}", held.pid);
        let recorder = start_recorder(&scratch, &flags);
        recorder.stalled(|| held.run_to_end());
        let said = recorder.wait().success().stderr;
        assert!(rings.is_empty() || said.contains("copies 4 KiB of each stack"), "{said}");
        assert_eq!(info(&scratch, "perf.data")["samples"], samples, "{said}");
    }
}

#[test]
fn a_kill_leaves_the_program_as_it_was() {
    let scratch = with_probed();
    let held = Held::start(&scratch, "./probed held 100");
    let code = || {
        scratch.sh(&format!(
            "at=$((0x$(head -1 /proc/{0}/maps | cut -d- -f1) + 0x$(nm probed | grep ' leaf$' | cut -c-16)))
            dd if=/proc/{0}/mem bs=1 skip=$at count=4 status=none | od -An -tx1",
            held.pid
        ))
    };
    let before = code();
    let recorder = start_recorder(&scratch, &format!("-e uprobe:./probed:leaf -p {}", held.pid));
    assert_ne!(code(), before);
    recorder.signal(Signal::KILL);
    recorder.wait();
    wait_until("the probe's end", || code() == before);
    held.run_to_end();
}

#[test]
fn what_cannot_be_probed_is_refused_with_its_cause() {
    let scratch = with_probed();
    for (event, cause) in [
        ("uprobe:./probed", "not complete"),
        ("usdt:./probed:tick", "not complete"),
        ("uprobe:./probed:leaf:k", "no modifiers"),
        ("uprobe:./probed:laef", "did you mean `leaf`"),
        ("usdt:./probed:demo:tock", "did you mean `demo:tick`"),
        ("uprobe:./probed:indirect", "IFUNC"),
        ("uprobe:./probed:shop::Cart::~Cart", "would count twice"),
        ("uprobe:libc:realpath@GLIBC_0", "has no function"),
        ("uretprobe:libc:vfork", "would harm"),
        ("uretprobe:./probed:leaf", "throws exceptions"),
        ("uprobe:no-such-thing:main", "neither a program"),
        ("uprobe:/etc/passwd:main", "ELF"),
        ("{uprobe:./probed:leaf,cs}", "cannot be in a group"),
    ] {
        for command in ["stat", "record"] {
            let ended = scratch.run(&format!("prec {command} -e '{event}' touch ran")).says(cause);
            assert!(ended.code != Some(0) && !scratch.path("ran").exists(), "{event}");
        }
    }
    let scratch = scratch.open_to_all();
    for command in ["stat", "record"] {
        let line = format!("{AS_NOBODY} ./prec {command} -e uprobe:./probed:leaf true");
        scratch.run(&line).exits(1).says("only root").says("sudo");
    }
}

#[test]
fn a_binary_lists_its_probes_and_a_word_still_lists_events() {
    let scratch = with_probed();
    assert_eq!(
        scratch.sh("prec list --raw-dump ./probed ::add demo"),
        "usdt:./probed:demo:tick uprobe:./probed:shop::add(int) uprobe:./probed:shop::add(int, double)\n"
    );
    assert!(scratch.sh("prec list libc getppid").contains("uprobe:libc:getppid "));
    scratch.run("prec list ./absent").exits(1).says("No such file");
    scratch.run("prec list /absent/ 'usdt:*'").success().says("no event");
    // It is a program too.
    let ended = scratch.run("prec list sync").success().says("list uprobe:sync");
    assert!(ended.stdout.contains("[Tracepoint event]") && !ended.stdout.contains("uprobe"));
}
