//! The sources of event names on a machine.

use std::cell::OnceCell;
use std::path::PathBuf;

use prec_kernel_abi::attr::{Attr, Flags};

use super::pmu::{Pmu, SYSFS_PMUS};
use super::tracefs::{Tracefs, Tracepoint};
use super::{Event, open};
use crate::sys::perf_event::{Place, Subject};

/// Where names are looked up. Nothing is read until a name needs it.
#[derive(Debug)]
pub(super) struct Lookup {
    pub sysfs: PathBuf,
    pub pmus: OnceCell<Vec<Pmu>>,
    /// Stands in for the kernel's.
    pub tracefs: Option<Tracefs>,
}

impl Lookup {
    pub fn this() -> Self {
        Self { sysfs: SYSFS_PMUS.into(), pmus: OnceCell::new(), tracefs: None }
    }

    pub fn pmus(&self) -> &[Pmu] {
        self.pmus.get_or_init(|| Pmu::all(&self.sysfs))
    }

    /// The core PMUs with a CPU online, if the processor has more than one kind.
    pub fn hybrid_pmus(&self) -> Vec<&Pmu> {
        let mut cores: Vec<_> = self.pmus().iter().filter(|pmu| pmu.cores.is_some()).collect();
        let hybrid = cores.len() > 1;
        cores.retain(|pmu| hybrid && pmu.cores.as_ref().is_some_and(|cpus| !cpus.is_empty()));
        cores
    }

    /// Unlike a lookup of a tracepoint, this never mounts tracefs.
    pub fn known_tracepoints(&self, system: &str, name: &str) -> Vec<Tracepoint> {
        let tracefs = self.tracefs.clone().or_else(|| Tracefs::mounted()?.ok());
        tracefs.map(|tracefs| tracefs.find(system, name)).unwrap_or_default()
    }
}

/// Whether the kernel takes the event in its least demanding form.
pub(crate) fn opens(event: &Event) -> bool {
    let attr = Attr { flags: Flags::DISABLED | Flags::EXCLUDE_KERNEL, ..event.attr };
    let cpu = event.cpus.as_ref().and_then(|cpus| cpus.iter().next());
    let mut modest = Event { attr, side_chosen: false, ..event.clone() };
    open::settle(&mut modest, Place { subject: Subject::ThisThread, cpu }).is_ok()
}
