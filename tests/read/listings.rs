//! `evlist` and `buildid-list`, against stock perf.

use crate::support::Scratch;
use crate::{WORK, recorded_by_perf};

#[track_caller]
fn same_as_perf(scratch: &Scratch, arguments: &str) -> String {
    let ours = scratch.sh(&format!("prec {arguments}"));
    assert_eq!(ours, scratch.sh(&format!("perf {arguments}")), "{arguments}");
    ours
}

#[test]
#[ignore = "needs scripts/test"]
fn evlist_prints_what_perf_prints() {
    let scratch = recorded_by_perf(
        "-e '{task-clock:u,faults/period=9/}' -d -W -k monotonic --call-graph dwarf,512",
    );
    assert_eq!(same_as_perf(&scratch, "evlist -f").lines().count(), 3);
    assert_eq!(same_as_perf(&scratch, "evlist -g").lines().count(), 2);
    same_as_perf(&scratch, "evlist -F");
    // Later releases of perf changed this text.
    if scratch.sh("perf version").contains("version 6.1.") {
        same_as_perf(&scratch, "evlist -v");
    }
    assert!(scratch.sh("prec evlist -v").contains("sample_stack_user: 512, clockid: 1"));
}

#[test]
#[ignore = "needs scripts/test"]
fn buildid_list_prints_what_perf_prints_from_a_table_or_from_mappings() {
    for flags in ["", "--buildid-all", "--buildid-mmap"] {
        let scratch = recorded_by_perf(flags);
        let program = scratch.sh("realpath $(which sha256sum)");
        let id = same_as_perf(&scratch, &format!("buildid-list -i {}", program.trim()));
        let line = format!("{} {program}", id.trim());
        scratch.sh("prec convert -z -o dir/");
        for arguments in ["-f", "-H", "-i dir"] {
            let list = same_as_perf(&scratch, &format!("buildid-list {arguments}"));
            assert!(list.contains(&line), "{flags} {arguments}: {list}");
        }
    }
}

#[test]
#[ignore = "needs scripts/test"]
fn buildid_list_prints_what_perf_prints_for_precs_recording() {
    let scratch = Scratch::new();
    scratch.sh(&format!("prec -q -M -o perf.data -- {WORK}"));
    let list = same_as_perf(&scratch, "buildid-list");
    assert!(
        list.lines().any(|line| line.ends_with("/sha256sum") && !line.starts_with(' ')),
        "{list}"
    );
}

#[test]
#[ignore = "needs scripts/test"]
fn buildid_list_gives_the_running_kernels_id() {
    assert!(same_as_perf(&Scratch::new(), "buildid-list -k").len() > 16);
}
