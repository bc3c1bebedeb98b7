//! The events that are counted without being named.

use crate::error::Result;
use crate::event::{self, Group};

/// Each `-d` adds one of these.
const DETAILS: [&str; 3] = [
    "L1-dcache-loads,L1-dcache-load-misses,LLC-loads,LLC-load-misses",
    "L1-icache-loads,L1-icache-load-misses,dTLB-loads,dTLB-load-misses,iTLB-loads,iTLB-load-misses",
    "L1-dcache-prefetches,L1-dcache-prefetch-misses",
];

pub(crate) fn basic(system_wide: bool) -> Result<Vec<Group>> {
    let clock = if system_wide { "cpu-clock" } else { "task-clock" };
    let mut groups = event::parse_counters(&format!(
        "{clock},context-switches,cpu-migrations,page-faults,cycles"
    ))?;
    // Few processors have these, so their absence is not worth a line.
    let stalls = event::parse_counters("stalled-cycles-frontend,stalled-cycles-backend")?;
    groups.extend(stalls.into_iter().filter(|group| group.events.iter().all(event::opens)));
    groups.extend(event::parse_counters("instructions,branches,branch-misses")?);
    Ok(groups)
}

pub(crate) fn detailed(level: u8) -> Result<Vec<Group>> {
    let lists = DETAILS.iter().take(level.into()).map(|list| event::parse_counters(list));
    Ok(lists.collect::<Result<Vec<_>>>()?.concat())
}
