//! What readers need to time waits, and the kernel does not write: when the recorder starts and
//! stops watching, and the names of wakers that are no targets.

use prec_kernel_abi::record::{self, misc, record_type};
use prec_kernel_abi::sample::SampleId;
use prec_kernel_abi::side_band::{Comm, SideBand};

use super::Session;
use super::prepare::Watched;
use crate::error::Result;
use crate::event::{Event, off_cpu, wall};
use crate::record::drain::{Reply, SampleDrain};
use crate::sys::procfs::{self, StatFile};
use crate::sys::{Thread, clock};

impl Session {
    /// The event that times waits, with its index.
    fn wait_event(&self) -> Option<(usize, &Event)> {
        let times_waits = |name| name == off_cpu::NAME || wall::is_named(name);
        self.plan.events().enumerate().find(|(_, event)| times_waits(&event.name))
    }

    /// If the event that times waits is among those that stop, a record that tells readers when.
    /// Threads that are blocked then have no other record to end their time.
    pub(super) fn stop_mark(&self, stops: impl Fn(usize) -> bool) -> Vec<u8> {
        let mut record = Vec::new();
        if let Some((index, event)) = self.wait_event()
            && stops(index)
            && let Some(opened) = self.events.all().iter().find(|it| it.origin.event == index)
            && let Some(time) = clock::now(event.attr.clockid)
        {
            let identity = SampleId { id: opened.id, time, ..SampleId::default() };
            let mark = SideBand::LostSamples { count: 0 };
            mark.encode(&identity, event.attr.sample_type, &mut record);
        }
        record
    }

    /// The time now, if `--wall` is recording or is about to.
    pub(super) fn watch_start(&self) -> Option<u64> {
        let (index, event) = self.wait_event().filter(|_| self.capture.wall)?;
        clock::now(event.attr.clockid).filter(|_| self.enabled[index])
    }

    /// Says of each target that it is watched from `start` on, since one that never switches has
    /// no other record. That is a made-up switch, in the name of the tracking event.
    pub(super) fn mark_targets(&self, start: Option<u64>) -> Result<()> {
        let Some(time) = start else { return Ok(()) };
        let mut records = Vec::new();
        for Thread { pid, tid } in self.targets() {
            let stat = StatFile::open(tid).and_then(|file| file.read());
            let Some(stat) = stat.filter(|stat| !stat.exited) else { continue };
            let bits =
                misc::SWITCH_OUT | if stat.is_runnable { misc::SWITCH_OUT_PREEMPT } else { 0 };
            let (pid, tid, id) = (pid as i32, tid as i32, self.encoder.id);
            let identity = SampleId { pid, tid, time, id, ..SampleId::default() };
            record::encode(record_type::SWITCH, bits, &mut records, |out| {
                identity.encode_trailer(self.encoder.sample_type(), out)
            });
        }
        self.tracker.ask(move |tracker| tracker.write(&records)).wait()
    }

    fn targets(&self) -> Vec<Thread> {
        let pids = match &self.scope {
            // Threads come and go in a cgroup, so each counts from its first switch.
            Watched::System(_) if !self.capture.cgroups.is_empty() => Vec::new(),
            Watched::System(_) => procfs::processes(),
            &Watched::Command { pid, .. } if self.capture.target.inherit == Some(false) => {
                return vec![Thread { pid, tid: pid }];
            }
            Watched::Command { pid, .. } => procfs::families(vec![*pid], |_, _| true),
            Watched::Attached(running) => {
                return running.threads().into_iter().map(|(thread, _)| thread).collect();
            }
        };
        pids.into_iter().flat_map(procfs::threads_of).collect()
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
