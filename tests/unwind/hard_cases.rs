//! Each kind of table and frame, unwound when reading and while recording.

use crate::support::{Scratch, wait_until};
use crate::{MODES, SAMPLING, Stack, assert_callers, is_whole, stacks, with_stacks};

const MAIN: &str = "_start;*;main;outer";

fn in_each_mode(scratch: &Scratch, cases: &str, check: impl Fn(&[Stack])) {
    for mode in MODES {
        scratch.sh(&format!("prec {SAMPLING} {mode} ./stacks 0.06 {cases} ./library.so"));
        check(&stacks(scratch, "prec script"));
    }
}

#[test]
fn every_linker_and_kind_of_table_gives_the_same_stacks() {
    let builds: [&[&str]; 7] = [
        &["-fuse-ld=bfd", "-no-pie"],
        &["-fuse-ld=lld"],
        &["-fuse-ld=mold"],
        &["-static"],
        &["-Wl,--no-eh-frame-hdr"],
        &["-g", "-fno-asynchronous-unwind-tables"],
        &["-g", "-gz", "-fno-asynchronous-unwind-tables", "-fuse-ld=lld"],
    ];
    for flags in builds {
        in_each_mode(&with_stacks(flags), "plain", |stacks| assert_callers(stacks, "burn", MAIN));
    }
}

