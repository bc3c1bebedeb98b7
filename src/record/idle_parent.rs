//! Noticing that attached processes only wait, while children that are not recorded do the work.

use std::cmp::Reverse;
use std::time::{Duration, Instant};

use super::options::Capture;
use super::target::Tasks;
use crate::escape::printable;
use crate::sys::clock;
use crate::sys::procfs::{self, Stat, StatFile};

const FIRST_LOOK: Duration = Duration::from_millis(100);
/// Less work than this, in clock ticks, may be an accident of rounding.
const LEAST_WORK: u64 = 3;
/// A parent is idle if the time that has passed, and its children's work, are this many times its own.
const IDLE_SHARE: u64 = 4;
const MAX_NAMED: usize = 5;

pub(super) struct IdleParents {
    parents: Vec<Baseline>,
    /// /proc is searched for them only once the parents have proved idle.
    children: Option<Vec<Baseline>>,
    /// In clock ticks since boot. Children that are younger have inherited the events.
    attached: u64,
    started: Instant,
    next_look: Instant,
}

/// A process, as it was when it was first seen.
struct Baseline {
    pid: u32,
    first: Stat,
}

impl Baseline {
    fn of(pid: u32) -> Option<Self> {
        Some(Self { pid, first: StatFile::of_process(pid)?.read()? })
    }

    /// How far `ticks` has risen since.
    fn gain(&self, ticks: fn(&Stat) -> u64) -> u64 {
        let now = Self::of(self.pid).filter(|now| now.first.born == self.first.born);
        now.map_or(0, |now| ticks(&now.first).saturating_sub(ticks(&self.first)))
    }
}

impl IdleParents {
    /// `None` unless the target is processes, and the user has made no choice about children.
    pub fn watch(capture: &Capture) -> Option<Self> {
        let Tasks::Named { pids, .. } = &capture.target.tasks else { return None };
        if pids.is_empty() || capture.with_children || capture.target.inherit == Some(false) {
            return None;
        }
        let parents = pids.iter().copied().filter_map(Baseline::of).collect();
        let (attached, started) = (ticks_since_boot()?, Instant::now());
        Some(Self { parents, children: None, attached, started, next_look: started + FIRST_LOOK })
    }

    /// The time between looks doubles, so that they cost next to nothing.
    pub fn is_due(&self) -> bool {
        Instant::now() >= self.next_look
    }

    /// The notice, if there is reason for one by now.
    pub fn look(&mut self) -> Option<String> {
        let elapsed = self.started.elapsed();
        self.next_look = Instant::now() + elapsed;
        let own: u64 = self.parents.iter().map(|it| it.gain(|stat| stat.ticks)).sum();
        let Some(children) = &self.children else {
            if elapsed >= FIRST_LOOK && own * IDLE_SHARE < ticks_since_boot()? - self.attached {
                self.children = Some(self.find_children());
            }
            return None;
        };
        let work = |child: &Baseline| child.gain(|stat| stat.ticks + stat.reaped_ticks);
        let mut busy: Vec<_> =
            children.iter().map(|it| (work(it), it)).filter(|(work, _)| *work > 0).collect();
        if busy.iter().map(|(work, _)| work).sum::<u64>() < LEAST_WORK.max(own * IDLE_SHARE) {
            return None;
        }
        busy.sort_by_key(|(work, _)| Reverse(*work));
        let name = |(_, it): &(_, &Baseline)| format!("{} ({})", printable(&it.first.name), it.pid);
        let mut names: Vec<_> = busy.iter().take(MAX_NAMED).map(name).collect();
        names.extend((busy.len() > MAX_NAMED).then(|| format!("{} more", busy.len() - MAX_NAMED)));
        Some(format!(
            "the work is done by children that were running already, and are not recorded: {}; \
             add --with-children to record them",
            names.join(", ")
        ))
    }

    fn find_children(&self) -> Vec<Baseline> {
        let parents: Vec<_> = self.parents.iter().map(|it| it.pid).collect();
        let is_recorded = |pid, stat: &Stat| {
            parents.contains(&pid)
                || parents.contains(&stat.parent_pid) && stat.born >= self.attached
        };
        let family = procfs::families(parents.clone(), |pid, stat| !is_recorded(pid, stat));
        family.into_iter().filter(|pid| !parents.contains(pid)).filter_map(Baseline::of).collect()
    }
}

fn ticks_since_boot() -> Option<u64> {
    let tick = 1_000_000_000 / rustix::param::clock_ticks_per_second();
    Some(clock::now(libc::CLOCK_BOOTTIME)? / tick)
}
