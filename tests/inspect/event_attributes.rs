//! Each kind of event syntax gives the attribute, and the name, that stock perf gives.

use crate::attributes::{assert_same_attempted, assert_same_stored};
use crate::support::Scratch;
use crate::{has_pmu, mount_hybrid_sysfs};

/// Compares whole recordings, so the kernel must accept every line.
#[track_caller]
fn assert_same_recordings(lines: &[&str]) {
    let scratch = Scratch::new();
    for flags in lines {
        assert_same_stored(&scratch, "unshare -m", flags);
        let describe = |file| {
            scratch.sh(&format!(
                "perf evlist -i {file} | grep -v ^dummy; perf evlist -g -i {file} | grep -v ^dummy"
            ))
        };
        assert_eq!(describe("ours"), describe("theirs"), "names and groups for `{flags}`");
    }
}

#[test]
fn modifiers() {
    let list = "u k h uk kh G H GH uG Gu kH uH I D e S P p ppp pG Hp upp".replace(' ', ",faults:");
    assert_same_recordings(&[&format!("-i -e faults,faults:{list}")]);
}

#[test]
fn groups() {
    assert_same_recordings(&[
        // perf 6.1 never lets such a group be inherited.
        "-i -e '{cpu-clock,faults}:S'",
        "-i -e '{cpu-clock,faults,cs}:Su' -c 100000",
        "-e 'pair{faults:k,cs}:u,task-clock,{faults,cs:G}:kD,{cs:p,faults:u}:pH'",
    ]);
}

#[test]
fn terms() {
    assert_same_recordings(&[
        "-F 99 -e faults/period=7/u,cs/freq=11/,task-clock,cs/name=switches/k",
        "-c 5 -e faults/freq=100/ -e cs -e software/config=5,period=0x10/ -e 1:6",
        "-e cs/call-graph=fp/,faults/call-graph=dwarf,stack-size=1020/,task-clock/call-graph=dwarf/",
        "-g -e cs/call-graph=no/,faults/max-stack=5/,task-clock",
    ]);
}

#[test]
fn tracepoints() {
    assert_same_recordings(&[
        "-e 'sched:sched_process_e*' -e 'sys*:sys_e[nx]???_getpgid:u' --filter 'pid == 1'",
        "-c 3 -e sched:sched_switch/call-graph=fp/,cs",
        "-F 50 -e sched:sched_switch:k",
    ]);
}

#[test]
fn breakpoints() {
    assert_same_recordings(&[
        "-e mem:0x1000,mem:4096/8:w:u,mem:0x2000:x",
        "-c 9 -e mem:0x1000/2:rw,mem:0x1000:u",
    ]);
}

#[test]
fn hardware_cache_and_raw_events() {
    let scratch = Scratch::new();
    let events = "instructions:upp cache-misses:P idle-cycles-backend ref-cycles/period=9/k r1a8:uG \
                  L1-dcache-load-misses l1i-prefetch-miss:u LLC-stores dTLB-misses-write iTLB branch-loads node-prefetches";
    for event in events.split_whitespace() {
        assert_same_attempted(&scratch, "", &format!("-e {event}"));
    }
    if has_pmu() {
        assert_same_stored(&scratch, "", "-i -e '{instructions,branches}:uS'");
    } else {
        scratch.run("prec record -e LLC-loads true").exits(1).says("cannot count it");
    }
}

#[test]
fn pmu_terms_and_hybrid_processors() {
    let scratch = Scratch::new();
    let prefix = format!("unshare -m sh -c '{} && exec \"$@\"' -", mount_hybrid_sysfs(&scratch));
    for event in [
        "cpu_atom/event=0x1c2,umask=3,inv,name=x/u",
        "cpu_core/slow-things/pp",
        "cpu_core/slow-things,ldlat=31,period=2003/",
        "cpu_atom/config=0x11,config1=2,config2=3/",
        "cpu_atom/r1a8/",
        "cpu_atom/instructions/",
    ] {
        assert_same_attempted(&scratch, &prefix, &format!("-e {event}"));
    }
}
