//! Counting the hits of probes, which have no counter for each thread.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::time::Instant;

use super::sites::Site;
use crate::error::Result;
use crate::event::probe::{ArmedProbe, Delivery, Members, Seed};
use crate::record::target::Running;
use crate::stat::tally::{Column, Count, Scope};

pub(super) struct ProbeCounters {
    /// Each with its column.
    armed: Vec<(usize, ArmedProbe)>,
    /// The slots and CPUs that make up the rows.
    cells: BTreeSet<(u32, Option<u32>, Scope)>,
    /// For each probe and cell.
    last: BTreeMap<(usize, usize), Count>,
    since: Instant,
    _members: Members,
}

impl ProbeCounters {
    /// Gives `None` if no column is a probe's. They count once they are enabled.
    pub fn arm(
        columns: &[Column],
        sites: &[Site],
        running: Option<&Running>,
        is_command: bool,
    ) -> Result<Option<Self>> {
        if columns.iter().all(|column| column.event.probe.is_none()) {
            return Ok(None);
        }
        // A thread with a row of its own has a slot of its own. All others share the first.
        let apart = sites.iter().filter(|site| matches!(site.scope, Scope::Thread { .. }));
        let apart: BTreeSet<_> = apart.filter_map(|site| site.tid).collect();
        let slots: BTreeMap<_, _> = apart.into_iter().zip(1..).collect();
        let slot_of = |tid| slots.get(&tid).copied().unwrap_or(0);
        let seed = |tid, inherits| Seed { tid, inherits, slot: slot_of(tid) };
        let seeds: Vec<_> = sites.iter().filter_map(|it| Some(seed(it.tid?, it.inherit))).collect();
        let members = match (running, seeds.first()) {
            (Some(running), _) => Members::of_running(|| {
                running.threads().into_iter().map(|(it, inherits)| seed(it.tid, inherits)).collect()
            })?,
            (None, Some(&command)) if is_command => Members::of_command(command)?,
            (None, Some(_)) => Members::of_running(|| seeds.clone())?,
            (None, None) => Members::default(),
        };
        let (mut armed, delivery) =
            (Vec::new(), Delivery::Counts { slots: slots.len() as u32 + 1 });
        for (index, Column { event, .. }) in columns.iter().enumerate() {
            if let Some(probe) = &event.probe {
                armed.push((index, ArmedProbe::new(event, probe, &members, delivery)?));
            }
        }
        let cell = |site: &Site| (site.tid.map_or(0, slot_of), site.cpu, site.scope.clone());
        let (cells, last) = (sites.iter().map(cell).collect(), BTreeMap::new());
        Ok(Some(Self { armed, cells, last, since: Instant::now(), _members: members }))
    }

    pub fn notices(&self) -> impl Iterator<Item = &String> {
        self.armed.iter().flat_map(|it| &it.1.notices)
    }

    pub fn set_enabled(&self, enabled: bool) -> Result<()> {
        self.armed.iter().try_for_each(|it| it.1.set_enabled(enabled))
    }

    /// Adds the hits since the last call.
    pub fn read(&mut self, counts: &mut BTreeMap<(usize, Scope), Count>) -> Result<()> {
        let time = self.since.elapsed().as_nanos() as u64;
        for (column, probe) in &self.armed {
            for (index, (slot, cpu, scope)) in self.cells.iter().enumerate() {
                let count =
                    Count { value: probe.count(*slot, *cpu)?, enabled: time, running: time };
                let before = self.last.insert((*column, index), count).unwrap_or_default();
                counts.entry((*column, scope.clone())).or_default().add_between(before, count);
            }
        }
        Ok(())
    }
}

impl fmt::Debug for ProbeCounters {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ProbeCounters").field("cells", &self.cells).finish_non_exhaustive()
    }
}
