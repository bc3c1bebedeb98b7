//! The events that have the same name on every machine.

use prec_kernel_abi::attr::Attr;
use prec_kernel_abi::attr::event_type::{HARDWARE, HW_CACHE, SOFTWARE};

use super::Timer;

/// Names, the usual one first, with the type and the config.
pub(super) const NAMED: &[(&[&str], u32, u64)] = &[
    (&["cycles", "cpu-cycles"], HARDWARE, 0),
    (&["instructions"], HARDWARE, 1),
    (&["cache-references"], HARDWARE, 2),
    (&["cache-misses"], HARDWARE, 3),
    (&["branches", "branch-instructions"], HARDWARE, 4),
    (&["branch-misses"], HARDWARE, 5),
    (&["bus-cycles"], HARDWARE, 6),
    (&["stalled-cycles-frontend", "idle-cycles-frontend"], HARDWARE, 7),
    (&["stalled-cycles-backend", "idle-cycles-backend"], HARDWARE, 8),
    (&["ref-cycles"], HARDWARE, 9),
    (&["cpu-clock"], SOFTWARE, 0),
    (&["task-clock"], SOFTWARE, 1),
    (&["page-faults", "faults"], SOFTWARE, 2),
    (&["context-switches", "cs"], SOFTWARE, 3),
    (&["cpu-migrations", "migrations"], SOFTWARE, 4),
    (&["minor-faults"], SOFTWARE, 5),
    (&["major-faults"], SOFTWARE, 6),
    (&["alignment-faults"], SOFTWARE, 7),
    (&["emulation-faults"], SOFTWARE, 8),
    (&["dummy"], SOFTWARE, 9),
    (&["bpf-output"], SOFTWARE, 10),
    (&["cgroup-switches"], SOFTWARE, 11),
];

pub(super) const TIMERS: &[(&str, Timer)] = &[
    ("duration_time", Timer::Elapsed),
    ("user_time", Timer::User),
    ("system_time", Timer::System),
];

/// The spellings of each part of a cache event. A part's index is its number in the config.
const CACHES: &[&[&str]] = &[
    &["L1-dcache", "l1-d", "l1d", "L1-data"],
    &["L1-icache", "l1-i", "l1i", "L1-instruction"],
    &["LLC", "L2"],
    &["dTLB", "d-tlb", "Data-TLB"],
    &["iTLB", "i-tlb", "Instruction-TLB"],
    &["branch", "bpu", "btb", "bpc"],
    &["node"],
];
const OPERATIONS: &[&[&str]] = &[
    &["load", "loads", "read"],
    &["store", "stores", "write"],
    &["prefetch", "prefetches", "speculative-read", "speculative-load"],
];
const RESULTS: &[&[&str]] = &[&["refs", "Reference", "ops", "access"], &["misses", "miss"]];

/// A hardware, software or cache event, with its name in the proper letter case.
pub(super) fn find(name: &str) -> Option<(String, Attr)> {
    let named = NAMED.iter().find_map(|&(names, event_type, config)| {
        let proper = names.iter().find(|known| known.eq_ignore_ascii_case(name))?;
        Some(((*proper).to_owned(), Attr::new(event_type, config)))
    });
    named.or_else(|| cache_event(name))
}

/// `CACHE[-OPERATION][-RESULT]`, where the last two may come in either order.
fn cache_event(name: &str) -> Option<(String, Attr)> {
    let mut rest = name;
    let mut spelling = Vec::new();
    let mut take = |table: &[&[&'static str]]| {
        let mut words =
            (0u64..).zip(table).flat_map(|(n, words)| words.iter().map(move |w| (n, *w)));
        let (number, word, after) = words.find_map(|(number, word)| {
            let (front, after) = rest.split_at_checked(word.len())?;
            let after = if after.is_empty() { after } else { after.strip_prefix('-')? };
            front.eq_ignore_ascii_case(word).then_some((number, word, after))
        })?;
        rest = after;
        spelling.push(word);
        Some(number)
    };
    let cache = take(CACHES)?;
    let (early, result) = (take(OPERATIONS), take(RESULTS).unwrap_or(0));
    let operation = early.or_else(|| take(OPERATIONS)).unwrap_or(0);
    let spelling = spelling.join("-");
    (spelling.len() == name.len() && has_operation(cache, operation))
        .then(|| (spelling, Attr::new(HW_CACHE, cache | operation << 8 | result << 16)))
}

/// Nothing stores to the instruction cache, and the iTLB and the branch predictor are only read.
fn has_operation(cache: u64, operation: u64) -> bool {
    !matches!((cache, operation), (1, 1) | (4 | 5, 1 | 2))
}

/// The usual name of each cache event.
pub(super) fn cache_names() -> impl Iterator<Item = String> {
    let of_cache = |cache: &'static [&str]| {
        OPERATIONS.iter().flat_map(|operation| {
            [
                format!("{}-{}", cache[0], operation[1]),
                format!("{}-{}-misses", cache[0], operation[0]),
            ]
        })
    };
    CACHES.iter().copied().flat_map(of_cache).filter(|name| cache_event(name).is_some())
}

/// Every name that is worth suggesting.
pub(super) fn names() -> impl Iterator<Item = String> {
    let named = NAMED.iter().flat_map(|entry| entry.0).chain(TIMERS.iter().map(|timer| &timer.0));
    named.map(|&name| name.to_owned()).chain(cache_names())
}

/// The config of `rNNN` or `r0xNNN`.
pub(super) fn raw_config(name: &str) -> Option<u64> {
    let digits = name.strip_prefix(['r', 'R'])?;
    u64::from_str_radix(digits.strip_prefix("0x").unwrap_or(digits), 16).ok()
}
