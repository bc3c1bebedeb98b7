//! A program with very many mappings, as a JIT compiler has, under rotation.

use rustix::process::Signal;

use crate::harness::*;
use crate::puppet::*;
use crate::support::{Scratch, wait_until};

const PAGES: u64 = 3000;
/// The least that the record of one mapping takes.
const MAPPING_SIZE: u64 = 80;

fn pieces(scratch: &Scratch) -> Vec<String> {
    listing(scratch, ".").into_iter().filter(|name| name.starts_with("out.")).collect()
}

fn mapped_pages(scratch: &Scratch, recording: &str) -> u64 {
    let line = format!("perf script --show-mmap-events -i {recording} | grep -c 'r-xp //anon'");
    scratch.sh(&line).trim().parse().unwrap()
}

#[test]
fn a_size_below_the_context_does_not_multiply_the_output() {
    let scratch = with_puppet();
    let puppet = start_puppet(&scratch, &format!("pages {PAGES} wait tick 500 5000"));
    let flags = format!("{FAULTS} -m 32K --switch-output=10K -o out -p {}", puppet.pid());
    let recorder = start_recorder(&scratch, &flags);
    release(&puppet);
    wait_until("three pieces", || pieces(&scratch).len() >= 3);
    recorder.signal(Signal::INT);
    let said = recorder.wait().success().says("and not at 10.0 KiB").stderr;
    assert_eq!(said.matches("each piece repeats").count(), 1);
    for piece in &pieces(&scratch)[1..3] {
        assert_eq!(mapped_pages(&scratch, piece), PAGES);
        let size = scratch.path(piece).metadata().unwrap().len();
        assert!(size >= 2 * PAGES * MAPPING_SIZE, "{size}");
    }
}

#[test]
fn a_late_dump_has_each_live_mapping_once() {
    let scratch = with_puppet();
    // The second step maps the same pages again.
    let puppet = start_puppet(&scratch, "wait pages 300 pages 300 wait");
    let flags = format!("{FAULTS} --overwrite --fail-on-loss -o out -p {}", puppet.pid());
    let recorder = start_recorder(&scratch, &flags);
    advance(&puppet);
    for count in 1..=2 {
        recorder.signal(Signal::USR2);
        wait_until("a dump", || pieces(&scratch).len() == count);
    }
    recorder.signal(Signal::INT);
    recorder.wait().success();
    assert_eq!(
        [mapped_pages(&scratch, &pieces(&scratch)[0]), mapped_pages(&scratch, "out")],
        [600, 300]
    );
}
