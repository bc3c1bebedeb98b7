//! Which thread drains each CPU's ring, and where that thread runs.

use crate::error::{Error, Result};
use crate::sys::{CpuMap, host, scheduling};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) enum DrainLayout {
    /// A thread for each ring, on the CPUs that share a cache with the ring's.
    #[default]
    NearRing,
    /// A thread for each ring, on the ring's CPU.
    OnCpu,
    /// A thread for each ring, on the ring's NUMA node.
    OnNode,
    PerCore,
    PerPackage,
    PerNode,
    /// The rings of CPUs that no mask names are drained as with `NearRing`.
    Masks(Vec<DrainMask>),
}

/// The work and the place of one thread.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct DrainMask {
    pub drains: CpuMap,
    pub runs_on: CpuMap,
}

impl DrainLayout {
    /// Refuses a mask that would do nothing.
    pub fn check(&self) -> Result<()> {
        let Self::Masks(masks) = self else { return Ok(()) };
        let present = CpuMap::present()?;
        for DrainMask { drains, runs_on } in masks {
            if !drains.iter().any(|cpu| present.contains(cpu)) {
                return Err(Error::usage(format!("--threads: there is no CPU {drains}"))
                    .remedy(format!("choose from {present}")));
            }
            if !scheduling::may_run_on(runs_on)? {
                return Err(Error::usage(format!("--threads: no thread can run on CPU {runs_on}"))
                    .remedy("choose CPUs that are online, and in this process's cpuset"));
            }
        }
        Ok(())
    }

    /// `None` if the ring gets the default thread, as that of an offline CPU does.
    pub fn mask_of(&self, cpu: u32) -> Option<DrainMask> {
        let alone = || CpuMap::from_iter([cpu]);
        let shared = |cpus: CpuMap| DrainMask { drains: cpus.clone(), runs_on: cpus };
        Some(match self {
            Self::NearRing => return None,
            Self::OnCpu => shared(alone()),
            Self::OnNode => DrainMask { drains: alone(), runs_on: node_of(cpu)? },
            Self::PerCore => shared(host::cpu_topology(cpu).core_cpus?.parse().ok()?),
            Self::PerPackage => shared(host::cpu_topology(cpu).package_cpus?.parse().ok()?),
            Self::PerNode => shared(node_of(cpu)?),
            Self::Masks(masks) => masks.iter().find(|mask| mask.drains.contains(cpu))?.clone(),
        })
    }
}

/// A kernel without NUMA has all CPUs in one node.
fn node_of(cpu: u32) -> Option<CpuMap> {
    let nodes = host::numa_nodes().into_iter().filter_map(|node| node.cpus.parse().ok());
    nodes.chain(CpuMap::online()).find(|cpus: &CpuMap| cpus.contains(cpu))
}
