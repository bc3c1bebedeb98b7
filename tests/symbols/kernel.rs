//! Which kernel's symbols a recording gets.

use std::fs;

use crate::*;

const KERNEL: &str = "--dsos [kernel.kallsyms]";

/// A recording with time in the kernel, as a single file, and its report.
fn recorded() -> (Scratch, Counts) {
    let scratch = Scratch::new();
    scratch.sh(&format!("{} -o app && {PERF_RECORD} -N ./app", cc("calls.c")));
    let report =
        Report::of(&scratch, "dso,sym", KERNEL).agrees_with_perf(&scratch, "[kernel.kallsyms]");
    (scratch, report.counts)
}

/// Changes the kernel's build id in the recording.
fn pretend_another_kernel(scratch: &Scratch) {
    let digits = scratch.sh("perf buildid-list -k");
    let byte = |at| u8::from_str_radix(&digits[2 * at..][..2], 16).unwrap();
    let id: Vec<_> = (0..digits.trim().len() / 2).map(byte).collect();
    let mut bytes = fs::read(scratch.path("perf.data")).unwrap();
    let at = bytes.windows(id.len()).position(|window| window == id).unwrap();
    bytes[at] ^= 1;
    fs::write(scratch.path("perf.data"), bytes).unwrap();
}

#[test]
fn the_cached_list_gives_the_same_names_and_no_addresses() {
    let (scratch, expected) = recorded();
    assert_eq!(Report::of(&scratch, "dso,sym", KERNEL).counts, expected);
    let first = scratch.sh("head -n 1 .cache/prec/kernels/*");
    assert!(first.starts_with("1000 "), "{first}");
}

#[test]
fn another_kernel_needs_its_own_list_which_may_be_from_another_boot() {
    let (scratch, expected) = recorded();
    pretend_another_kernel(&scratch);
    let report =
        Report::of(&scratch, "dso,sym", KERNEL).says_once("the recording is from another kernel");
    assert!(
        report.counts.keys().all(|row| row.contains("0x") || row.contains("[unknown]")),
        "{:#?}",
        report.counts
    );

    let moved = |line: &str| {
        let (address, rest) = line.split_once(' ').unwrap();
        format!(
            "{:016x} {rest}\n",
            u64::from_str_radix(address, 16).unwrap().saturating_sub(0x60_0000)
        )
    };
    let list: String = fs::read_to_string("/proc/kallsyms").unwrap().lines().map(moved).collect();
    fs::write(scratch.path("moved"), list).unwrap();
    assert_eq!(
        Report::of(&scratch, "dso,sym", &format!("{KERNEL} --kallsyms moved")).counts,
        expected
    );
}
