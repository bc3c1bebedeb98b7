//! The wake-ups of `--wall` for a target of threads: which to keep, and what their wakers are called.

use std::sync::{Arc, RwLock};

use prec_kernel_abi::sample::SampleId;
use prec_kernel_abi::side_band::{Comm, SideBand};

use super::Session;
use super::prepare::Watched;
use super::rings::Producer;
use crate::error::Result;
use crate::event;
use crate::record::drain::{Reply, SampleDrain, Targets, WakeUps};
use crate::record::plan::Plan;
use crate::sys::procfs::{self, StatFile};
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
}

impl Session {
    pub(super) fn wake_up_filter(&self, producer: Producer) -> Option<WakeUps> {
        let WakeUpFilters { targets, woken } = self.wake_ups.as_ref()?;
        let own = self.events.all().iter().filter(|opened| opened.cpu == producer.cpu());
        let events = own.filter_map(|opened| {
            let event = self.plan.events().nth(opened.origin.event)?;
            event.whole_cpu.then_some((opened.id, event.attr))
        });
        Some(WakeUps::new(events.collect(), *woken, Arc::clone(targets), Arc::clone(&self.tracker)))
    }

    /// The names of the threads that have woken a target since the last call, and are none.
    pub(super) fn name_outsiders(&self) -> Result<Vec<u8>> {
        let drains = self.drains.iter().filter(|_| self.wake_ups.is_some());
        let replies: Vec<_> = drains.map(|drain| drain.ask(SampleDrain::take_outsiders)).collect();
        let met = replies.into_iter().map(Reply::wait).collect::<Result<Vec<_>>>()?;
        let mut records = Vec::new();
        for SampleId { pid, tid, time, .. } in met.into_iter().flatten() {
            if let Some(stat) = StatFile::open(tid as u32).and_then(|file| file.read()) {
                let comm = SideBand::Comm(Comm { pid, tid, exec: false, name: &stat.name });
                self.encoder.push_at(time.saturating_sub(1), &comm, &mut records);
            }
        }
        Ok(records)
    }
}
