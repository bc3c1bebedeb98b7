//! Plain tables: targets, shares, decay, endings and mistakes.

use std::fs;

use rustix::process::Signal;

use crate::support::{Running, Scratch, wait_until, workload_source};
use crate::{gated, hostile_program, percent, row, spin, with_named};

/// Starts `prec top`, and waits for its first refresh.
fn top(scratch: &Scratch, flags: &str) -> Running {
    let top = scratch.spawn(&format!("exec prec top {flags}"));
    wait_for_table(&top, "a refresh", |_| true);
    top
}

/// Waits until the latest whole table meets a condition, and gives it.
#[track_caller]
fn wait_for_table(top: &Running, what: &str, condition: impl Fn(&str) -> bool) -> String {
    let mut table = None;
    wait_until(what, || {
        assert!(!top.stderr_so_far().contains("error"), "{}", top.stderr_so_far());
        table = top.stdout_so_far().rsplit("\n\n").nth(1).map(str::to_owned);
        table.as_deref().is_some_and(&condition)
    });
    table.unwrap()
}

/// The number before `word` in a table's first line.
fn count(table: &str, word: &str) -> u64 {
    table.split(word).next().unwrap().split_whitespace().last().unwrap().parse().unwrap()
}

#[test]
fn shares_and_callers_are_those_of_the_workload() {
    let scratch = Scratch::new().with_workload("spin");
    let target = gated(&scratch, "exec ./spin 2 0.5");
    let top = top(&scratch, &format!("-g -E 3 -e cpu-clock:u -p {}", target.pid()));
    scratch.sh("echo > gate");
    let ended = top.wait().success().says("every target has exited");
    let table = ended.stdout.rsplit("\n\n").nth(1).unwrap();
    for (function, share) in [("leaf_six", 60.0), ("leaf_three", 30.0), ("leaf_one", 10.0)] {
        let row = row(table, function);
        assert!((percent(row[0]) - share).abs() < 8.0 && row[2] == "spin", "{table}");
    }
    assert!(percent(row(table, "descend")[1]) > 95.0, "{table}");
    assert_eq!(table.lines().filter(|line| line.contains(" spin ")).count(), 3, "{table}");
    assert!(count(table, "samples") > 2000 && count(table, "lost") == 0, "{table}");
}

#[test]
fn targets_choose_the_threads() {
    // With no symbols to find, whatever else runs on the machine costs nothing.
    const COMMON: &str = "--by-thread --symfs . -d 0.2 -E 999 -F 999 -e cpu-clock:u";
    let scratch = Scratch::new().with_workload("spin");
    let ((first, a), (second, b)) = (spin(&scratch), spin(&scratch));
    let cpu = scratch.sh("grep -oP 'Cpus_allowed_list:\\s*\\K\\d+' /proc/self/status");
    scratch.sh(&format!("taskset -pc {} {}", cpu.trim(), a[0]));
    let all = [&a[0], &a[1], &b[0], &b[1]];
    for (flags, wanted, exactly) in [
        (format!("-p {},{}", first.pid(), second.pid()), &all[..], true),
        (format!("-p {}", second.pid()), &all[2..], true),
        (format!("-t {},{}", a[1], b[0]), &all[1..3], true),
        (format!("-C {}", cpu.trim()), &all[..1], false),
        ("-a".into(), &all[..], false),
        (String::new(), &all[..], false),
    ] {
        let top = top(&scratch, &format!("{COMMON} {flags}"));
        let has = |table: &str, tid| table.contains(&format!(" {tid}  worker-"));
        wait_for_table(&top, &flags, |table| wanted.iter().all(|tid| has(table, tid)));
        top.signal(Signal::INT);
        let output = top.wait().success().stdout;
        assert!(
            !exactly || all.iter().all(|it| has(&output, it) == wanted.contains(it)),
            "{output}"
        );
    }
}

