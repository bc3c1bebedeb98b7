//! Events, rates, call graphs, and what an ordinary user gets.

use crate::attributes::stored;
use crate::harness::*;
use crate::support::{AS_NOBODY, Scratch, has_pmu};

fn paranoid_level() -> i32 {
    std::fs::read_to_string("/proc/sys/kernel/perf_event_paranoid").unwrap().trim().parse().unwrap()
}

#[test]
fn the_default_is_cycles_or_else_the_timer_at_4000_hertz() {
    let scratch = with_spin();
    let said = scratch.run("prec ./spin 1 0.3").success().stderr;
    let name = info(&scratch, "perf.data")["events"][0]["name"].as_str().unwrap().to_owned();
    if has_pmu() {
        assert!(name.contains("cycles"), "{name}");
    } else {
        assert_eq!((name.as_str(), said.matches("cpu-clock").count()), ("cpu-clock", 1), "{said}");
        scratch.run("prec -e instructions -o no true").exits(1).says("instructions").says("no PMU");
    }
    assert_about(work_by_name(&samples(&scratch, ""))["worker-0"], 0.3 * 4000.0);
    assert_eq!(scratch.run("prec -q true").success().stderr, "");
}

#[test]
fn each_event_of_a_list_gets_its_own_samples_and_privilege() {
    let scratch = with_spin();
    scratch.sh("prec -e cpu-clock:u,page-faults -e task-clock:k -F 2000 -o out/ sh -c './spin 1 0.2; dd if=/dev/zero of=/dev/null bs=1M count=2000'");
    let script = scratch.sh("perf script -i out -F event,ip");
    let addresses = |event: &str| -> Vec<_> {
        let lines =
            script.lines().filter_map(|line| line.trim().strip_prefix(event)?.strip_prefix(": "));
        lines.map(|ip| u64::from_str_radix(ip.trim(), 16).unwrap()).collect()
    };
    let info = info(&scratch, "out");
    for (index, name) in ["cpu-clock:u", "page-faults", "task-clock:k"].into_iter().enumerate() {
        assert_eq!(info["events"][index]["name"], name);
        assert_eq!(info["events"][index]["samples"], addresses(name).len());
        assert!(!addresses(name).is_empty());
    }
    assert!(addresses("cpu-clock:u").iter().all(|ip| ip >> 63 == 0));
    assert!(addresses("task-clock:k").iter().all(|ip| ip >> 63 == 1));
}

#[test]
fn a_period_counts_events() {
    let scratch = with_spin();
    scratch.sh("prec -e cpu-clock -c 500000 ./spin 1 0.3");
    assert_workers(&samples(&scratch, ""), &[0], 0.3);
    assert_eq!(scratch.sh("perf script -F period | sort -u").trim(), "500000");
}

#[test]
fn a_frequency_stops_at_the_kernels_limit() {
    let scratch = Scratch::new();
    // The kernel can lower its limit at any time, but never raises it.
    let limit = || {
        scratch.sh("cat /proc/sys/kernel/perf_event_max_sample_rate").trim().parse::<u64>().unwrap()
    };
    for (flag, notice) in [("max", "kernel's limit"), ("99999999", "perf_event_max_sample_rate")] {
        let before = limit();
        scratch.run(&format!("prec -e cpu-clock -F {flag} true")).success().says(notice);
        assert!(
            (limit()..=before)
                .contains(&stored(&scratch, "perf.data")[0]["sample_period"].parse().unwrap())
        );
    }
    scratch.run("prec -F 99999999 --strict-freq true").exits(1).says("perf_event_max_sample_rate");
}

#[test]
fn call_graphs_reach_the_threads_first_function() {
    for flags in
        ["-g", "--call-graph fp", "--call-graph dwarf", "--call-graph dwarf,16384 -g -z -M"]
    {
        let scratch = with_spin();
        scratch.sh(&format!("prec -e cpu-clock:u -F 500 {flags} ./spin 1 0.2"));
        let script = scratch.sh("perf script --no-inline -F ip,sym");
        let in_leaves: Vec<_> =
            script.split("\n\n").filter(|stack| stack.contains("leaf_")).collect();
        let whole = in_leaves
            .iter()
            .filter(|stack| stack.matches(" descend").count() >= 3 && stack.contains(" worker"));
        assert!(
            in_leaves.len() > 50 && whole.count() * 10 >= in_leaves.len() * 9,
            "{flags}:\n{script}"
        );
        assert_eq!(
            stored(&scratch, "perf.data")[0].contains_key("sample_stack_user"),
            flags.contains("dwarf")
        );
    }
}

#[test]
fn compression_shrinks_a_recording_and_a_level_is_stored() {
    let scratch = with_spin();
    for (flag, name) in
        [("", "plain"), ("-z", "1"), ("-z=4", "4"), ("-z5", "5"), ("--compression-level=6", "6")]
    {
        scratch.sh(&format!(
            "prec -e cpu-clock -F 1000 --call-graph dwarf {flag} -o {name} ./spin 1 0.1"
        ));
        let size = |name| scratch.path(name).metadata().unwrap().len();
        if name != "plain" {
            assert!(size(name) * 5 < size("plain"));
            assert!(
                scratch
                    .sh(&format!("perf report --header-only -i {name}"))
                    .contains(&format!("Zstd, level = {name},"))
            );
        }
    }
}

#[test]
fn the_ring_size_can_be_set_but_not_below_a_sample() {
    let scratch = Scratch::new();
    scratch.run("prec -v -m 200K true").success().says("sample rings of 256 KiB");
    scratch.run("prec -m 1 --call-graph dwarf,60000 true").exits(2).says("too small");
}

#[test]
fn an_ordinary_user_gets_what_the_paranoid_level_allows() {
    let scratch = with_spin().open_to_all();
    let level = paranoid_level();
    let found = format!("perf_event_paranoid is {level}");
    let own = scratch.run(&format!("ulimit -l 64; {AS_NOBODY} ./prec -F 2000 ./spin 1 0.2"));
    if level > 2 && own.code != Some(0) {
        own.exits(1).says(&found).says("sysctl");
        return;
    }
    let said = own.success().says("locked-memory limit").stderr;
    assert_eq!(said.matches("user space only").count(), usize::from(level >= 2), "{said}");
    assert_workers(&samples(&scratch, "-f"), &[0], 0.2);
    for (flags, allowed_at) in
        [("-a", 0), ("-e cpu-clock:k", 1), ("-e cs:kh", 1), ("--all-kernel", 1)]
    {
        let ended = scratch.run(&format!("{AS_NOBODY} ./prec {flags} -m 8 -o other true"));
        if level > allowed_at {
            ended.exits(1).says(&found).says(&format!("perf_event_paranoid={allowed_at}"));
        } else {
            ended.success();
        }
    }
    let roots = scratch.spawn("exec sleep 1000");
    let line = format!("{AS_NOBODY} ./prec -m 8 -p {} true", roots.pid());
    scratch.run(&line).exits(1).says(&format!("process {}: it belongs to user 0", roots.pid()));
    scratch
        .run(&format!("ulimit -l 64; {AS_NOBODY} ./prec -m 1G true"))
        .exits(1)
        .says("`ulimit -l` is 64 KiB");
}
