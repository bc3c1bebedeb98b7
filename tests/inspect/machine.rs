//! `prec list`, `prec doctor` and `prec version`.

use serde_json::Value;

use crate::support::{AS_NOBODY, Scratch};
use crate::{csv, has_pmu, mount_hybrid_sysfs, unshared};

/// Leaves a mount namespace without tracefs.
const UNMOUNT: &str = "umount -a -l -t tracefs,debugfs";

fn listed(scratch: &Scratch, line: &str) -> Vec<String> {
    let list = scratch.json(&unshared(line));
    list["events"]
        .as_array()
        .unwrap()
        .iter()
        .map(|event| event["name"].as_str().unwrap().to_owned())
        .collect()
}

fn check<'a>(report: &'a Value, name: &str) -> &'a Value {
    report["checks"].as_array().unwrap().iter().find(|check| check["name"] == name).unwrap()
}

#[test]
fn what_is_listed_can_be_counted() {
    let scratch = Scratch::new();
    let names = listed(&scratch, "prec list --json hw sw cache tool");
    assert!(names.contains(&"page-faults".to_owned()));
    assert_eq!(names.contains(&"instructions".to_owned()), has_pmu());
    let rows =
        csv(&scratch.run(&format!("prec stat -x, -e {} true", names.join(","))).success().stderr);
    assert!(
        rows.len() >= names.len() && rows.iter().all(|row| row[0] != "<not supported>"),
        "{rows:?}"
    );
}

#[test]
fn tracepoints_are_those_that_perf_lists() {
    let scratch = Scratch::new();
    let perf = scratch.sh(&unshared("perf list --raw-dump tracepoint"));
    let mut perf: Vec<_> = perf.split_whitespace().collect();
    perf.sort_unstable();
    assert!(perf.contains(&"sched:sched_switch"));
    assert_eq!(listed(&scratch, "prec list --json tracepoint"), perf);
}

#[test]
fn a_pattern_is_a_glob_or_part_of_a_name() {
    let scratch = Scratch::new();
    assert_eq!(
        listed(&scratch, "prec list --json 'M??OR-faults'"),
        ["major-faults", "minor-faults"]
    );
    assert_eq!(listed(&scratch, "prec list --json ed:sched_switc"), ["sched:sched_switch"]);
    assert!(scratch.sh("prec list sw").contains("context-switches OR cs "));
    assert_eq!(scratch.run(&unshared("prec list nonsense")).success().says("no event").stdout, "");
    assert_eq!(scratch.sh(&unshared("prec list | head -1 | wc -l")), "1\n");
}

#[test]
fn a_hybrid_processor_has_rows_and_aliases_for_each_pmu() {
    let scratch = Scratch::new();
    let mount = mount_hybrid_sysfs(&scratch);
    let list = scratch.json(&unshared(&format!("{mount} && prec list --json pmu")));
    assert_eq!(list["events"][1]["name"], "cpu_core/slow-things/");
    assert_eq!(list["events"][1]["encoding"], "cpu_core/event=0xcd,umask=0x1,ldlat=3/");
    let text = scratch
        .run(&unshared(&format!("{mount} && prec stat -x, -a -A -e cycles true")))
        .success()
        .stderr;
    let rows: Vec<_> = csv(&text).iter().map(|row| format!("{} {}", row[0], row[3])).collect();
    assert_eq!(rows, ["CPU0 cpu_core/cycles/", "CPU1 cpu_atom/cycles/"]);
}

#[test]
fn tracefs_is_found_anywhere_or_its_absence_explained() {
    let scratch = Scratch::new().open_to_all();
    let elsewhere = "mkdir 'a b' && mount -t tracefs none 'a b' && prec list 'sched:*' && grep -c tracefs /proc/mounts";
    let text = scratch.sh(&unshared(&format!("{UNMOUNT}; {elsewhere}")));
    assert!(text.contains("sched:sched_switch") && text.ends_with("\n1\n"), "{text}");
    let as_nobody =
        |arguments| scratch.run(&unshared(&format!("{UNMOUNT}; {AS_NOBODY} ./prec {arguments}")));
    as_nobody("stat -e sched:sched_switch true").exits(1).says("sudo mount -t tracefs");
    as_nobody("list tracepoint").exits(1).says("sudo mount -t tracefs");
    as_nobody("list").success().says("tracepoint events are not listed");
}

#[test]
fn the_doctor_agrees_with_what_perf_can_do() {
    let scratch = Scratch::new().open_to_all();
    for user in ["", AS_NOBODY] {
        let report = scratch.json(&unshared(&format!("{user} ./prec doctor --json")));
        assert_eq!(
            report["perf_event_paranoid"].to_string(),
            scratch.sh("cat /proc/sys/kernel/perf_event_paranoid").trim()
        );
        let counts = |flags| format!("perf stat -x, {flags} true 2>&1 | grep '^[0-9]'");
        for (name, attempt) in [
            ("own_processes", counts("-e cpu-clock:u")),
            ("kernel_samples", counts("-e cpu-clock:k") + " | grep -v :ku"),
            ("system_wide", counts("-a -e cpu-clock:u")),
            ("pmu", counts("-e cycles:u")),
            ("tracefs", counts("-e sched:sched_switch")),
            ("branch_stacks", "perf record -b -e cycles:u -o /dev/null true".to_owned()),
            ("kernel_symbols", "grep -m1 -v '^0* ' /proc/kallsyms".to_owned()),
        ] {
            let works = scratch.run(&unshared(&format!("{user} {attempt}"))).code == Some(0);
            let check = check(&report, name);
            assert_eq!(check["ok"], works, "{user} {check}");
            assert_eq!(check["fix"].is_null(), works, "{user} {check}");
        }
    }
}

#[test]
fn the_doctor_notices_low_limits() {
    let scratch = Scratch::new().open_to_all();
    let line = format!("ulimit -n 100 -l 0; {AS_NOBODY} ./prec doctor");
    let report = scratch.json(&format!("{line} --json"));
    assert_eq!(check(&report, "descriptor_limit")["ok"], false);
    let allowance: u64 =
        scratch.sh("cat /proc/sys/kernel/perf_event_mlock_kb").trim().parse().unwrap();
    if allowance < 1024 && report["perf_event_paranoid"] != -1 {
        assert_eq!(check(&report, "locked_memory")["ok"], false);
    }
    let text = scratch.sh(&line);
    assert!(text.contains("100 descriptors") && text.contains("fix: run `sudo prlimit"), "{text}");
    assert_eq!(check(&scratch.json(&unshared("prec doctor --json")), "locked_memory")["ok"], true);
}

#[test]
fn build_options_are_in_the_form_that_wrappers_search() {
    let scratch = Scratch::new();
    let zstd =
        |tool| scratch.sh(&format!("{tool} version --build-options | grep zstd: | cut -d'#' -f1"));
    assert_eq!(zstd("prec"), zstd("perf"));
    assert!(zstd("prec").contains("zstd: [ on  ]"));
    assert_eq!(scratch.sh("prec version"), format!("prec version {}\n", env!("CARGO_PKG_VERSION")));
}
