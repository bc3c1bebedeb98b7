//! Which events share a thread's track. A track has one unit, so each other event gets its own.

use crate::export::selection::Selection;
use crate::profile::{Measure, Scale};

const DEFAULT_INTERVAL: u64 = 1_000_000;

/// What becomes of one event.
#[derive(Clone, Copy)]
pub(super) struct Role {
    /// 0 is the thread's own track. Without a kind, its samples are only markers.
    pub kind: Option<usize>,
    pub weight: Scale,
    /// From periods to nanoseconds of CPU time.
    pub cpu: Option<Scale>,
}

#[derive(Clone, Default)]
pub(super) struct TrackKind {
    pub event: String,
    /// Its weights are nanoseconds.
    pub is_time: bool,
    pub has_cpu_use: bool,
}

pub(super) struct Layout {
    /// There is at least one.
    pub list: Vec<TrackKind>,
    /// By event.
    pub roles: Vec<Role>,
    /// In nanoseconds.
    pub interval: u64,
}

impl Layout {
    pub fn of(selection: &Selection) -> Self {
        let first = selection.sampled().next();
        let only_tracepoints = first.is_some_and(|it| it.measure == Measure::Tracepoint);
        let shares_with_off_cpu = first.is_some_and(|it| it.as_time().is_some())
            && selection.sampled().any(|it| it.measure == Measure::OffCpu);
        let (mut list, mut roles) = (Vec::new(), Vec::new());
        for event in &selection.events {
            let is_off_cpu = event.measure == Measure::OffCpu;
            let is_wall = event.measure == Measure::Wall;
            let cpu = event.as_time().filter(|_| !is_off_cpu && !is_wall);
            let is_twin = first.is_some_and(|first| event.is_twin_of(first));
            let is_shared = shares_with_off_cpu && (list.is_empty() || is_off_cpu || is_twin);
            let kind = if event.samples() == 0
                || selection.repeats_wall(event)
                || (event.measure == Measure::Tracepoint && !only_tracepoints)
            {
                None
            } else if !list.is_empty() && (is_shared || is_twin) {
                Some(0)
            } else {
                let (event, is_time) = (event.label.clone(), is_shared || event.is_time());
                // A graph of CPU use would have no height for the colours of waits.
                let has_cpu_use = !is_wall && (is_time || cpu.is_some());
                list.push(TrackKind { event, is_time, has_cpu_use });
                Some(list.len() - 1)
            };
            let weight = cpu.filter(|_| is_shared).unwrap_or(Scale::Exact);
            roles.push(Role { kind, weight, cpu });
        }
        list.resize(list.len().max(1), TrackKind::default());
        let interval = selection.sampled().find_map(|it| it.interval()).unwrap_or(DEFAULT_INTERVAL);
        Self { list, roles, interval }
    }
}