#[test]
fn perfs_flags_choose_the_rows_and_the_samples() {
    let scratch = Scratch::new().with_workload("spin");
    let (target, tids) = spin(&scratch);
    let reader = scratch.spawn("exec cat /dev/urandom > /dev/null");
    let common = format!("-d 0.2 -F 499 -E 999 -e cpu-clock -p {},{}", target.pid(), reader.pid());
    let table = |flags: &str, wanted: &[&str]| {
        let top = top(&scratch, &format!("{common} {flags}"));
        wait_for_table(&top, flags, |table| wanted.iter().all(|it| table.contains(it)))
    };
    let rows = |table: &str| -> Vec<Vec<String>> {
        let lines = table.lines().skip(2).filter(|line| !line.contains("<-"));
        lines.map(|line| line.split_whitespace().map(str::to_owned).collect()).collect()
    };
    let sum = |table: &str| rows(table).iter().map(|row| percent(&row[0])).sum::<f64>();

    let sorted = table("-n -s comm,tid,cpu", &["worker-0", "cat"]);
    let headings: Vec<_> = sorted.lines().nth(1).unwrap().split_whitespace().collect();
    assert_eq!(headings, ["Self", "Samples", "Thread", "TID", "CPU"]);
    let first = rows(&sorted).into_iter().find(|row| row[2] == "worker-0").unwrap();
    assert!(first[3] == tids[0] && first[4].parse::<u32>().is_ok(), "{sorted}");
    let samples: f64 = rows(&sorted).iter().map(|row| row[1].parse::<f64>().unwrap()).sum();
    assert!(samples > 0.0 && samples <= count(&sorted, "samples") as f64 + 3.0, "{sorted}");
    table("-K -s srcline", &["spin.c:"]);

    // Hidden samples are no part of 100%, and filtered ones are.
    for (flag, shown, hidden) in [("-K", "[.]", "[k]"), ("-U", "[k]", "[.]")] {
        let table = table(flag, &[shown]);
        assert!(!table.contains(hidden) && sum(&table) > 97.0, "{table}");
    }
    let zoomed = table("-g --focus '^descend$' --ignore 'six|one'", &["leaf_three"]);
    let is_gone = |name: &&str| !zoomed.contains(name);
    assert!(["leaf_six", "leaf_one", "urandom"].iter().all(is_gone), "{zoomed}");
    let all = |table: &str, column: usize, name| rows(table).iter().all(|row| row[column] == name);
    for (flags, column, name) in
        [("--comms worker-1 -s comm", 1, "worker-1"), ("-g --dsos spin", 2, "spin")]
    {
        let top = top(&scratch, &format!("{common} {flags}"));
        wait_for_table(&top, flags, |it| all(it, column, name) && (1.0..90.0).contains(&sum(it)));
    }
}

#[test]
fn an_exited_process_fades_and_its_symbols_are_freed() {
    let scratch = with_named(Scratch::new());
    // A small file is read, not mapped.
    scratch.sh("truncate -s 1M named");
    let target = gated(&scratch, "./named done; exec sleep 600");
    let top = top(&scratch, &format!("-d 0.05 -e cpu-clock:u -p {}", target.pid()));
    let maps = format!("/proc/{}/maps", top.pid());
    let holds_symbols = || fs::read_to_string(&maps).unwrap().contains("/named");
    scratch.sh("echo > gate");
    wait_until("alpha", || top.stdout_so_far().contains("alpha"));
    assert!(holds_symbols());
    scratch.sh(&format!("kill $(cat /proc/{0}/task/{0}/children)", target.pid()));
    wait_for_table(&top, "alpha to fade", |table| !table.contains("alpha"));
    wait_until("the symbols to go", || !holds_symbols());
}

#[test]
fn kernel_and_generated_code_have_names() {
    let scratch = Scratch::new().with_workload("jit");
    let line = "./jit dump; touch done; head -c 30M /dev/urandom > /dev/null; read < gate";
    let target = gated(&scratch, line);
    let top = top(&scratch, &format!("-d 0.3 -E 99 -e cpu-clock -p {}", target.pid()));
    // If the dump were read between its two functions, the second would keep the first's name.
    top.stalled(|| _ = scratch.sh("echo > gate; until [ -e done ]; do sleep 0.05; done"));
    wait_until("the names", || {
        let output = top.stdout_so_far();
        let in_kernel = |line: &str| line.contains("[kernel.kallsyms]") && line.contains("chacha");
        output.contains("] first") && output.contains("] second") && output.lines().any(in_kernel)
    });
}

