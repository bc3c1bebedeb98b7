//! The names that perf gives to events when a recording has none.

use prec_kernel_abi::attr::{Attr, Flags, event_type};

const HARDWARE: &[&str] = &[
    "cycles",
    "instructions",
    "cache-references",
    "cache-misses",
    "branches",
    "branch-misses",
    "bus-cycles",
    "stalled-cycles-frontend",
    "stalled-cycles-backend",
    "ref-cycles",
];
const SOFTWARE: &[&str] = &[
    "cpu-clock",
    "task-clock",
    "page-faults",
    "context-switches",
    "cpu-migrations",
    "minor-faults",
    "major-faults",
    "alignment-faults",
    "emulation-faults",
    "dummy",
    "bpf-output",
    "cgroup-switches",
];
const CACHES: &[&str] = &["L1-dcache", "L1-icache", "LLC", "dTLB", "iTLB", "branch", "node"];
const CACHE_OPERATIONS: &[[&str; 2]] =
    &[["loads", "load-misses"], ["stores", "store-misses"], ["prefetches", "prefetch-misses"]];

pub(super) fn of(attr: &Attr) -> String {
    // On a hybrid CPU, the high half names the PMU.
    let config = attr.config as u32 as usize;
    let base = match attr.event_type {
        event_type::HARDWARE => HARDWARE.get(config).unwrap_or(&"unknown-hardware").to_string(),
        event_type::SOFTWARE => SOFTWARE.get(config).unwrap_or(&"unknown-software").to_string(),
        event_type::HW_CACHE => cache(config).unwrap_or_else(|| "invalid-cache".to_owned()),
        event_type::RAW => format!("raw {:#x}", attr.config),
        event_type::BREAKPOINT => {
            let access = letters([1, 2, 4].map(|bit| attr.bp_type & bit != 0), "rwx");
            format!("mem:{:#x}:{access}", attr.config1)
        }
        event_type::TRACEPOINT => return "unknown tracepoint".to_owned(),
        other => return format!("unknown attr type: {other}"),
    };
    let modifiers = modifiers(attr);
    if modifiers.is_empty() { base } else { format!("{base}:{modifiers}") }
}

fn cache(config: usize) -> Option<String> {
    let operation = CACHE_OPERATIONS.get(config >> 8 & 0xff)?.get(config >> 16 & 0xff)?;
    Some(format!("{}-{operation}", CACHES.get(config & 0xff)?))
}

fn letters<const N: usize>(chosen: [bool; N], all: &str) -> String {
    all.chars().zip(chosen).filter_map(|(letter, chosen)| chosen.then_some(letter)).collect()
}

fn modifiers(attr: &Attr) -> String {
    let counts = |exclusion| !attr.flags.contains(exclusion);
    let levels = [Flags::EXCLUDE_KERNEL, Flags::EXCLUDE_USER, Flags::EXCLUDE_HV].map(counts);
    let [host, guest] = [Flags::EXCLUDE_HOST, Flags::EXCLUDE_GUEST].map(counts);
    let narrowed = levels.contains(&false);
    let mut text = if narrowed { letters(levels, "kuh") } else { String::new() };
    text += &"p".repeat(attr.precise_ip().into());
    // perf spells out host and guest when a plain event counts guests, or a modified one does not.
    let modified = narrowed || attr.precise_ip() > 0;
    if !host || guest != modified {
        text += &letters([host, guest], "HG");
    }
    text
}
