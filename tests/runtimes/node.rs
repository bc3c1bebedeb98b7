//! Node.js, and the interpreters that only get a notice.

use std::path::Path;

use crate::shares::assert_split;
use crate::support::{Scratch, wait_until, workload_source};

const RECORD: &str = "prec -e cpu-clock -F 999 --stacks";

#[test]
fn functions_are_named_in_every_tier_and_no_file_is_left() {
    let source = workload_source("runtimes/split.js");
    for flags in ["", "--no-opt --no-maglev --no-sparkplug"] {
        let scratch = Scratch::new();
        let command = format!("sh -c 'echo $$ >pid; exec node {flags} {source:?} 1.5'");
        let line = format!("NODE_OPTIONS=--no-warnings {RECORD} -- {command}");
        scratch.run(&line).success().says("NODE_OPTIONS='--no-warnings --perf-basic-prof");
        assert!(!Path::new(&format!("/tmp/perf-{}.map", scratch.sh("cat pid").trim())).exists());
        assert_eq!(scratch.sh("ls"), "perf.data\npid\n");
        assert_split(&scratch, ";worker;descend;");
        assert!(scratch.sh("prec script -F ip,sym,srcline").contains("split.js:19"));
    }
}

#[test]
fn a_running_process_is_told_how_to_restart() {
    let scratch = Scratch::new();
    let node = scratch.spawn("exec node -e 'console.log(1); for (;;);'");
    wait_until("Node.js", || !node.stdout_so_far().is_empty());
    scratch.run(&format!("{RECORD} -p {} -- sleep 0.3", node.pid())).success().says("restart it");
}

#[test]
fn a_map_that_the_user_asked_for_stays() {
    let scratch = Scratch::new();
    let options = "NODE_OPTIONS='--perf-basic-prof --interpreted-frames-native-stack'";
    let node = scratch.spawn(&format!("{options} exec node -e 'console.log(1); for (;;);'"));
    wait_until("Node.js", || !node.stdout_so_far().is_empty());
    let said = scratch.run(&format!("{RECORD} -p {} -- sleep 0.3", node.pid())).success().stderr;
    assert!(!said.contains("restart it"), "{said}");
    std::fs::remove_file(format!("/tmp/perf-{}.map", node.pid())).unwrap();
}

#[test]
fn perl_is_said_to_have_only_native_stacks() {
    let line = format!("{RECORD} -- perl -e '1 while (times)[0] < 0.3'");
    Scratch::new().run(&line).success().says("Perl has only native stacks");
}
