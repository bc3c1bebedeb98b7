//! The threads and CPUs that a target's counters are opened on.

use crate::error::Result;
use crate::record::target::{Target, Tasks};
use crate::stat::tally::Scope;
use crate::stat::topology::TopologyLevel;
use crate::sys::perf_event::{Place, Subject};
use crate::sys::procfs::{self, StatFile};

/// What gets rows of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Breakdown {
    None,
    PerCpu,
    PerPart(TopologyLevel),
    PerThread,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Site {
    pub tid: Option<u32>,
    pub cpu: Option<u32>,
    pub inherit: bool,
    pub scope: Scope,
}

impl Site {
    pub fn place(&self) -> Place<'static> {
        Place { subject: self.tid.map_or(Subject::Everything, Subject::Thread), cpu: self.cpu }
    }
}

/// The sites of a target that is not made of running threads.
pub(super) fn find(
    target: &Target,
    command: Option<u32>,
    breakdown: Breakdown,
) -> Result<Vec<Site>> {
    let inherit = target.inherit.unwrap_or(true);
    let threads: Vec<_> = match &target.tasks {
        Tasks::Command => command.map(|pid| (Some(pid), inherit)).into_iter().collect(),
        _ if breakdown == Breakdown::PerThread => {
            let threads = procfs::processes().into_iter().flat_map(procfs::threads_of);
            threads.map(|thread| (Some(thread.tid), inherit)).collect()
        }
        _ => vec![(None, false)],
    };
    of_threads(target, threads, breakdown)
}

/// Each thread comes with whether its counters are inherited. `None` stands for all threads.
pub(super) fn of_threads(
    target: &Target,
    threads: impl IntoIterator<Item = (Option<u32>, bool)>,
    breakdown: Breakdown,
) -> Result<Vec<Site>> {
    let online = target.online_cpus()?;
    let parts = match breakdown {
        Breakdown::PerPart(level) => level.parts(&online),
        _ => Vec::new(),
    };
    let mut sites = Vec::new();
    for (tid, inherit) in threads {
        let per_cpu = tid.is_none()
            || target.cpus.is_some()
            || matches!(breakdown, Breakdown::PerCpu | Breakdown::PerPart(_));
        let cpus = if per_cpu { online.iter().map(Some).collect() } else { vec![None] };
        sites.extend(cpus.into_iter().filter_map(|cpu| {
            let scope = match breakdown {
                Breakdown::None => Scope::Everything,
                Breakdown::PerCpu => Scope::Cpu(cpu?),
                Breakdown::PerPart(_) => {
                    let cpu = cpu?;
                    Scope::Part(parts.iter().find(|part| part.cpus.contains(&cpu))?.clone())
                }
                Breakdown::PerThread => {
                    Scope::Thread { tid: tid?, name: StatFile::open(tid?)?.read()?.name }
                }
            };
            Some(Site { tid, cpu, inherit, scope })
        }));
    }
    Ok(sites)
}
