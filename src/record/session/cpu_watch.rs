//! Noticing that CPUs have gone offline or come online.

use std::collections::BTreeMap;
use std::time::Instant;

use crate::error::Result;
use crate::sys::{CpuMap, host};

/// The online CPUs, each with a number that changes whenever it comes online.
pub(super) fn incarnations() -> Result<BTreeMap<u32, u64>> {
    Ok(CpuMap::online()?.iter().map(|cpu| (cpu, host::cpu_incarnation(cpu))).collect())
}

#[derive(Debug)]
pub(super) struct CpuWatch {
    /// The CPUs to sample, if not all.
    chosen: Option<CpuMap>,
    started: Instant,
    /// The CPUs that have been online.
    known: BTreeMap<u32, Known>,
}

#[derive(Debug)]
struct Known {
    /// The one that has been dealt with, unless the CPU has gone since.
    incarnation: Option<u64>,
    /// When the CPU was last seen with working events, in seconds from the start.
    covered_at: f64,
    has_events: bool,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum CpuChange {
    Left,
    Arrived { incarnation: u64 },
}

impl CpuWatch {
    pub fn new(chosen: Option<CpuMap>) -> Result<Self> {
        let covered = |(cpu, incarnation)| {
            (cpu, Known { incarnation: Some(incarnation), covered_at: 0.0, has_events: true })
        };
        let known = incarnations()?.into_iter().map(covered).collect();
        Ok(Self { chosen, started: Instant::now(), known })
    }

    pub fn online(&self) -> CpuMap {
        self.known.keys().copied().collect()
    }

    pub fn is_chosen(&self, cpu: u32) -> bool {
        self.chosen.as_ref().is_none_or(|chosen| chosen.contains(cpu))
    }

    pub fn changes(&mut self) -> Result<Vec<(u32, CpuChange)>> {
        let now = self.started.elapsed().as_secs_f64();
        let online = incarnations()?;
        let mut changes = Vec::new();
        for (&cpu, known) in &mut self.known {
            if !online.contains_key(&cpu) && known.incarnation.take().is_some() {
                changes.push((cpu, CpuChange::Left));
            }
        }
        for (cpu, incarnation) in online {
            match self.known.get_mut(&cpu).filter(|known| known.incarnation == Some(incarnation)) {
                Some(known) if known.has_events => known.covered_at = now,
                None if host::is_cpu_up(cpu) => {
                    changes.push((cpu, CpuChange::Arrived { incarnation }))
                }
                _ => {}
            }
        }
        Ok(changes)
    }

    pub fn covered_at(&self, cpu: u32) -> f64 {
        self.known.get(&cpu).map_or(0.0, |known| known.covered_at)
    }

    /// Notes how opening a CPU's events went, and describes the gap.
    pub fn settle(&mut self, cpu: u32, incarnation: u64, outcome: &Result<()>) -> String {
        let (from, to) = (self.covered_at(cpu), self.started.elapsed().as_secs_f64());
        let (incarnation, has_events) = (Some(incarnation), outcome.is_ok());
        let covered_at = if has_events { to } else { from };
        self.known.insert(cpu, Known { incarnation, covered_at, has_events });
        match outcome {
            Ok(()) => {
                format!(
                    "CPU {cpu} came online; it may have no samples from {from:.1} s to {to:.1} s"
                )
            }
            Err(error) => {
                format!("CPU {cpu} came online at {to:.1} s, and has no samples: {error}")
            }
        }
    }
}
