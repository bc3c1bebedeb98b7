//! A probe that is in place, until this is dropped or prec is killed.

use std::ffi::CString;
use std::io;
use std::os::fd::{AsFd, AsRawFd};

use prec_kernel_abi::attr::Attr;

use super::members::{Members, refused};
use super::programs;
use super::spec::{Located, Probe, ProbeSite};
use crate::error::{Error, ErrorKind, Result};
use crate::escape::printable;
use crate::event::Event;
use crate::sys::bpf::objects::{Map, MapKind, Program};
use crate::sys::perf_event::{PerfEvent, Place, Subject};
use crate::sys::{CpuMap, limits, mapped_file};

/// The kernel's own errno for an instruction that it cannot step over.
const ENOTSUPP: i32 = 524;

/// What becomes of the hits.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Delivery {
    /// They are counted for each slot and CPU, while the probe is enabled.
    Counts { slots: u32 },
    /// They become samples of the events given to [`ArmedProbe::sample_through`].
    Samples { period: u64 },
}

pub(crate) struct ArmedProbe {
    pub sites: Vec<ProbeSite>,
    /// What the user should know of it.
    pub notices: Vec<String>,
    pub events: Vec<PerfEvent>,
    counts: Map,
    /// The switch of counts, or each CPU's event for samples.
    outlet: Map,
}

impl ArmedProbe {
    pub fn new(event: &Event, probe: &Probe, members: &Members, to: Delivery) -> Result<Self> {
        limits::make_room_for_bpf();
        let roster = members.roster.as_ref();
        let per_cpu = |slots| Map::new(MapKind::ArrayPerCpu, 8, slots).map_err(refused);
        let (code, counts, outlet) = match to {
            Delivery::Counts { slots } => {
                let counts = per_cpu(slots)?;
                let switch = Map::new(MapKind::Array, 8, 1).map_err(refused)?;
                (programs::counting(roster, &switch, &counts), counts, switch)
            }
            Delivery::Samples { period } => {
                let (counts, cpus) = (per_cpu(1)?, CpuMap::possible()?.iter().last().unwrap_or(0));
                let outputs = Map::new(MapKind::PerfEvents, 4, cpus + 1).map_err(refused)?;
                (programs::sampling(roster, period, &counts, &outputs), counts, outputs)
            }
        };
        let program = Program::for_probe(&code).map_err(refused)?;
        let mut this =
            Self { sites: Vec::new(), notices: Vec::new(), events: Vec::new(), counts, outlet };
        // The program runs for hits on every CPU, whichever the event has.
        let everywhere =
            Place { subject: Subject::Everything, cpu: CpuMap::online()?.iter().next() };
        let attr = Attr::new(event.attr.event_type, event.attr.config);
        let fail = |error| explain(event, probe, error);
        if probe.kind.is_in_kernel() {
            let function = CString::new(&*probe.point).unwrap_or_default();
            this.events.push(PerfEvent::open_probe(&attr, &function, everywhere).map_err(fail)?);
            program.attach(this.events[0].as_fd()).map_err(refused)?;
            return Ok(this);
        }
        let locate = probe.locator.ok_or_else(|| {
            let cause = format!("{} can be used only with the command's -e", event.name);
            Error::new(ErrorKind::Unsupported, cause).remedy("use a tracepoint here")
        })?;
        let Located { file, sites, notices } = locate(probe, &members.running)?;
        // The kernel looks at an instruction only once it is mapped, and says nothing if that is
        // later. So prec maps it now.
        let _mapping = mapped_file::map_privately(&file).map_err(fail)?;
        let path = CString::new(format!("/proc/self/fd/{}", file.as_raw_fd())).unwrap_or_default();
        for site in &sites {
            let config = attr.config | u64::from(site.semaphore) << 32;
            let attr = Attr { config, config2: site.offset, ..attr };
            let open = |place| PerfEvent::open_probe(&attr, &path, place);
            let places = match &members.confined_to {
                None => vec![everywhere],
                Some(pids) => {
                    let own = Place { subject: Subject::ThisThread, cpu: None };
                    this.events.push(open(own).map_err(fail)?);
                    pids.iter().map(|&pid| Place { subject: Subject::Thread(pid), ..own }).collect()
                }
            };
            for place in places {
                let opened = match open(place) {
                    Err(error) if error.raw_os_error() == Some(libc::ESRCH) => continue,
                    opened => opened.map_err(fail)?,
                };
                program.attach(opened.as_fd()).map_err(refused)?;
                this.events.push(opened);
            }
        }
        Ok(Self { sites, notices, ..this })
    }

    /// For samples. `event` was opened for everything on `cpu`.
    pub fn sample_through(&self, cpu: u32, event: &PerfEvent) -> Result<()> {
        let outcome = self.outlet.insert(cpu, &event.as_fd().as_raw_fd().to_ne_bytes());
        outcome.map_err(|error| Error::io("connect a probe to its ring", error))
    }

    /// For counts.
    pub fn set_enabled(&self, enabled: bool) -> Result<()> {
        let outcome = self.outlet.insert(0u32, &u64::from(enabled).to_ne_bytes());
        outcome.map_err(|error| Error::io("switch a probe on or off", error))
    }

    /// The hits of a slot so far, on one CPU or on all.
    pub fn count(&self, slot: u32, cpu: Option<u32>) -> Result<u64> {
        let counts = self.counts.on_each_cpu(slot)?.into_iter();
        Ok(counts.filter(|it| cpu.is_none_or(|cpu| cpu == it.0)).map(|it| it.1).sum())
    }
}

fn explain(event: &Event, probe: &Probe, error: io::Error) -> Error {
    let (name, is_in_kernel) = (printable(&event.name), probe.kind.is_in_kernel());
    let (kind, cause, remedy) = match error.raw_os_error().unwrap_or(0) {
        libc::EACCES | libc::EPERM => (
            ErrorKind::PermissionDenied,
            "the kernel lets only root do that, and not under lockdown",
            "run prec as root; in a container, that needs --privileged",
        ),
        libc::ENOENT if is_in_kernel => (
            ErrorKind::NotFound,
            "the kernel has no such function",
            "look for it in /proc/kallsyms; it may be inlined, or in a module that is not loaded",
        ),
        libc::EADDRNOTAVAIL if is_in_kernel => (
            ErrorKind::Unsupported,
            "the kernel has several functions of that name",
            "probe one of its callers",
        ),
        libc::EINVAL | libc::EILSEQ | libc::E2BIG if is_in_kernel => (
            ErrorKind::Unsupported,
            "the kernel does not know that function, or keeps probes away from it",
            "choose one from /sys/kernel/tracing/available_filter_functions",
        ),
        ENOTSUPP | libc::EOPNOTSUPP | libc::ENOEXEC => (
            ErrorKind::Unsupported,
            "the kernel cannot probe the instruction there",
            "probe one of its callers",
        ),
        _ => return Error::io(format_args!("set {name}"), error),
    };
    Error::new(kind, format!("cannot set {name}: {cause}")).remedy(remedy)
}
