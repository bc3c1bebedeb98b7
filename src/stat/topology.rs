//! The cores, caches, sockets and other parts by which counts can be added up.

use std::collections::BTreeMap;

use crate::sys::{CpuMap, host};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum TopologyLevel {
    Core,
    Cluster,
    /// The caches of this level, or else of the last one.
    Cache(Option<u8>),
    Die,
    Socket,
    Node,
}

/// One core, cluster, cache, die, socket or node.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct TopologyPart {
    pub level: TopologyLevel,
    /// Its own number and those of the parts around it, outermost first, each with perf's letters.
    pub path: Vec<(&'static str, i32)>,
    /// Those of its CPUs that are counted.
    pub cpus: Vec<u32>,
}

impl TopologyLevel {
    /// The parts of this level that hold any of `cpus`.
    pub(super) fn parts(self, cpus: &CpuMap) -> Vec<TopologyPart> {
        let nodes = if self == Self::Node { host::numa_nodes() } else { Vec::new() };
        let nodes: Vec<_> = (nodes.iter())
            .filter_map(|node| Some((node.number, node.cpus.parse::<CpuMap>().ok()?)))
            .collect();
        let mut parts = BTreeMap::<_, Vec<_>>::new();
        for cpu in cpus.iter() {
            let place = host::cpu_topology(cpu);
            // A kernel that knows no dies, or no nodes, has one of each.
            let (socket, die) = (("S", place.package), ("D", place.die.max(0)));
            let node = nodes.iter().find(|(_, cpus)| cpus.contains(cpu));
            let path = match self {
                Self::Core => vec![socket, die, ("C", place.core)],
                Self::Cluster => vec![socket, die, ("CLS", place.cluster)],
                Self::Cache(wanted) => {
                    let caches = host::cpu_caches(cpu);
                    let cache = caches.filter(|it| wanted.is_none_or(|level| level == it.0)).max();
                    let (level, id) = cache.map_or((-1, -1), |it| (i32::from(it.0), it.1));
                    vec![socket, die, ("L", level), ("ID", id)]
                }
                Self::Die => vec![socket, die],
                Self::Socket => vec![socket],
                Self::Node => vec![("N", node.map_or(0, |(number, _)| number.cast_signed()))],
            };
            parts.entry(path).or_default().push(cpu);
        }
        parts.into_iter().map(|(path, cpus)| TopologyPart { level: self, path, cpus }).collect()
    }
}
