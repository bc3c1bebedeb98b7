//! Generated code that keeps no frame pointer.

use crate::support::Scratch;
use crate::{MODES, SAMPLING, assert_callers, stacks};

#[test]
fn the_tables_in_a_jitdump_follow_code_that_is_replaced() {
    let scratch = Scratch::new().with_workload("jit");
    for mode in MODES {
        let record = format!("prec {SAMPLING} -k mono {mode} ./jit tables && prec report");
        let said = scratch.run(&record).success().stderr;
        let all = stacks(&scratch, "prec script");
        for function in ["small_frame", "large_frame"] {
            assert_callers(&all, function, "_start;*;main;*;call_through");
        }
        // Its address has had tables, which are no longer its own.
        let bare: Vec<_> = all.iter().filter(|it| it.contains("no_tables;")).collect();
        assert!(
            bare.len() >= 10 && bare.iter().all(|it| it.starts_with("[broken];no_tables;")),
            "{bare:#?}"
        );
        assert!(said.contains("generated code has no frame pointer"), "{said}");
    }
}
