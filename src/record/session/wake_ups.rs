//! Which wake-ups `--wall` keeps, for a target of threads.

use std::sync::{Arc, RwLock};

use super::events::OpenEvents;
use super::prepare::Watched;
use crate::error::Result;
use crate::event;
use crate::record::drain::{Targets, Tracker, WakeUps, Worker};
use crate::record::plan::Plan;
use crate::sys::procfs;
use crate::tracepoint::{Formats, IntegerField};

/// What the filters of all rings share.
pub(super) struct WakeUpFilters {
    pub targets: Arc<RwLock<Targets>>,
    woken: Option<IntegerField>,
}

impl WakeUpFilters {
    pub fn new(plan: &Plan, scope: &Watched) -> Result<Option<Self>> {
        let Some(waking) = plan.events().find(|event| event.whole_cpu) else { return Ok(None) };
        let mut targets = Targets::default();
        match scope {
            Watched::System(_) => return Ok(None),
            Watched::Command { pid, .. } => targets.add(*pid as i32),
            Watched::Attached(running) => {
                running.threads().iter().for_each(|(thread, _)| targets.add(thread.tid as i32))
            }
        }
        let formats = event::tracing_data(&[waking.clone().into()])?.unwrap_or_default();
        let woken = Formats::parse(&formats).integer_field(waking.attr.config, "pid");
        let woken = woken.filter(|_| !procfs::in_pid_namespace());
        Ok(Some(Self { targets: Arc::new(RwLock::new(targets)), woken }))
    }

    pub fn for_ring(
        &self,
        cpu: Option<u32>,
        plan: &Plan,
        events: &OpenEvents,
        tracker: &Arc<Worker<Tracker>>,
    ) -> WakeUps {
        let own = events.all().iter().filter(|opened| opened.cpu == cpu).filter_map(|opened| {
            let event = plan.events().nth(opened.origin.event)?;
            event.whole_cpu.then_some((opened.id, event.attr))
        });
        WakeUps::new(own.collect(), self.woken, Arc::clone(&self.targets), Arc::clone(tracker))
    }
}
