//! Whole stacks of programs without frame pointers, and off-CPU time.

#[path = "../support/mod.rs"]
mod support;

mod causes;
#[cfg(target_arch = "x86_64")]
mod generated;
mod hard_cases;
mod link_register;
mod made_up;
mod off_cpu;
mod real_programs;
mod recording;
#[cfg(target_arch = "x86_64")]
mod skid;

use support::{Scratch, compile};

/// A rate that an unoptimised recorder keeps up with on a busy machine.
const SAMPLING: &str = "-e cpu-clock -F 1000";
/// Unwinding when reading, and while recording.
const MODES: [&str; 2] = ["--call-graph dwarf,32768", "--call-graph unwind"];
const MARKS: [&str; 5] = ["[cut]", "[broken]", "[shortened]", "[no stack]", "[skid]"];

/// A sample's functions, outermost first, joined by semicolons.
type Stack = String;

/// Has `stacks` and its library, built without frame pointers.
fn with_stacks(flags: &[&str]) -> Scratch {
    let common = ["-O2", "-fomit-frame-pointer", "-fno-optimize-sibling-calls", "-pthread"];
    let program = compile("stacks.c", &[&common, flags].concat());
    let library = compile("stacks.c", &[&common[..], &["-shared", "-fPIC"]].concat());
    let scratch = Scratch::new();
    scratch.sh(&format!("cp {program:?} stacks; cp {library:?} library.so"));
    scratch
}

/// `script` is a command line of prec's or perf's, without its fields.
fn stacks(scratch: &Scratch, script: &str) -> Vec<Stack> {
    let text = scratch.sh(&format!("{script} --no-inline --max-stack 9999 -F ip,sym"));
    let stack = |sample: &str| {
        let names = sample.lines().rev().filter_map(|line| line.trim().split_once(' '));
        names.map(|(_, name)| name).collect::<Vec<_>>().join(";")
    };
    text.split("\n\n").map(stack).filter(|stack| !stack.is_empty()).collect()
}

fn is_whole(stack: &Stack) -> bool {
    !MARKS.iter().any(|mark| stack.starts_with(mark))
}

/// Checks that there are samples under `function`, and that each is whole and has these callers,
/// where `*` stands for any number of others.
#[track_caller]
fn assert_callers(stacks: &[Stack], function: &str, callers: &str) {
    let under: Vec<_> = stacks.iter().filter(|it| it.split(';').any(|it| it == function)).collect();
    assert!(under.len() >= 10, "too few samples under {function}: {stacks:#?}");
    let pattern = format!(";{callers};{function};");
    for stack in under {
        let text = format!(";{stack};");
        let matched = pattern.split(";*").try_fold(&text[..], |rest, part| {
            rest.find(&format!("{};", part.trim_end_matches(';')))
                .map(|at| &rest[at + part.trim_end_matches(';').len()..])
        });
        assert!(is_whole(stack) && matched.is_some(), "not {pattern}: {stack}");
    }
}
