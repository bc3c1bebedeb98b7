//! The probes of a recording. Each takes its samples through one event on every CPU.

mod entry_callers;

use std::fmt;
use std::sync::Arc;

use prec_kernel_abi::attr::{Flags, SampleType};

use self::entry_callers::{EntryCallers, RETURN_ADDRESS_SIZE};
use super::options::{Capture, Level};
use super::plan::Plan;
use super::update::{Observer, Update};
use crate::error::{Error, Result};
use crate::event::probe::{ArmedProbe, Delivery, Members, ProbeKind};
use crate::event::{self, CallGraph, Event, Mention, Rate};

#[derive(Default)]
pub(super) struct Probes {
    armed: Vec<(Mention, ArmedProbe)>,
    _members: Members,
}

impl Probes {
    /// Sets the capture's probes, if it has any.
    pub fn arm(
        capture: &Capture,
        members: impl FnOnce() -> Result<Members>,
        observer: &mut Observer,
    ) -> Result<Self> {
        let events = capture.groups.iter().flat_map(|group| &group.events);
        let probes: Vec<_> = events.filter_map(|it| Some((it, it.probe.as_ref()?))).collect();
        if probes.is_empty() {
            return Ok(Self::default());
        }
        let excluded = capture.only.map(|level| match level {
            Level::User => Flags::EXCLUDE_KERNEL,
            Level::Kernel => Flags::EXCLUDE_USER,
        });
        event::check_probes(&capture.groups, excluded.unwrap_or_default())?;
        if capture.per_thread {
            return Err(Error::usage("a probe's samples go to the ring of their CPU")
                .remedy("leave out --per-thread"));
        }
        if capture.no_samples {
            return Err(Error::usage("a recorded probe has samples, and no count")
                .remedy("leave out --no-samples, or use `prec stat`"));
        }
        let (members, mut armed) = (members()?, Vec::new());
        for (event, probe) in probes {
            let period = match event.rate.or(capture.rate) {
                Some(Rate::Period(period)) => period,
                Some(_) => {
                    let name = &event.name;
                    observer(Update::Notice(&format!(
                        "{name} has no frequency: each hit is a sample"
                    )));
                    1
                }
                None => 1,
            };
            let probe = ArmedProbe::new(event, probe, &members, Delivery::Samples { period })?;
            probe.notices.iter().for_each(|notice| observer(Update::Notice(notice)));
            armed.push((event.mention, probe));
        }
        Ok(Self { armed, _members: members })
    }

    pub fn of(&self, event: &Event) -> Option<&ArmedProbe> {
        self.armed.iter().find(|it| it.0 == event.mention).map(|it| &it.1)
    }

    /// Gives the probes' attributes what a BPF program's samples can have, and whole stacks.
    pub fn adapt(&self, plan: &mut Plan, capture: &Capture, observer: &mut Observer) {
        let mut entries = Vec::new();
        let events = plan.groups.iter_mut().flat_map(|group| &mut group.events);
        for (index, event) in events.enumerate() {
            let Some(armed) = self.of(event) else { continue };
            let attr = &mut event.attr;
            // The kernel would give each sample a period of zero.
            attr.sample_type -= SampleType::PERIOD;
            if attr.flags.contains(Flags::FREQ) {
                (attr.flags, attr.sample_period) = (attr.flags - Flags::FREQ, 1);
            }
            let graph = event.call_graph.unwrap_or(capture.call_graph);
            // On aarch64, readers find the caller in the link register.
            let skips_caller = cfg!(target_arch = "x86_64")
                && event.probe.as_ref().is_some_and(|it| it.kind == ProbeKind::Entry)
                && matches!(graph, CallGraph::FramePointer { .. })
                && !attr.flags.contains(Flags::EXCLUDE_CALLCHAIN_USER);
            if skips_caller && (capture.overwrite || capture.stage.is_some()) {
                observer(Update::Notice(&format!(
                    "by frame pointers, the stacks of {} may lack their first caller; use dwarf for it",
                    event.name
                )));
            } else if skips_caller {
                attr.sample_type |= SampleType::STACK_USER;
                attr.sample_stack_user = RETURN_ADDRESS_SIZE;
                entries.push((index, *attr, armed.sites.clone()));
            }
        }
        if !entries.is_empty() {
            plan.stage = Some(Arc::new(EntryCallers::new(entries)));
        }
    }
}

impl fmt::Debug for Probes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.armed.iter().map(|it| &it.1.sites)).finish()
    }
}
