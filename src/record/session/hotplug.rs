//! Following CPUs that go offline and come online during a system-wide recording.
//!
//! The kernel detaches a CPU's events when it goes offline, and does not bring them back.

use prec_kernel_abi::file::NOTE_MAGIC;
use prec_kernel_abi::record::{self, record_type};

use super::Session;
use super::cpu_watch::{CpuChange, CpuWatch};
use super::events::Whom;
use super::prepare::Watched;
use super::rings::Producer;
use crate::error::Result;
use crate::record::sink::Sink;
use crate::record::update::{Observer, Update};
use crate::sys::host;

impl Session {
    /// Opens events on the CPUs that have come online, and reports each change.
    pub fn follow_cpus(&mut self, sink: &mut dyn Sink, observer: &mut Observer) -> Result<()> {
        let Watched::System(watch) = &mut self.scope else { return Ok(()) };
        for (cpu, change) in watch.changes()? {
            let sampled = self.cpu_watch().is_chosen(cpu);
            let news = match change {
                CpuChange::Left => {
                    let time = self.cpu_watch().covered_at(cpu);
                    Some(format!("CPU {cpu} went offline after {time:.1} s"))
                }
                CpuChange::Arrived { incarnation } => {
                    self.welcome(cpu, incarnation, sampled, sink)?
                }
            };
            if let Some(news) = news.filter(|_| sampled) {
                observer(Update::Notice(&news));
                sink.side_band().write(&[&encode_note(&news)])?;
            }
        }
        Ok(())
    }

    fn cpu_watch(&mut self) -> &mut CpuWatch {
        let Watched::System(watch) = &mut self.scope else {
            unreachable!("only a system-wide recording follows CPUs")
        };
        watch
    }

    /// Gives what the user should know, unless the CPU has gone again. One that cannot be
    /// recorded is no reason to stop recording the others.
    fn welcome(
        &mut self,
        cpu: u32,
        incarnation: u64,
        sampled: bool,
        sink: &mut dyn Sink,
    ) -> Result<Option<String>> {
        self.events.close_on(cpu)?;
        let start = self.events.all().len();
        let outcome = self.open_cpu(cpu, sampled, sink);
        // If it has come back too, these events may work, and the next look would double them.
        let has_stayed = host::cpu_incarnation(cpu) == incarnation && host::is_cpu_up(cpu);
        if has_stayed && outcome.is_ok() {
            self.start_events_from(start, sink)?;
        } else {
            self.events.close_from(start);
        }
        Ok(has_stayed.then(|| self.cpu_watch().settle(cpu, incarnation, &outcome)))
    }

    fn open_cpu(&mut self, cpu: u32, sampled: bool, sink: &mut dyn Sink) -> Result<()> {
        let producer = Producer::Cpu(cpu);
        let needs_samples =
            sampled && self.drains.iter().all(|drain| drain.outlet.producer != producer);
        let needs_tracking = self.tracked.iter().all(|outlet| outlet.producer != producer);
        let rings = self.maker.map_shrinking(
            needs_samples.then_some(producer).as_slice(),
            needs_tracking.then_some(producer).as_slice(),
        )?;
        self.add_tracking_rings(rings.tracking)?;
        rings.samples.into_iter().try_for_each(|ring| self.add_drain(ring, None, sink))?;
        for outlet in self.tracked.iter().filter(|outlet| outlet.producer == producer) {
            self.events.open_tracking(&self.plan, Whom::System, outlet)?;
        }
        let mut drains = self.drains.iter().filter(|drain| drain.outlet.producer == producer);
        drains
            .try_for_each(|drain| self.events.open_samples(&self.plan, Whom::System, &drain.outlet))
    }

    fn start_events_from(&mut self, start: usize, sink: &mut dyn Sink) -> Result<()> {
        self.events.all()[start..]
            .iter()
            .try_for_each(|opened| sink.add_ids(opened.origin.event, &[opened.id]))?;
        self.events.show_to_stage(&self.plan, start);
        // Programs may have started on the CPU unseen. Renaming this thread makes a record, which
        // tells the tracker what time to give them.
        self.events.set_enabled(start, true, |event| event == self.plan.tracking_index())?;
        let _ = rustix::thread::name().and_then(|name| rustix::thread::set_name(&name));
        let noted = self.tracker.ask(|tracker| {
            tracker.note_gap();
            Ok(())
        });
        noted.wait()?;
        self.events.set_enabled(start, true, |event| self.enabled[event])
    }
}

fn encode_note(text: &str) -> Vec<u8> {
    let mut note = Vec::new();
    record::encode(record_type::PADDING, 0, &mut note, |out| {
        out.extend_from_slice(&NOTE_MAGIC);
        out.extend_from_slice(text.as_bytes());
        out.resize((out.len() + 1).next_multiple_of(8), 0);
    });
    note
}