#[test]
fn a_jit_map_that_comes_late_is_read() {
    let scratch = Scratch::new();
    let [source, header] = ["jit.c", "burn.h"].map(|it| workload_source(it).display().to_string());
    scratch.sh(&format!("cp '{source}' .; sed 's/+ 0.1;/+ 600;/' '{header}' > burn.h; cc jit.c"));
    let target = scratch.spawn("exec ./a.out map");
    let map = format!("/tmp/perf-{}.map", target.pid());
    scratch.sh(&format!("until grep -qs loop {map}; do sleep 0.05; done; mv {map} map"));
    let top = top(&scratch, &format!("-d 0.1 -F 499 -e cpu-clock:u -p {}", target.pid()));
    wait_for_table(&top, "the code", |it| it.contains("[JIT]") && it.contains("[unknown]"));
    fs::copy(scratch.path("map"), &map).unwrap();
    wait_for_table(&top, "its name", |table| table.contains("generated loop"));
    fs::remove_file(map).unwrap();
}

#[test]
fn each_member_of_a_sampled_group_has_a_table() {
    let scratch = Scratch::new().with_workload("spin");
    let (_target, tids) = spin(&scratch);
    let top = top(
        &scratch,
        &format!("-d 0.2 -c 1000000 -e '{{cpu-clock,task-clock}}:Su' -t {}", tids[0]),
    );
    wait_for_table(&top, "the member", |it| it.contains("task-clock") && it.contains("leaf_six"));
}

#[test]
fn lost_samples_are_shown() {
    // These samples take 128 MB, and a ring holds 16 MiB at most.
    let scratch = Scratch::new().with_workload("counted");
    let target = gated(&scratch, "exec ./counted 1 2000");
    let flags = "-d 0.1 -c 1 -e page-faults:u --call-graph unwind,64000";
    let top = top(&scratch, &format!("{flags} -p {}", target.pid()));
    top.stalled(|| {
        scratch.sh("echo > gate");
        target.wait().success();
    });
    let output = top.wait().success().stdout;
    let table = output.rsplit("\n\n").nth(1).unwrap();
    let (samples, lost) = (count(table, "samples"), count(table, "lost"));
    assert!(lost > 1000 && samples + lost >= 2000, "{table}");
}

#[test]
fn names_are_not_control_codes() {
    let scratch = with_named(Scratch::new());
    let target = scratch.spawn(hostile_program(&scratch));
    let top = top(&scratch, &format!("--by-thread -g -d 0.3 -e cpu-clock:u -p {}", target.pid()));
    wait_for_table(&top, "the function", |table| table.contains(r"bad\x1b[2J\xc2\x9bna\x0ame"));
    assert!(!top.stdout_so_far().contains(|c: char| c.is_control() && c != '\n'));
}

#[test]
fn it_ends_on_time_and_is_quiet_on_a_closed_pipe() {
    let scratch = Scratch::new();
    let output = scratch.sh("prec top -e cpu-clock:u -d 1000 --duration 0.2");
    assert_eq!(output.matches(" samples, ").count(), 1, "{output}");
    let ended = scratch.run("prec top -e cpu-clock:u -d 0.05 -p $$ | head -1").success();
    assert_eq!(ended.stderr, "");
    let on_terminal = scratch.sh("script -qec 'prec top --stdio --duration 0.1 -p $$' /dev/null");
    assert!(on_terminal.contains("Function") && !on_terminal.contains('\x1b'), "{on_terminal}");
    scratch.run("prec top --duration 0.1 -p $$ > /dev/full").exits(1).says("No space left");
}

#[test]
fn mistakes_are_refused() {
    let scratch = Scratch::new();
    for (flags, code, text) in [
        ("-d 0", 2, "above zero"),
        ("-E 0", 2, "--entries"),
        ("-F 99 -c 5", 2, "cannot be used with"),
        ("-K -U", 2, "cannot be used with"),
        ("-s colour", 2, "possible values"),
        ("-a -p 1", 2, "cannot be used with"),
        ("-p 4194305", 1, "4194305"),
        ("-C 4000", 1, "CPU 4000"),
        ("--symfs missing", 1, "missing"),
        ("--call-graph guess", 2, "unwind[,SIZE]"),
    ] {
        scratch.run(&format!("prec top --duration 1 {flags}")).exits(code).says(text);
    }
}
