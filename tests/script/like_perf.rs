//! The same text as perf's, from recordings by both recorders.

use crate::support::Scratch;
use crate::{CONSUMERS, OTHER_RECORDS, RECORDERS, compare, machine, recorded};

#[test]
fn every_line_that_other_tools_run() {
    for (recorder, flags) in RECORDERS.into_iter().zip(["-g", "-g --sample-cpu -d"]) {
        let scratch = recorded(recorder, &format!("-e cpu-clock {flags}"));
        let text = compare(&scratch, "");
        assert!(text.contains(" leaf_six+0x") && text.contains(" descend+0x"), "{text}");
        for flags in CONSUMERS {
            compare(&scratch, flags);
        }
    }
}

#[test]
fn layouts_events_and_groups() {
    for recorder in RECORDERS {
        for flags in [
            "-e cpu-clock --threads -g -k monotonic",
            "-e cpu-clock,page-faults -z --switch-events",
            // perf 6.1 does not know that inherited counters count for each thread.
            "-e '{cpu-clock,task-clock,page-faults}:S' -g -i",
        ] {
            let text = compare(&recorded(recorder, flags), &format!("--header {OTHER_RECORDS}"));
            for part in ["# event : name = cpu-clock", "PERF_RECORD_EXIT", "MMAP2", "+0x"] {
                assert!(text.contains(part), "{recorder} {flags}: no {part}");
            }
            assert_eq!(text.contains("PERF_RECORD_SWITCH OUT"), flags.contains("switch"));
            assert_eq!(text.contains(" task-clock: "), flags.contains(":S"));
        }
    }
}

#[test]
fn pipes() {
    let scratch = Scratch::new().with_workload("spin");
    for recorder in RECORDERS {
        scratch.sh(&format!("{recorder} -e cpu-clock -g -o - -- sh -c './spin 2 0.04 >&2' >piped"));
        let text = compare(&scratch, "-i - <piped");
        assert!(text.contains("leaf_six"));
        assert_eq!(scratch.sh("cat piped | prec script"), text);
        compare(&scratch, &format!("-i piped --header -F comm,pid {OTHER_RECORDS}"));
    }
}

#[test]
fn the_whole_system() {
    for recorder in RECORDERS {
        let held = machine();
        let scratch = recorded(recorder, "-a -e cpu-clock --switch-events");
        drop(held);
        // Other programs' symbols can come and go between the two readers.
        let text = compare(&scratch, &format!("-F -sym,-symoff,+pid {OTHER_RECORDS}"));
        assert!(text.contains("PERF_RECORD_SWITCH_CPU_WIDE") && text.contains("worker-1"));
    }
}

#[test]
fn fields_and_filters() {
    let flags = "-e cpu-clock,page-faults -g -d -W --sample-cpu --user-regs --intr-regs";
    let scratch = recorded(RECORDERS[1], flags);
    let lines = scratch.sh("prec script -G -F tid,cpu,time --ns --comms worker-1");
    let middle = lines.lines().nth(lines.lines().count() / 2).unwrap();
    let [tid, cpu, time] = middle.split_whitespace().collect::<Vec<_>>()[..] else { panic!() };
    let (cpu, time) =
        (cpu.trim_matches(['[', ']']).parse::<u32>().unwrap(), time.trim_matches(':'));
    for flags in [
        "-G --ns -F +pid,+misc,-period --show-task-events",
        "-F comm,addr,weight,ip,dso,uregs,iregs --max-stack 3",
        "-F ip,sym -F sw:+time --dsos spin",
        &format!("-F tid,time --tid {tid} --time {time}, --ns"),
        &format!("-F comm,cpu -C {cpu} --comms worker-1 --show-task-events"),
    ] {
        assert!(!compare(&scratch, flags).is_empty(), "{flags}");
    }
    assert_eq!(compare(&scratch, "-F sw:"), "");
}

#[test]
fn losses() {
    let scratch = Scratch::new().with_workload("spin");
    let stall = "taskset -cp 0 $$; kill -STOP $PPID; ./spin 1 0.1; kill -CONT $PPID; ./spin 1 0.2";
    scratch.sh(&format!("{} -e cpu-clock -m 1 -- sh -c '{stall}'", RECORDERS[0]));
    assert!(compare(&scratch, "-F tid,time --show-lost-events").contains("PERF_RECORD_LOST lost "));
    scratch.run("prec script -F tid").success().says("records were lost");
}

#[test]
fn relative_times_and_chosen_functions() {
    let scratch = recorded(RECORDERS[1], "-e cpu-clock -F 4000 -g");
    for flags in [
        "-G --reltime",
        "-G --deltatime --ns --show-task-events",
        "-G --reltime --comms worker-1",
        "--deltatime -S leaf_six,leaf_three --max-stack 2",
    ] {
        let text = compare(&scratch, flags);
        assert!(text.contains(" 0.000000") && text.contains("leaf_six"), "{flags}");
        assert_eq!(scratch.sh(&format!("prec script --jobs 3 {flags}")), text);
    }
    assert_eq!(scratch.run("prec script -S leaf").success().says("matches nothing").stdout, "");
    scratch.run("prec script --reltime --deltatime").exits(2);
}