#[test]
fn debug_frame_is_found_in_a_separate_file() {
    let scratch = with_stacks(&["-g", "-fno-asynchronous-unwind-tables"]);
    scratch.sh("objcopy --only-keep-debug stacks stacks.debug
        objcopy --strip-all --add-gnu-debuglink stacks.debug stacks");
    in_each_mode(&scratch, "plain", |stacks| assert_callers(stacks, "burn", MAIN));
}

#[test]
fn threads_libraries_generated_code_and_realigned_frames() {
    let scratch = with_stacks(&[]);
    in_each_mode(&scratch, "thread,dlopen,jit,realigned", |stacks| {
        assert_callers(stacks, "in_thread", "*");
        assert_callers(stacks, "in_library", &format!("{MAIN};loads"));
        assert_callers(stacks, "realigned", MAIN);
        assert_callers(stacks, "enters_jit", MAIN);
        assert!(stacks.iter().any(|it| it.contains(";enters_jit;[unknown];burn")));
        let in_burn = stacks.iter().filter(|it| it.contains("burn"));
        assert!(in_burn.clone().all(is_whole), "{:#?}", in_burn.collect::<Vec<_>>());
    });
}

#[test]
fn a_signal_handler_has_the_interrupted_function_as_its_caller() {
    for flags in [&[][..], &["-static"]] {
        in_each_mode(&with_stacks(flags), "signal", |stacks| {
            assert_callers(stacks, "handler", &format!("{MAIN};signalled;interrupted;*"));
        });
    }
}

#[test]
fn the_vdso_and_the_plt_lead_to_their_callers() {
    for linker in ["-fuse-ld=bfd", "-fuse-ld=lld", "-fuse-ld=mold"] {
        let scratch = with_stacks(&[linker]);
        for mode in MODES {
            let record = format!("prec -e cpu-clock:u -F 2000 -m 16M {mode} ./stacks 0.1");
            scratch.sh(&format!("{record} vdso"));
            let in_vdso = stacks(&scratch, "prec script --dsos '[vdso]'");
            assert_callers(&in_vdso, "asks_time", MAIN);
            assert!(in_vdso.iter().all(|it| it.contains(";main;outer;")), "{in_vdso:#?}");
            let mut in_plt = Vec::new();
            // An entry is a single instruction.
            wait_until("a sample in the PLT", || {
                scratch.sh(&format!("{record} plt"));
                in_plt = stacks(&scratch, "prec script");
                in_plt.retain(|it| it.replace('$', "@").ends_with("getpagesize@plt"));
                !in_plt.is_empty()
            });
            assert!(in_plt.iter().all(|it| it.contains(";outer;through_plt;get")), "{in_plt:#?}");
        }
    }
}

#[test]
fn a_stack_that_outgrows_its_copy_is_marked_and_counted() {
    let scratch = with_stacks(&[]);
    for mode in ["dwarf", "unwind,8192"] {
        let recorder =
            scratch.run(&format!("prec {SAMPLING} --call-graph {mode} ./stacks 0.1 deep"));
        let stacks = stacks(&scratch, "prec script");
        let deep: Vec<_> = stacks.iter().filter(|it| it.contains("burn")).collect();
        assert!(deep.len() >= 10 && deep.iter().all(|it| it.starts_with("[cut];recurse;")));
        let cut = stacks.iter().filter(|it| it.starts_with("[cut]")).count();
        let count = format!("of {} stacks, {cut} end in [cut]", stacks.len());
        scratch.run("prec script").success().says(&count);
        let report = scratch.run("prec report").success().says(&count);
        assert!(report.stdout.contains("[cut]"));
        assert_eq!(recorder.success().stderr.contains(&count), mode != "dwarf");
    }
    scratch.sh(&format!("prec {SAMPLING} --call-graph unwind ./stacks 0.1 deep"));
    let callers = format!("{MAIN}{}", ";recurse".repeat(21));
    assert_callers(&stacks(&scratch, "prec script"), "burn", &callers);
}

#[test]
fn code_with_no_tables_and_no_frame_pointer_never_passes_for_whole() {
    let scratch = with_stacks(&["-fno-asynchronous-unwind-tables"]);
    in_each_mode(&scratch, "plain", |stacks| {
        let own: Vec<_> = stacks.iter().filter(|it| it.ends_with("leaf")).collect();
        assert!(own.len() >= 10 && own.iter().all(|it| !is_whole(it)), "{own:#?}");
    });
}

#[test]
fn damaged_tables_end_stacks_and_nothing_else() {
    let scratch = with_stacks(&[]);
    scratch.sh(&format!("prec {SAMPLING} --call-graph dwarf ./stacks 0.02 plain,signal,realigned"));
    let count = stacks(&scratch, "prec script").len();
    let headers = scratch.sh("objdump -h stacks | awk '/eh_frame/ {print $3, $6}'");
    let number = |text| usize::from_str_radix(text, 16).unwrap();
    let places = headers.lines().filter_map(|line| line.split_once(' '));
    let places: Vec<_> =
        places.flat_map(|(size, at)| number(at)..number(at) + number(size)).collect();
    let (whole, mut state) = (std::fs::read(scratch.path("stacks")).unwrap(), 1_usize);
    for _ in 0..12 {
        let mut damaged = whole.clone();
        for _ in 0..40 {
            state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
            damaged[places[(state >> 40) % places.len()]] = (state >> 32) as u8;
        }
        std::fs::write(scratch.path("stacks"), damaged).unwrap();
        assert_eq!(stacks(&scratch, "prec script").len(), count);
    }
}

#[test]
fn converting_keeps_the_stacks_and_drops_the_copies() {
    let scratch = with_stacks(&[]);
    scratch.sh(&format!(
        "perf record {SAMPLING} --call-graph dwarf ./stacks 0.2 plain,signal
        prec convert --unwind -o small"
    ));
    assert_eq!(scratch.sh("prec script -i small"), scratch.sh("prec script --no-inline"));
    let size = |name| scratch.path(name).metadata().unwrap().len();
    assert!(size("small") * 20 < size("perf.data"));
    let by_perf = stacks(&scratch, "perf script -i small");
    assert_callers(&by_perf, "handler", &format!("{MAIN};signalled;interrupted;*"));
    scratch.run("prec convert --unwind -i small -o again").exits(2).says("no copies of the stack");
    scratch.run("prec convert --symfs . -o again").exits(2).says("--unwind");
}

#[test]
fn top_shows_callers() {
    let scratch = with_stacks(&[]);
    let program = scratch.spawn("exec ./stacks 1000 plain");
    // `burn` has samples of its own, so its name alone proves nothing.
    let is_under_leaf = |mode: &str| {
        let line =
            format!("prec top {SAMPLING} --call-graph {mode} --duration 2 -p {}", program.pid());
        let table = scratch.sh(&line);
        let caller = table.lines().skip_while(|row| !row.ends_with("[.] leaf")).nth(1).unwrap();
        caller.split_whitespace().eq(["<-", "100.00%", "[.]", "burn"])
    };
    assert_eq!(["unwind", "fp"].map(is_under_leaf), [true, false]);
}
