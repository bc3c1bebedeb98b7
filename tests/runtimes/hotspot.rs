//! Java's frames, from real JVMs.
#![cfg(target_arch = "x86_64")]

use std::fs;

use crate::support::{Scratch, compile, wait_until, workload_source};

const RECORD: &str = "prec --stacks -e cpu-clock:u -F 3000";
/// A busy machine gives the same number of samples, and the JVM gets no time to say goodbye.
const LIMITED: &str = "prlimit --cpu=2";
const VERSIONS: [&str; 2] = ["java17", "java21"];

fn with_class(name: &str) -> Scratch {
    let (scratch, source) = (Scratch::new(), workload_source(&format!("{name}.java")));
    scratch.sh(&format!("javac17 -J-XX:TieredStopAtLevel=1 -d . '{}'", source.display()));
    scratch
}

/// The stacks of the thread that runs `function`, from when it first does, as `outer;inner;`.
fn stacks_since(scratch: &Scratch, function: &str, least: usize) -> Vec<String> {
    let script = scratch.sh("prec script -F tid,ip,sym");
    let samples = script.split("\n\n").filter_map(|sample| {
        let (thread, frames) = sample.trim().split_once('\n')?;
        let names = frames.lines().rev().filter_map(|line| line.trim().split_once(' '));
        Some((thread.trim(), names.map(|it| format!("{};", it.1)).collect::<String>()))
    });
    let samples: Vec<_> = samples.skip_while(|it| !it.1.contains(function)).collect();
    let own = samples.iter().filter(|it| it.0 == samples[0].0).map(|it| it.1.clone());
    let stacks: Vec<_> = own.collect();
    assert!(stacks.len() > least, "{} stacks since {function}", stacks.len());
    stacks
}

fn percent(stacks: &[String], part: &str) -> f64 {
    100.0 * stacks.iter().filter(|it| it.contains(part)).count() as f64 / stacks.len() as f64
}

#[track_caller]
fn assert_split(scratch: &Scratch) {
    let stacks = stacks_since(scratch, "Split.descend", 300);
    // At first the three are not in the same tier.
    let stacks = &stacks[stacks.len() / 3..];
    let whole = "Split.main;Split.worker;Split.descend;Split.leaf_";
    let is_whole = |it: &&String| it.contains(whole) && !it.contains('[');
    let others: Vec<_> = stacks.iter().filter(|it| !is_whole(it)).collect();
    assert!(others.len() * 50 <= stacks.len(), "of {}: {others:#?}", stacks.len());
    for (leaf, expected) in [("six;", 60.0), ("three;", 30.0), ("one;", 10.0)] {
        let share = percent(stacks, &format!("{whole}{leaf}"));
        assert!((share - expected).abs() <= 3.0, "{leaf} {share}% of {}", stacks.len());
    }
    let report = scratch.sh("prec report --no-children -g none --sort sym,srcline");
    let has_line = |row: &str| row.contains("Split.leaf_three") && row.contains("Split.java:11");
    assert!(report.lines().any(has_line), "{report}");
}

#[test]
fn compiled_methods_in_a_container() {
    let scratch = with_class("Split");
    let inside =
        format!("mount -t tmpfs none /dev/shm; {LIMITED} java17 -XX:+UseG1GC Split 600; true");
    let line = format!("{RECORD} unshare -mpf --mount-proc sh -c '{inside}'");
    scratch.run(&line).success().says("-XX:+DebugNonSafepoints");
    assert_split(&scratch);
}

#[test]
fn interpreted_methods() {
    let scratch = with_class("Split");
    scratch.sh(&format!("{RECORD} sh -c '{LIMITED} java21 -Xint Split 600; true'"));
    assert_split(&scratch);
}

