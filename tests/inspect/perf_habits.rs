//! Command lines that scripts written for perf use.

use crate::support::Scratch;
use crate::{csv, unshared};

#[test]
fn cpus_are_added_up_by_cache_and_by_cluster() {
    let scratch = Scratch::new();
    let mounts = "for n in 0 1; do cpu=/sys/devices/system/cpu/cpu$n
        mkdir -p $n/topology $n/cache/index{0,1}; cd $n
        echo 0 > topology/physical_package_id; echo 7 > topology/cluster_id
        echo 2 > cache/index0/level; echo $n > cache/index0/shared_cpu_list
        echo 3 > cache/index1/level; echo 0-1 > cache/index1/shared_cpu_list
        mount --bind topology $cpu/topology; mount --bind cache $cpu/cache; cd ..; done";
    let stat = |flags: &str| {
        let line = unshared(&format!("{mounts}; prec stat -C 0,1 -e cs {flags} true"));
        scratch.run(&line).success().stderr
    };
    for (flag, expected) in [
        ("--per-cluster", "S0-D0-CLS7 2"),
        ("--per-cache", "S0-D0-L3-ID0 2"),
        ("--per-cache=l2", "S0-D0-L2-ID0 1 S0-D0-L2-ID1 1"),
        ("--per-cache=L4", "S0-D0-L-1-ID-1 2"),
    ] {
        let rows = csv(&stat(&format!("-x, {flag}")));
        let parts: Vec<_> = rows.iter().map(|row| row[..2].join(" ")).collect();
        assert_eq!(parts.join(" "), expected);
    }
    assert!(stat("-j --per-cache").starts_with(r#"{"cache" : "S0-D0-L3-ID0""#));
    scratch.run("prec stat --per-cache=L9 true").exits(2).says("expected L1");
}

#[test]
fn the_instances_of_an_uncore_pmu_can_be_kept_apart() {
    let scratch = Scratch::new();
    scratch.sh("for n in 0 1; do pmu=pmus/uncore_tick_$n; mkdir -p $pmu/events
         echo 1 > $pmu/type; echo 0 > $pmu/cpumask; echo config=0 > $pmu/events/wall; done");
    let line = "mount --bind pmus /sys/bus/event_source/devices
        prec stat -a -x, --no-merge -e tick/wall/,wall,cs true";
    let rows = csv(&scratch.run(&unshared(line)).success().stderr);
    let mut names: Vec<_> = rows.iter().map(|row| row[2].as_str()).collect();
    names.sort_unstable();
    let expected =
        "cs,uncore_tick_0/wall/,uncore_tick_1/wall/,wall [uncore_tick_0],wall [uncore_tick_1]";
    assert_eq!(names.join(","), expected);
}

#[test]
fn what_prec_lacks_is_named_and_a_program_called_record_still_runs() {
    let scratch = Scratch::new();
    scratch.run("prec stat record true").exits(127).says("perf's `stat record`");
    scratch.run("prec stat report -i -").exits(127).says("perf's `stat report`");
    scratch
        .run("ln -s /bin/false record; PATH=$PWD:$PATH prec stat record")
        .exits(1)
        .says("elapsed");
    scratch.run("prec diff a b c").exits(2).says("two sides");
}

#[test]
fn events_are_listed_by_bare_name_and_into_a_file() {
    let scratch = Scratch::new();
    assert_eq!(scratch.sh("prec list --raw-dump tool"), "duration_time system_time user_time\n");
    assert_eq!(scratch.sh("prec list -j -o events sw"), "");
    assert_eq!(scratch.json("cat events"), scratch.json("prec list -j sw"));
    scratch.run("prec -q true; prec list -o perf.data sw").exits(2).says("it is a recording");
}

#[test]
fn records_are_counted_as_perf_counts_them() {
    let scratch = Scratch::new();
    scratch.sh("prec -q -z -e faults -c 1 sh -c '/bin/true; /bin/true'");
    let counts = "--stats | grep -E ' (SAMPLE|MMAP2|COMM|FORK|EXIT) |stats:' | cut -d'(' -f1";
    let [ours, perf] = ["prec", "perf"].map(|it| scratch.sh(&format!("{it} report {counts}")));
    assert!(ours.contains("faults stats:") && ours.contains("FORK"), "{ours}");
    assert_eq!(ours, perf);
    assert!(scratch.sh("prec report --header --stats").contains("# compressed : Zstd,"));
    assert_eq!(scratch.sh("prec report --task"), scratch.sh("prec report --tasks"));
}

#[test]
fn a_sample_names_its_cgroup() {
    let scratch = Scratch::new();
    scratch.sh("prec -q --all-cgroups -e faults -c 1 true");
    let own = scratch.sh("grep -m1 perf_event /proc/self/cgroup || grep ^0: /proc/self/cgroup");
    let path = own.splitn(3, ':').last().unwrap();
    assert_eq!(scratch.sh("prec script -F cgroup | sort -u"), format!(" {path}"));
    scratch.run("prec -q true; prec script -F cgroup").exits(255).says("--all-cgroups");
}
