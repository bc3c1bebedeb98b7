//! Whole stacks raise no alarm, and short ones get their true cause.

use crate::support::{Scratch, workload_source};
use crate::{MODES, SAMPLING, assert_callers, stacks, with_stacks};

const MISSING: &str = "tables are missing";

/// Passes on the stacks in each mode, with what the recorder and a report said.
fn in_each_mode(scratch: &Scratch, command: &str, check: impl Fn(&[String], &str)) {
    for mode in MODES {
        let said = scratch.run(&format!("prec {mode} {command} && prec report")).success().stderr;
        check(&stacks(scratch, "prec script"), &said);
    }
}

#[test]
fn a_thread_inside_execve_has_no_stack_and_lacks_nothing() {
    // With no random addresses, the new program's stack and code lie where the old one's did.
    for prefix in ["", "setarch -R"] {
        let command = format!("-e cpu-clock -F 10000 -- {prefix} env env env env env env true");
        in_each_mode(&Scratch::new(), &command, |stacks, said| {
            assert!(stacks.iter().any(|it| it.starts_with("[no stack]") && it.contains("execve")));
            let broken: Vec<_> = stacks
                .iter()
                .filter(|it| it.starts_with("[broken]") && it.contains("execve"))
                .collect();
            assert!(broken.is_empty(), "{broken:#?}\n{said}");
        });
    }
}

#[test]
fn a_static_musl_program_has_whole_stacks() {
    let scratch = Scratch::new();
    let flags = "-O2 -static -fno-optimize-sibling-calls";
    scratch.sh(&format!("musl-gcc {flags} {:?} -o stacks", workload_source("stacks.c")));
    in_each_mode(&scratch, &format!("{SAMPLING} ./stacks 0.06 plain,thread"), |stacks, _| {
        // The library's own functions have no tables.
        let own: Vec<_> = stacks.iter().filter(|it| it.ends_with("leaf")).cloned().collect();
        assert_callers(&own, "outer", "_start;*;main");
        assert_callers(&own, "in_thread", "__clone;start");
    });
}

#[test]
fn a_fiber_has_whole_stacks() {
    in_each_mode(
        &with_stacks(&["-static"]),
        &format!("{SAMPLING} ./stacks 0.06 fiber"),
        |stacks, _| {
            let start =
                if cfg!(target_arch = "x86_64") { "__start_context" } else { "__startcontext" };
            assert_callers(stacks, "in_fiber", start);
        },
    );
}

#[test]
fn a_handler_on_a_stack_of_its_own_is_cut_and_no_size_is_advised() {
    let scratch = with_stacks(&[]);
    for case in ["altstack", "altstack_above"] {
        in_each_mode(&scratch, &format!("{SAMPLING} ./stacks 0.06 {case}"), |stacks, said| {
            let handled: Vec<_> = stacks.iter().filter(|it| it.contains(";handler")).collect();
            assert!(handled.len() >= 10);
            assert!(handled.iter().all(|it| it.starts_with("[cut];interrupted;")), "{handled:#?}");
            assert!(said.contains("a stack of its own") && !said.contains("larger size"), "{said}");
        });
    }
}

#[test]
fn no_size_is_advised_past_the_largest() {
    let scratch = with_stacks(&[]);
    for (size, cause) in [(32768, "a larger size may help"), (65528, "larger than any copy")] {
        let record = format!("prec {SAMPLING} --call-graph unwind,{size} ./stacks 0.03 deeper");
        let said = scratch.run(&record).success().says(cause).stderr;
        assert_eq!(said.contains("larger size"), size < 65528);
    }
}

#[cfg(target_arch = "x86_64")]
#[test]
fn a_guessed_return_address_has_to_follow_a_call() {
    let command = format!("{SAMPLING} ./stacks 0.04 no_tables");
    in_each_mode(&with_stacks(&[]), &command, |stacks, said| {
        assert_callers(stacks, "bare_leaf", "main;outer;without_tables");
        for function in ["pointer_on_top", "pointer_in_record"] {
            let own: Vec<_> = stacks.iter().filter(|it| it.ends_with(function)).collect();
            let short = format!("[broken];{function}");
            let whole = format!(";main;outer;without_tables;{function}");
            assert!(
                own.len() >= 10 && own.iter().all(|it| **it == short || it.ends_with(&whole)),
                "{own:#?}"
            );
        }
        assert!(said.contains(MISSING), "{said}");
    });
}

#[test]
fn the_outermost_frame_of_go_has_one_name_in_every_reader() {
    let scratch = Scratch::new();
    scratch.sh(&format!(
        "GOCACHE={}/go go build -o spin {:?}",
        env!("CARGO_TARGET_TMPDIR"),
        workload_source("spin.go")
    ));
    in_each_mode(&scratch, &format!("{SAMPLING} ./spin"), |stacks, _| {
        let own = stacks.iter().find(|it| it.ends_with(";main.spin")).unwrap();
        assert!(own.starts_with("runtime.goexit"), "{own}");
        assert!(scratch.sh("prec export --format folded -o -").contains(&format!("{own} ")));
    });
}
