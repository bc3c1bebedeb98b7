//! What prec promises beyond perf's text.

use crate::support::{Scratch, compile};
use crate::{RECORDERS, machine, recorded};

#[test]
fn any_number_of_jobs_gives_the_same_text_in_time_order() {
    let scratch = Scratch::new().with_workload("spin");
    // The group follows only the shell itself.
    let work = "sh -c './spin 3 0.1; i=0; while [ $i -lt 40000 ]; do i=$((i + 1)); done'";
    let events = "-e cpu-clock -e '{task-clock,cpu-clock}:S'";
    scratch.sh(&format!("prec record -q -g -M {events} -c 40000 -- {work}"));
    let digest =
        |jobs| scratch.sh(&format!("prec script --jobs {jobs} --show-task-events | cksum"));
    let one = digest(1);
    assert_eq!([digest(2), digest(13)], [one.clone(), one]);
    let times = scratch.sh("prec script -F time --ns --jobs 3");
    let times: Vec<u64> =
        times.lines().map(|it| it.replace([' ', '.', ':'], "").parse().unwrap()).collect();
    assert!(times.len() > 2000 && times.is_sorted(), "{} samples", times.len());

    let closed = scratch.run("prec script --jobs 3 | head -n 1").success();
    assert_eq!((closed.stdout.lines().count(), closed.stderr.as_str()), (1, ""));
    scratch.run("prec script --jobs 3 >/dev/full").exits(1).says("No space left");
}

#[test]
fn names_cannot_hold_control_codes() {
    let scratch = Scratch::new().with_workload("spin");
    let _held = machine();
    scratch.sh(r#"
        name=$'s\e[2J\n\xc2\x9b\xff'
        objcopy --redefine-sym leaf_six=$'leaf\a' spin "$name"
        unshare -m sh -c 'mount -t tracefs none /sys/kernel/tracing; exec "$@"' - \
            prec record -q -g -e cpu-clock -e sched:sched_process_exec -- "./$name" 1 0.05"#);
    let text = scratch.sh("prec script --header --show-mmap-events --show-task-events");
    assert!(!text.contains(|c: char| c == '\u{fffd}' || c.is_control() && !"\n\t".contains(c)));
    let name = r"s\x1b[2J\x0a\xc2\x9b\xff";
    for part in [format!("exec: {name}:"), format!("/{name})"), format!("filename=./{name} ")] {
        assert!(text.contains(&part), "no {part} in {text}");
    }
    assert!(text.contains(r" leaf\x07+0x"));
}

#[test]
fn inlined_functions_and_lines_on_request() {
    let scratch = Scratch::new();
    let flags = ["-O2", "-g", "-fno-omit-frame-pointer", "-DNAME=alpha"];
    scratch
        .sh(&format!("prec record -q -e cpu-clock -g -- {}", compile("named.c", &flags).display()));
    let text = scratch.sh("prec script --inline -F ip,sym --max-stack 1");
    let lines: Vec<_> = text.lines().collect();
    let is_pair = |it: &[&str]| it[0].ends_with(" mix (inlined)") && it[1].ends_with(" alpha");
    assert!(lines.windows(2).any(is_pair), "{text}");
    assert!(!scratch.sh("prec script --inline --no-inline").contains("inlined"));
    assert!(scratch.sh("prec script -G -F ip,sym,srcline").contains(" alpha\n  named.c:12\n"));
}

#[test]
fn fields_that_cannot_be_printed_are_refused() {
    let scratch = recorded(RECORDERS[1], "-e cpu-clock");
    let no_address = "Samples for 'cpu-clock' event do not have ADDR attribute set. \
        Cannot print 'addr' field.";
    for (fields, status, words) in [
        ("pid,event,addr,ip", 255, no_address),
        ("ip,symoff", 255, "needs the field `sym`"),
        ("trace:comm", 255, "no `trace:` events"),
        ("pid,+tid", 2, "mixes"),
        ("colour", 2, "choose from comm, pid"),
        ("+insn", 2, "cannot print the field `insn`"),
        ("sw:trace", 2, "only tracepoints"),
        ("soft:ip", 2, "not a type of event"),
        ("''", 2, "names no field"),
    ] {
        let ended = scratch.run(&format!("prec script -F {fields}")).exits(status).says(words);
        assert_eq!(ended.stdout, "");
    }
}

#[test]
fn a_cut_off_recording_prints_what_is_whole() {
    let scratch = Scratch::new().with_workload("spin");
    scratch.sh("prec record -q -e cpu-clock -o - -- sh -c './spin 1 0.2 >&2' >whole");
    let whole = scratch.sh("prec script -i whole");
    let cut = "head -c $(($(stat -c %s whole) / 16 * 12 + 3)) whole | prec script -i -";
    let part = scratch.run(cut).success().says("incomplete").stdout;
    let whole: Vec<_> = whole.lines().collect();
    assert!((1..whole.len()).contains(&part.lines().count()));
    assert!(part.lines().all(|line| whole.contains(&line)));
}

#[test]
fn a_long_recording_shows_progress_only_on_a_terminal() {
    let scratch = Scratch::new().with_workload("spin");
    scratch.sh("perf record -q -e cpu-clock -F 1000 -m 4096 --call-graph dwarf,60000 ./spin 1 0.8");
    let line = "prec script -F tid >/dev/null";
    assert!(scratch.sh(&format!("TERM=xterm script -qec '{line}' /dev/null")).contains("printing"));
    assert!(!scratch.run(line).success().stderr.contains("printing"));
}
