//! Finding out which counters a new thread has inherited, which the kernel cannot be asked.
//!
//! A mark is an inherited event that reports context switches, so a thread that has run has named
//! the marks that it holds. Each thread gets one mark before its counters are opened, and one after.

use std::collections::{HashMap, HashSet};
use std::io;

use prec_kernel_abi::attr::{Attr, Flags, SampleType};
use prec_kernel_abi::record::{Records, record_type};
use prec_kernel_abi::sample::SampleId;

use crate::sys::CpuMap;
use crate::sys::perf_event::{PerfEvent, Place, Subject};
use crate::sys::ring::Ring;

const FIELDS: SampleType = SampleType::TID.union(SampleType::IDENTIFIER);
/// What all rings take together, if this user may lock that much.
const ROOM: usize = 8 << 20;
/// Half of what any user may lock for each CPU.
const SMALLEST_RING: usize = 256 << 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Mark {
    BeforeCountersOf(u32),
    AfterCountersOf(u32),
}

impl Mark {
    /// The thread that it was set on.
    pub fn thread(self) -> u32 {
        let (Self::BeforeCountersOf(tid) | Self::AfterCountersOf(tid)) = self;
        tid
    }
}

struct CpuRing {
    cpu: u32,
    owner: PerfEvent,
    ring: Ring,
}

pub(super) struct Marks {
    rings: Vec<CpuRing>,
    /// By the id that their records have.
    open: HashMap<u64, (Mark, PerfEvent)>,
    /// The ids that each thread has named.
    named: HashMap<u32, HashSet<u64>>,
}

impl Marks {
    pub fn new(cpus: &CpuMap) -> io::Result<Self> {
        let share = (ROOM / cpus.len().next_power_of_two()).max(SMALLEST_RING);
        Self::with_rings(cpus, share).or_else(|_| Self::with_rings(cpus, SMALLEST_RING))
    }

    fn with_rings(cpus: &CpuMap, size: usize) -> io::Result<Self> {
        let ring = |cpu| {
            let attr = Attr { flags: Flags::DISABLED | Flags::EXCLUDE_KERNEL, ..Attr::dummy() };
            let owner = PerfEvent::open(
                &attr,
                Place { subject: Subject::ThisThread, cpu: Some(cpu) },
                None,
            )?;
            Ok(CpuRing { cpu, ring: Ring::map(&owner, size)?, owner })
        };
        let rings = cpus.iter().map(ring).collect::<io::Result<_>>()?;
        Ok(Self { rings, open: HashMap::new(), named: HashMap::new() })
    }

    pub fn set(&mut self, mark: Mark) -> io::Result<()> {
        let flags =
            Flags::INHERIT | Flags::EXCLUDE_KERNEL | Flags::CONTEXT_SWITCH | Flags::SAMPLE_ID_ALL;
        let attr = Attr { flags, sample_type: FIELDS, ..Attr::dummy() };
        for CpuRing { cpu, owner, .. } in &self.rings {
            let place = Place { subject: Subject::Thread(mark.thread()), cpu: Some(*cpu) };
            let event = match PerfEvent::open(&attr, place, None) {
                Err(error) if error.raw_os_error() == Some(libc::ESRCH) => break,
                outcome => outcome?,
            };
            event.set_output(owner)?;
            self.open.insert(event.id()?, (mark, event));
        }
        Ok(())
    }

    /// Takes a thread's marks from it, and from all that have inherited them.
    pub fn remove(&mut self, tid: u32) {
        self.open.retain(|_, (mark, _)| mark.thread() != tid);
    }

    /// Fails if a ring has been full, since a thread's silence then proves nothing.
    pub fn read(&mut self) -> io::Result<()> {
        for CpuRing { ring, .. } in &mut self.rings {
            ring.drain(|runs| {
                let records = runs.iter().flat_map(|run| Records::new(run));
                let switches = records.filter(|it| it.header.record_type == record_type::SWITCH);
                for who in switches.filter_map(|it| SampleId::from_trailer(it.body(), FIELDS).ok())
                {
                    self.named.entry(who.tid as u32).or_default().insert(who.id);
                }
                io::Result::Ok(())
            })?;
            if ring.least_room() < 64 {
                return Err(io::ErrorKind::StorageFull.into());
            }
        }
        Ok(())
    }

    /// Those of a thread that had run before the last [`Self::read`].
    pub fn held_by(&self, tid: u32) -> HashSet<Mark> {
        let ids = self.named.get(&tid).into_iter().flatten();
        ids.filter_map(|id| Some(self.open.get(id)?.0)).collect()
    }
}
