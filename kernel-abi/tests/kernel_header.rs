//! Sizes, offsets, bits and numbers, against the kernel's own header.

use std::fmt::Write;
use std::mem::offset_of;
use std::process::Command;

use prec_kernel_abi::attr::{
    Attr, BranchSampleType, Flags, ReadFormat, SampleType, config, event_type,
};
use prec_kernel_abi::record::{Header, misc, record_type};
use prec_kernel_abi::sample::{Branch, context};

/// Checks that each C expression has the value beside it.
fn assert_c_agrees(expected: &[(String, u64)]) {
    let mut source = String::from(
        "#include <linux/perf_event.h>\n#include <stddef.h>\n#include <stdio.h>\n\
         #define FLAGS(...) ((union { struct perf_event_attr attr; __u64 words[6]; }){{__VA_ARGS__}}).words[5]\n\
         int main(void) {\n",
    );
    for (expression, _) in expected {
        writeln!(source, "printf(\"%llu\\n\", (unsigned long long)({expression}));").unwrap();
    }
    let directory = tempfile::tempdir().unwrap();
    std::fs::write(directory.path().join("probe.c"), source + "}\n").unwrap();
    let output = Command::new("sh")
        .args(["-c", "cc probe.c -o probe && ./probe"])
        .current_dir(&directory)
        .output()
        .unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let values = String::from_utf8(output.stdout).unwrap();
    let found: Vec<_> = expected
        .iter()
        .zip(values.lines())
        .map(|((name, _), value)| (name.clone(), value.parse().unwrap()))
        .collect();
    assert_eq!(found, expected);
}

macro_rules! offsets {
    ($ours:ty, $theirs:literal: $($field:ident $(as $name:literal)?),*) => {
        [$({
            let name = [$($name,)? stringify!($field)][0];
            (format!("offsetof(struct {}, {name})", $theirs), offset_of!($ours, $field) as u64)
        }),*]
    };
}

macro_rules! constants {
    ($module:ident, $prefix:literal: $($name:ident),*) => {
        [$((concat!($prefix, stringify!($name)).to_owned(), u64::from($module::$name))),*]
    };
}

#[test]
fn structures_have_the_kernels_layout() {
    assert_c_agrees(&offsets!(Attr, "perf_event_attr":
        event_type as "type", size, config, sample_period, sample_type, read_format, wakeup_events,
        bp_type, config1, config2, branch_sample_type, sample_regs_user, sample_stack_user, clockid,
        sample_regs_intr, aux_watermark, sample_max_stack, aux_sample_size, sig_data));
    assert_c_agrees(&offsets!(Header, "perf_event_header": record_type as "type", misc, size));
    assert_c_agrees(&offsets!(Branch, "perf_branch_entry": from, to));
    assert_c_agrees(&[
        ("sizeof(struct perf_event_header)".into(), Header::SIZE as u64),
        ("sizeof(struct perf_branch_entry)".into(), size_of::<Branch>() as u64),
        ("PERF_ATTR_SIZE_VER0".into(), Attr::MIN_SIZE as u64),
        ("PERF_ATTR_SIZE_VER7".into(), offset_of!(Attr, config3) as u64),
        ("PERF_ATTR_SIZE_VER7".into(), Attr::dummy().stored_size() as u64),
    ]);
}

#[test]
fn bits_are_the_kernels() {
    let mut precise = Attr::default();
    precise.set_precise_ip(2);
    let mut expected = vec![("FLAGS(.precise_ip = 2)".to_owned(), precise.flags.bits())];
    // The oldest header that the tests support, that of Linux 6.1, lacks the bits left out here.
    expected.extend(
        (Flags::all() - Flags::DEFER_CALLCHAIN - Flags::DEFER_OUTPUT)
            .iter_names()
            .map(|(name, bit)| (format!("FLAGS(.{} = 1)", name.to_lowercase()), bit.bits())),
    );
    expected.extend(
        SampleType::all()
            .iter_names()
            .map(|(name, bit)| (format!("PERF_SAMPLE_{name}"), bit.bits())),
    );
    expected.extend(
        ReadFormat::all()
            .iter_names()
            .map(|(name, bit)| (format!("PERF_FORMAT_{name}"), bit.bits())),
    );
    let branches = (BranchSampleType::all() - BranchSampleType::COUNTERS).iter_names();
    expected.extend(branches.map(|(name, bit)| (format!("PERF_SAMPLE_BRANCH_{name}"), bit.bits())));
    assert!(expected.len() > 80);
    assert_c_agrees(&expected);
}

#[test]
fn numbers_are_the_kernels() {
    assert_c_agrees(&constants!(record_type, "PERF_RECORD_":
        MMAP, LOST, COMM, EXIT, THROTTLE, UNTHROTTLE, FORK, READ, SAMPLE, MMAP2, AUX, ITRACE_START,
        LOST_SAMPLES, SWITCH, SWITCH_CPU_WIDE, NAMESPACES, KSYMBOL, BPF_EVENT, CGROUP, TEXT_POKE,
        AUX_OUTPUT_HW_ID));
    assert_c_agrees(&constants!(misc, "PERF_RECORD_MISC_":
        CPUMODE_MASK, KERNEL, USER, HYPERVISOR, GUEST_KERNEL, GUEST_USER, MMAP_DATA, COMM_EXEC,
        FORK_EXEC, SWITCH_OUT, EXACT_IP, MMAP_BUILD_ID));
    assert_c_agrees(&constants!(event_type, "PERF_TYPE_":
        HARDWARE, SOFTWARE, TRACEPOINT, HW_CACHE, RAW, BREAKPOINT));
    assert_c_agrees(&constants!(config, "PERF_COUNT_":
        HW_CPU_CYCLES, SW_CPU_CLOCK, SW_TASK_CLOCK, SW_CONTEXT_SWITCHES, SW_CPU_MIGRATIONS, SW_DUMMY));
    assert_c_agrees(&constants!(context, "PERF_CONTEXT_":
        HV, KERNEL, USER, GUEST, GUEST_KERNEL, GUEST_USER, MAX));
}
