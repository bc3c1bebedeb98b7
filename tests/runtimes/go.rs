//! Go's stacks come from its own table, with or without `--stacks`.

use std::process::Command;

use crate::shares::{assert_split, count, folded};
use crate::support::{Running, Scratch, workload_source};

const UNWIND: &str = "prec -e cpu-clock -F 999 --call-graph unwind";

/// Has the program as `app`, stripped.
fn with_program(file: &str, flags: &str) -> Scratch {
    let cache = Running::start(Command::new("go").args(["env", "GOCACHE"])).wait().success().stdout;
    let (scratch, source) = (Scratch::new(), workload_source(&format!("runtimes/{file}")));
    let variables = format!("GOCACHE='{}' CC=gcc CGO_ENABLED=1", cache.trim());
    scratch.sh(&format!("{variables} go build -ldflags='-s -w' {flags} -o app {source:?}"));
    scratch
}

#[test]
fn a_stripped_program_has_whole_stacks() {
    let scratch = with_program("split.go", "");
    for record in [UNWIND, "prec -e cpu-clock -F 999 --stacks"] {
        scratch.sh(&format!("{record} ./app 1.2"));
        assert_split(&scratch, "runtime.goexit;runtime.main;main.main;main.worker;main.descend;");
    }
}

#[cfg(target_arch = "x86_64")]
#[test]
fn stacks_lead_from_c_to_the_goroutine() {
    // This keeps the names of the C functions.
    let scratch = with_program("split_cgo.go", "-ldflags=-w");
    scratch.sh(&format!("{UNWIND} ./app 1.2"));
    assert_split(&scratch, ";runtime.main;main.main;main.worker;main.descend;");
}

#[test]
fn a_stripped_program_has_lines_inlined_calls_and_its_system_stack() {
    let scratch = with_program("inlined.go", "");
    scratch.sh(&format!("{UNWIND} ./app"));
    let text = scratch.sh("prec script --inline -F ip,sym,srcline");
    for part in ["main.inner", "inlined.go:8", "inlined.go:14", "inlined.go:26"] {
        assert!(text.contains(part), "no {part} in {text}");
    }
    if cfg!(target_arch = "x86_64") {
        let stacks = folded(&scratch);
        let switched = |it: &str| it.contains("runtime.systemstack;runtime.(*mheap).alloc.func1");
        let whole =
            |it: &str| it.starts_with("runtime.goexit;runtime.main;main.main;main.allocate;");
        let (all, whole) =
            (count(&stacks, switched), count(&stacks, |it| switched(it) && whole(it)));
        assert!(all > 0.0 && whole >= 0.9 * all, "{stacks:#?}");
    }
}

#[test]
fn the_table_of_an_old_go_gets_a_notice() {
    let scratch = with_program("inlined.go", "");
    let offset = "$((0x$(objdump -h app | awk '$2 == \".gopclntab\" { print $6 }')))";
    scratch.sh(&format!("printf '\\xfa' | dd of=app bs=1 seek={offset} conv=notrunc"));
    // Go's runtime refuses such a table, once it has started.
    scratch.run("prec -e cpu-clock -F 10000 -- sh -c 'for i in $(seq 30); do ./app; done'");
    scratch.run("prec report").success().says("from a Go before 1.18");
}
