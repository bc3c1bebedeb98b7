//! Functions that have bounds, but no names.

use crate::*;

#[test]
fn a_stripped_function_is_one_row_under_its_offset() {
    let scratch = recorded();
    let named = annotated(&scratch, "hot");
    // The code of a position-independent program has its offset as its address.
    let start = *counts(&named).keys().next().unwrap();
    let samples = named["samples"].as_u64().unwrap();
    scratch.sh("strip app && rm -rf .debug");

    assert_eq!(report(&scratch, "--dsos app")[&format!("{start:#018x}")], samples);
    let said = scratch.run("prec report --stdio").success().says("--debuginfod").stderr;
    assert_eq!(said.matches("/app is stripped").count(), 1, "{said}");
    for name in [format!("{start:#x}"), format!("'[app+{start:#x}]'")] {
        assert_eq!(counts(&annotated(&scratch, &name)), counts(&named));
    }
    let folded = scratch.sh("prec export -o stacks.folded && cat stacks.folded");
    assert!(folded.contains(&format!(";[app+{start:#x}] ")), "{folded}");
    assert!(
        scratch
            .sh("prec script -G -F ip,sym,dso --dsos app")
            .lines()
            .all(|it| it.contains("[unknown]"))
    );
    let profile = prec::profile::Reader::new().read(scratch.path("perf.data")).unwrap();
    let frames = profile.events()[0].stacks().iter().filter_map(|stack| stack.frames().next());
    let mut offsets = Vec::new();
    for frame in frames.filter(|it| it.object().is_some_and(|path| path.ends_with("/app"))) {
        assert_eq!(frame.function(), None);
        offsets.push(frame.offset());
    }
    assert!(counts(&named).iter().all(|(address, &count)| count == 0 || offsets.contains(address)));

    let row = format!("{start:#018x}");
    assert!(scratch.sh("prec diff --all perf.data perf.data").contains(&row));
    scratch.sh(&format!(
        "mkdir new && {CC} -s -O1 -DNAME=hot named.c -o new/app && {RECORD} -o new.data new/app"
    ));
    let rebuilt = scratch.sh("prec diff --all --dsos app perf.data new.data");
    assert!(rebuilt.contains("[unknown]") && !rebuilt.contains("0x0000"), "{rebuilt}");
}

#[test]
fn top_groups_a_stripped_function_too() {
    let scratch = recorded();
    let start = *counts(&annotated(&scratch, "hot")).keys().next().unwrap();
    scratch.sh("strip app && rm -rf .debug");
    let busy = scratch.spawn("while :; do ./app; done");
    let line = format!("prec top --stdio -e cpu-clock -F 4000 -p {} --duration 1", busy.pid());
    let ended = scratch.run(&line).success().says("/app is stripped");
    assert!(ended.stdout.contains(&format!("{start:#018x}")), "{}", ended.stdout);
}
