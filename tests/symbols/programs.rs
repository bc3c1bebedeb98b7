//! Linkers and languages.

use crate::*;

#[test]
fn every_linker_gives_the_same_symbols_lines_and_stacks() {
    for linker in ["bfd", "lld", "mold"] {
        for position in ["-pie", "-no-pie"] {
            let scratch = Scratch::new();
            scratch.sh(&format!(
                "{} -fuse-ld={linker} {position} && {RECORD} -g ./app",
                named("hot", "app")
            ));
            Report::of(&scratch, "dso,sym", "")
                .has("app hot")
                .without_warnings()
                .agrees_with_perf(&scratch, "app");
            Report::of(&scratch, "sym,srcline", "").has(&format!("hot {}", hot_line()));
            let tree =
                scratch.sh("prec report --stdio --no-children --sort sym --dsos app -g callee");
            let names = tree.split(|next: char| !next.is_alphabetic());
            let mut names: Vec<_> =
                names.filter(|name| ["hot", "run", "main"].contains(name)).collect();
            names.dedup();
            assert_eq!(names[..3], ["hot", "run", "main"], "{linker} {position}\n{tree}");
        }
    }
}

#[test]
fn cpp_names_are_those_of_perf() {
    let scratch = Scratch::new();
    scratch.sh(&format!(
        "c++ -O2 '{}' -o app && {RECORD} ./app",
        workload_source("shapes.cpp").display()
    ));
    Report::of(&scratch, "dso,sym", "")
        .has("app shapes::Box<double, 4u>::Box")
        .agrees_with_perf(&scratch, "app");
}

#[test]
fn rust_names_are_those_of_perf_in_both_manglings_and_lines_need_no_other_program() {
    for mangling in ["", "-Csymbol-mangling-version=v0"] {
        let scratch = Scratch::new();
        let source = workload_source("inlined.rs");
        scratch
            .sh(&format!("rustc -O -g {mangling} '{}' && {RECORD} -g ./inlined", source.display()));
        Report::of(&scratch, "dso,sym", "")
            .has("inlined <inlined::Rounds as inlined::Work>::work")
            .agrees_with_perf(&scratch, "inlined");
        let mut alone = scratch.command(support::PREC);
        alone.env("PATH", "/nonexistent").args([
            "report",
            "--json",
            "--no-children",
            "--sort",
            "srcline",
        ]);
        Report::from(Running::start(&mut alone).wait(), "srcline").has("inlined.rs:10");
    }
}

#[test]
fn twenty_thousand_samples_of_inlined_rust_get_their_frames_with_no_subprocess() {
    let scratch = Scratch::new();
    scratch.sh(&format!("rustc -O -g '{}'", workload_source("inlined.rs").display()));
    let count = || scratch.sh("prec script -G -F tid | wc -l").trim().parse::<usize>().unwrap();
    // As many rounds as this machine needs.
    let enough = (0..8).find(|doublings| {
        let millions = 400 << doublings;
        scratch.sh(&format!("prec record -e cpu-clock -c 40000 -g ./inlined {millions}"));
        count() >= 20_000
    });
    assert!(enough.is_some());
    // Running out of CPU seconds is fatal.
    let traced = "ulimit -t 20; strace -f --seccomp-bpf -o trace -e trace=execve,execveat";
    let frames = scratch.sh(&format!("{traced} prec script --inline -F tid,ip,sym"));
    assert!(frames.matches("inlined::layers::innermost").count() > count() / 2);
    assert_eq!(scratch.sh("grep -c exec trace"), "1\n");
}

#[test]
fn stubs_libc_the_vdso_and_the_kernel_are_named() {
    let scratch = Scratch::new();
    scratch.sh(&format!("{} -fno-builtin -o app && {RECORD} ./app", cc("calls.c")));
    let report = Report::of(&scratch, "dso,sym", "")
        .without_warnings()
        .agrees_with_perf(&scratch, "[kernel.kallsyms]");
    let samples = |prefix: &str, part: &str| {
        let rows =
            report.counts.iter().filter(|(row, _)| row.starts_with(prefix) && row.contains(part));
        rows.map(|(_, count)| count).sum::<u64>()
    };
    assert!(samples("libc.so", "abs") > 0, "{:#?}", report.counts);
    // Only x86-64's vdso has the code of `time` in an exported function.
    assert!(
        samples("[vdso] ", "time") > 0 || !cfg!(target_arch = "x86_64"),
        "{:#?}",
        report.counts
    );

    // A stub is one jump, and with some layouts of memory no interrupt of a timer falls on it.
    scratch.sh(&format!("{} -fno-builtin -no-pie -o fixed", cc("calls.c")));
    let stub = "0x$(objdump -d fixed | sed -n 's/ <labs@plt>:$//p')";
    scratch.sh(&format!("prec record -e mem:{stub}:x -c 100 ./fixed"));
    let stubs = Report::of(&scratch, "dso,sym", "").counts;
    assert_eq!(Vec::from_iter(stubs.keys()), ["fixed labs@plt"]);
}

#[test]
fn a_program_with_no_section_headers_has_whole_stacks_and_its_exported_names() {
    let scratch = Scratch::new();
    scratch.sh(&format!("{} -fomit-frame-pointer -rdynamic", named("hot", "full")));
    scratch.sh(&format!(
        "llvm-objcopy --strip-sections full app && {RECORD} --call-graph dwarf ./app"
    ));
    let stacks = scratch.sh("prec export --format folded -o - | grep ';run;'");
    assert!(
        stacks.lines().any(|it| it.starts_with("_start;") && it.contains(";main;run;")),
        "{stacks}"
    );
}

#[test]
fn binaries_past_the_limit_of_mappings_are_read_or_else_refused_by_its_name() {
    let scratch = Scratch::new();
    scratch.sh(&format!(
        "{} && truncate -s '>20K' small && cp small large && truncate -s 2M large",
        named("hot", "small")
    ));
    scratch.sh(&format!("{RECORD} sh -c './small; ./large'"));
    // prec goes by what this file says, so the kernel's real limit need not change.
    let line = "echo 0 > limit; unshare -m sh -c 'mount --bind limit /proc/sys/vm/max_map_count
        prec report --json --sort dso,sym'";
    Report::from(scratch.run(line), "dso,sym")
        .has("small hot")
        .lacks("large hot")
        .says_once("too many files are mapped; raise vm.max_map_count");
}
