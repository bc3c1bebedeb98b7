//! The figure that is shown beside a count, such as instructions per cycle.

use std::collections::BTreeMap;

use prec_kernel_abi::attr::Flags;
use prec_kernel_abi::attr::event_type::{HARDWARE, HW_CACHE};

use super::tally::{Column, CountRow, CountValue};
use super::topdown;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Ratio {
    pub value: f64,
    pub decimals: usize,
    pub is_percent: bool,
    pub unit: &'static str,
}

/// An event's type, and its config without the PMU's number.
type GenericId = (u32, u64);

const CYCLES: GenericId = (HARDWARE, 0);
const INSTRUCTIONS: GenericId = (HARDWARE, 1);
const MISSES: u64 = 1 << 16;

/// A part, its whole, and what to call the percentage.
const SHARES: &[(GenericId, GenericId, &str)] = &[
    ((HARDWARE, 3), (HARDWARE, 2), "of all cache refs"),
    ((HARDWARE, 5), (HARDWARE, 4), "of all branches"),
    ((HARDWARE, 7), CYCLES, "frontend cycles idle"),
    ((HARDWARE, 8), CYCLES, "backend cycles idle"),
    ((HW_CACHE, MISSES), (HW_CACHE, 0), "of all L1-dcache accesses"),
    ((HW_CACHE, MISSES | 1), (HW_CACHE, 1), "of all L1-icache accesses"),
    ((HW_CACHE, MISSES | 2), (HW_CACHE, 2), "of all LL-cache accesses"),
    ((HW_CACHE, MISSES | 3), (HW_CACHE, 3), "of all dTLB cache accesses"),
    ((HW_CACHE, MISSES | 4), (HW_CACHE, 4), "of all iTLB cache accesses"),
];

/// The ratio of each row, if the counts that it needs are there.
pub(crate) fn ratios(rows: &[CountRow], elapsed_seconds: f64) -> Vec<Option<Ratio>> {
    let count = |row: &CountRow| {
        if let CountValue::Counted(series) = row.value { Some(series.mean) } else { None }
    };
    let mut scopes = BTreeMap::<_, Vec<_>>::new();
    for row in rows {
        scopes.entry(row.scope).or_default().extend(count(row).map(|count| (row.column, count)));
    }
    rows.iter()
        .map(|row| ratio(row.column, count(row)?, &scopes[row.scope], elapsed_seconds))
        .collect()
}

fn ratio(
    column: &Column,
    count: f64,
    peers: &[(&Column, f64)],
    elapsed_seconds: f64,
) -> Option<Ratio> {
    let divisor = |wanted: &dyn Fn(&Column) -> bool| {
        let candidates = peers.iter().filter(|(peer, count)| {
            wanted(peer) && *count > 0.0 && peer.event.cgroup == column.event.cgroup
        });
        // A member of the same group was counted at the same moments.
        candidates.min_by_key(|(peer, _)| peer.group != column.group).map(|peer| peer.1)
    };
    let over =
        |whole| Some(count / divisor(&|peer| kind(peer) == whole && sees_the_same(peer, column))?);
    let plain = |value, decimals, unit| Some(Ratio { value, decimals, is_percent: false, unit });
    let topdown_count = |name: &str| {
        let candidates = peers.iter().filter(|(peer, _)| {
            topdown::is_named(&peer.event.name, name)
                && sees_the_same(peer, column)
                && peer.event.cgroup == column.event.cgroup
        });
        let (peer, count) = candidates.min_by_key(|(peer, _)| peer.group != column.group)?;
        Some(count * peer.unit().scale)
    };
    if let Some((share, unit)) = topdown::share(&column.event.name, topdown_count) {
        return Some(Ratio { value: 100.0 * share, decimals: 1, is_percent: true, unit });
    }
    if column.is_clock() {
        return plain(count / 1e9 / elapsed_seconds, 3, "CPUs utilized");
    }
    if kind(column) == INSTRUCTIONS {
        return plain(over(CYCLES)?, 2, "insn per cycle");
    }
    if let Some(&(_, whole, unit)) = SHARES.iter().find(|share| share.0 == kind(column)) {
        return Some(Ratio { value: 100.0 * over(whole)?, decimals: 2, is_percent: true, unit });
    }
    let per_second = 1e9 * count / divisor(&Column::is_clock)?;
    if kind(column) == CYCLES {
        return plain(per_second / 1e9, 3, "GHz");
    }
    let mut units = [(1e9, "G/sec"), (1e6, "M/sec"), (1e3, "K/sec")].into_iter();
    let (size, unit) = units.find(|&(size, _)| per_second > size).unwrap_or((1.0, "/sec"));
    plain(per_second / size, 3, unit)
}

fn kind(column: &Column) -> GenericId {
    (column.event.attr.event_type, column.event.attr.config & u64::from(u32::MAX))
}

/// Dividing user instructions by kernel cycles, or one kind of core by another, means nothing.
fn sees_the_same(a: &Column, b: &Column) -> bool {
    let levels = Flags::EXCLUDE_USER
        | Flags::EXCLUDE_KERNEL
        | Flags::EXCLUDE_HV
        | Flags::EXCLUDE_HOST
        | Flags::EXCLUDE_IDLE;
    a.event.attr.flags & levels == b.event.attr.flags & levels && a.event.pmu == b.event.pmu
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::stat::tally::{Count, Measurement, RunTotals, Scope};

    #[test]
    fn each_count_is_divided_by_its_own_whole() {
        let cases = [
            ("task-clock", 2_000_000_000, Some((0.5, "CPUs utilized"))),
            ("cycles", 6_000_000_000, Some((3.0, "GHz"))),
            ("cycles:u", 1_000_000_000, Some((0.5, "GHz"))),
            ("instructions:u", 2_000_000_000, Some((2.0, "insn per cycle"))),
            ("instructions:k", 5, None),
            ("branches", 4_000_000, Some((2.0, "M/sec"))),
            ("branch-misses", 1_000_000, Some((25.0, "of all branches"))),
            ("LLC-loads", 80, Some((40.0, "/sec"))),
            ("LLC-load-misses", 40, Some((50.0, "of all LL-cache accesses"))),
            ("dTLB-load-misses", 40, None),
        ];
        let columns = cases.map(|(name, ..)| {
            let event = crate::event::parse(name).unwrap().remove(0).events.remove(0);
            Column { event, group: 0, supported: true }
        });
        let count = |index: usize| {
            ((index, Scope::Everything), Count { value: cases[index].1, enabled: 1, running: 1 })
        };
        let counts = (0..cases.len()).map(count).collect();
        let mut summary = RunTotals::default();
        summary.add(&columns, Measurement { counts, ..Measurement::default() }, true);
        let found =
            ratios(&summary.rows(&columns), 4.0).into_iter().map(|r| r.map(|r| (r.value, r.unit)));
        assert_eq!(found.collect::<Vec<_>>(), cases.map(|case| case.2));
    }
}