#[test]
fn inlined_methods_of_a_running_jvm() {
    let scratch = with_class("Split");
    // These flags only bring forward, and report, what a JVM does after some seconds.
    let jvm = scratch.spawn(&format!(
        "exec {LIMITED} java21 -XX:+UseG1GC -XX:-TieredCompilation -XX:CompileThreshold=100 -Xbatch \
         -XX:+UnlockDiagnosticVMOptions -XX:+PrintInlining Split 600"
    ));
    let is_inlined = |line: &str| line.contains("Split::leaf_one") && line.contains("inline (hot)");
    wait_until("inlining", || jvm.stdout_so_far().lines().any(is_inlined));
    scratch.sh(&format!("{RECORD} -p {}", jvm.pid()));
    assert_split(&scratch);
}

#[test]
fn calls_from_java_to_c_and_back() {
    let scratch = with_class("Bridge");
    let home = scratch.sh("dirname $(dirname $(realpath $(command -v javac17)))");
    let headers = ["", "/linux"].map(|it| format!("-I{}/include{it}", home.trim()));
    let library = compile("bridge.c", &["-O2", "-shared", "-fPIC", &headers[0], &headers[1]]);
    fs::copy(library, scratch.path("bridge.so")).unwrap();
    for java in VERSIONS {
        scratch.sh(&format!("{RECORD} {java} Bridge $PWD/bridge.so 2000"));
        let stacks = stacks_since(&scratch, "Bridge.across", 300);
        let native = "Bridge.main;Bridge.across;Java_Bridge_across;";
        let [in_c, back] =
            ["in_c;", "Bridge.back;"].map(|it| percent(&stacks, &format!("{native}{it}")));
        assert!(
            in_c > 10.0 && back > 10.0 && in_c + back > 90.0,
            "{java}: {in_c} {back} {stacks:#?}"
        );
    }
}

#[test]
fn code_that_takes_the_place_of_other_code_has_its_own_name() {
    let scratch = with_class("Churn");
    let flags = "-XX:+UnlockDiagnosticVMOptions -XX:+DebugNonSafepoints";
    let want = |number| fs::write(scratch.path("wanted"), vec![0; number]).unwrap();
    for java in [
        "java17 -XX:+UseSerialGC",
        "java21 -XX:+UseSerialGC -XX:-UsePerfData",
        "java21 -XX:+UseG1GC -XX:+ExplicitGCInvokesConcurrent",
    ] {
        scratch.sh("rm -f perf.data wanted ended");
        let prec = scratch.spawn(&format!(
            "exec prec --stacks -e cpu-clock:u -F 500 sh -c '{java} {flags} Churn 10; touch ended'"
        ));
        let wait_for_name = |number: usize| {
            let name = format!("Churn$Made{number:07}.applyAsLong");
            let recording = || fs::read(scratch.path("perf.data")).unwrap_or_default();
            wait_until(&name, || String::from_utf8_lossy(&recording()).contains(&name));
        };
        for number in 1..=2 {
            want(number);
            wait_for_name(number);
        }
        // Classes come and go unseen, first while the JVM lives on, and then before it ends.
        prec.stalled(|| {
            want(7);
            wait_until("class 7", || prec.stdout_so_far().lines().any(|it| it == "7"));
        });
        wait_for_name(7);
        prec.stalled(|| {
            want(11);
            wait_until("the JVM's end", || scratch.path("ended").exists());
        });
        assert!(!prec.wait().success().stderr.contains("safepoint"));

        let (stacks, mut numbers) = (stacks_since(&scratch, ".applyAsLong", 50), Vec::new());
        for (callers, rest) in stacks.iter().filter_map(|it| it.split_once("Churn$Made")) {
            let number: u32 = rest[..7].parse().unwrap();
            let other = if number.is_multiple_of(2) { "Churn.odd" } else { "Churn.even" };
            assert!(!callers.contains(other), "{java}: {callers}{rest}");
            numbers.push(number);
        }
        numbers.dedup();
        assert_eq!(numbers, [1, 2, 7], "{java}");
        assert!(percent(&stacks, "[unsure]") > 0.0, "{java}: {stacks:#?}");
    }
}
