//! The figure that is shown beside a count, such as instructions per cycle.

use std::collections::BTreeMap;

use prec_kernel_abi::attr::Flags;
use prec_kernel_abi::attr::event_type::{HARDWARE, HW_CACHE};

use super::tally::{Column, CountRow};
use super::topdown;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Ratio {
    pub value: f64,
    pub decimals: usize,
    pub is_percent: bool,
    pub unit: &'static str,
}

/// One of the kernel's generic events, on whichever PMU.
#[derive(Clone, Copy, PartialEq, Eq)]
struct GenericId {
    event_type: u32,
    /// Without the PMU's number, which is in the upper half.
    config: u32,
}

const fn hardware(config: u32) -> GenericId {
    GenericId { event_type: HARDWARE, config }
}

const CYCLES: GenericId = hardware(0);
const INSTRUCTIONS: GenericId = hardware(1);

/// An event that is shown as a percentage of another.
struct Percentage {
    part: GenericId,
    whole: GenericId,
    unit: &'static str,
}

const fn read_misses(cache: u32, unit: &'static str) -> Percentage {
    const MISSES: u32 = 1 << 16;
    let whole = GenericId { event_type: HW_CACHE, config: cache };
    Percentage { part: GenericId { config: MISSES | cache, ..whole }, whole, unit }
}

const PERCENTAGES: &[Percentage] = &[
    Percentage { part: hardware(3), whole: hardware(2), unit: "of all cache refs" },
    Percentage { part: hardware(5), whole: hardware(4), unit: "of all branches" },
    Percentage { part: hardware(7), whole: CYCLES, unit: "frontend cycles idle" },
    Percentage { part: hardware(8), whole: CYCLES, unit: "backend cycles idle" },
    read_misses(0, "of all L1-dcache accesses"),
    read_misses(1, "of all L1-icache accesses"),
    read_misses(2, "of all LL-cache accesses"),
    read_misses(3, "of all dTLB cache accesses"),
    read_misses(4, "of all iTLB cache accesses"),
];

/// The ratio of each row, if the counts that it needs are there.
pub(crate) fn ratios(rows: &[CountRow], elapsed_seconds: f64) -> Vec<Option<Ratio>> {
    let count = |row: &CountRow| row.count().map(|count| count.mean);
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
    if let Some(&Percentage { whole, unit, .. }) =
        PERCENTAGES.iter().find(|it| it.part == kind(column))
    {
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
    GenericId { event_type: column.event.attr.event_type, config: column.event.attr.config as u32 }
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
