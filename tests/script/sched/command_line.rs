//! What `prec sched` takes, and what it refuses.

use super::{PREC, Turns};
use crate::support::Scratch;

#[test]
fn every_form_of_a_recording_gives_the_same_text() {
    let Turns { scratch, .. } = Turns::recorded(&format!("{PREC} -M"), "");
    scratch.sh("prec convert -q -o one.data && prec convert -q -z -o small.data");
    for reader in ["latency -p", "timehist -SwM"] {
        let (name, flags) = reader.split_once(' ').unwrap();
        let text = scratch.sh(&format!("prec sched {reader}"));
        assert!(text.contains("sleeper"));
        for line in [
            format!("prec sched {reader} one.data --jobs 1"),
            format!("prec sched -f -i small.data {name} {flags} --jobs 3"),
            format!("prec convert -q -o - | prec sched {reader} -i -"),
        ] {
            assert!(scratch.sh(&line) == text, "{line}");
        }
    }
}

#[test]
fn lost_samples_are_warned_of() {
    let scratch = Scratch::new().with_workload("turns");
    let _held = crate::machine();
    let stalled = "sh -c 'kill -STOP $PPID; ./turns; kill -CONT $PPID; sleep 0.1'";
    scratch.sh(&format!("prec sched record -m 1 -- {stalled}"));
    scratch.run("prec sched timehist -s").success().says("records were lost while recording");
    let ended = scratch.run("prec sched latency --json").success().says("record with larger rings");
    let json: serde_json::Value = serde_json::from_str(&ended.stdout).unwrap();
    assert!(json["lost"].as_u64().unwrap() > 400);
}

#[test]
fn a_recording_of_something_else_is_refused_with_the_remedy() {
    let scratch = Scratch::new();
    scratch.sh("prec -q -e cpu-clock true");
    for reader in ["latency", "timehist"] {
        let ended = scratch.run(&format!("prec sched {reader}")).exits(1);
        ended.says("perf.data has no scheduler events").says("record with `prec sched record`");
    }
}

#[test]
fn record_has_the_flags_of_prec_record() {
    let scratch = Scratch::new();
    scratch.sh("prec sched rec -q -z3 --no-group -e cpu-clock -F 99 -o out.data true");
    let events = scratch.sh("prec evlist -v -i out.data");
    let period = |name: &str| {
        let line = events.lines().find(|line| line.starts_with(name)).unwrap();
        line.split("sample_freq }: ").nth(1).unwrap().split(',').next().unwrap()
    };
    assert_eq!([period("sched:sched_switch:"), period("cpu-clock")], ["1", "99"]);
    scratch.run("prec sched record --kcore true").exits(2).says("perf's --kcore");
    scratch.run("prec sched record --all-user true").exits(2).says("runs in the kernel");
}

#[test]
fn all_else_of_perf_sched_is_refused_by_name() {
    let scratch = Scratch::new();
    for action in ["map", "replay", "script", "stats"] {
        let ended = scratch.run(&format!("prec sched -i perf.data {action} -x")).exits(2);
        ended.says(&format!("prec does not have perf's `sched {action}`"));
    }
    for reader in ["latency", "timehist"] {
        let help = scratch.run(&format!("perf sched {reader} -h 2>&1")).stdout;
        let words =
            help.lines().flat_map(|it| it.split_whitespace().take_while(|it| it.starts_with('-')));
        let flags: Vec<_> = words.map(|it| it.trim_end_matches(',')).collect();
        assert!(flags.len() >= 6, "{help}");
        for flag in flags {
            let said = scratch.run(&format!("prec sched {reader} {flag} -h")).stderr;
            assert!(!said.contains("unexpected"), "{reader} {flag}: {said}");
        }
    }
    scratch.run("prec sched lat -s wait").exits(2).says("choose from avg, max, switch");
}
