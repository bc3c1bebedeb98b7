//! A real session and output, whose rings are those of a machine with any number of CPUs.
//!
//! Each CPU runs a process of its own. In each round, that process maps new code, as reported by
//! the next CPU's side-band ring, and is then sampled in it. Flushes stand in for watermarks.

use std::process::{Child, Command, Stdio};
use std::sync::Arc;

use prec_kernel_abi::attr::{Attr, Flags, SampleType};
use prec_kernel_abi::record::{self, misc, record_type};
use prec_kernel_abi::sample::context;
use prec_kernel_abi::side_band::{Comm, FileId, Mmap, SideBand};
use zerocopy::IntoBytes;

use super::rings::{MappedRing, Producer};
use super::{Prepared, Session};
use crate::data::write::Destination;
use crate::record::context::Encoder;
use crate::record::drain::SampleRing;
use crate::record::options::{Capture, Storage};
use crate::record::output::Output;
use crate::record::stage::Stage;
use crate::record::update::Counts;
use crate::record::{CallGraph, Remote, Target, attributes, features};
use crate::sys::clock;
use crate::sys::perf_event::{PerfEvent, Place, Subject};
use crate::sys::ring::Ring;
use crate::sys::ring::fake::FakeKernel;

/// The frames of every sample.
pub(crate) const DEPTH: u64 = 16;
/// That of the first CPU's process. The kernel gives out none this high.
pub(crate) const FIRST_PID: i32 = 1 << 23;
const STACK: u64 = 0x7000_0000_0000;
const INSTRUCTION_POINTER: u32 = if cfg!(target_arch = "x86_64") { 8 } else { 32 };

/// The writers of a CPU's samples and of its side-band.
struct FakeCpu {
    sampler: FakeKernel,
    reporter: FakeKernel,
}

pub(crate) struct Simulation {
    session: Session,
    output: Output,
    kernels: Vec<FakeCpu>,
    attr: Attr,
    id: u64,
    encoder: Encoder,
    time: u64,
    /// The events need some target. It ends when its input closes.
    target: Child,
}

impl Simulation {
    pub fn start(
        cpus: usize,
        ring_size: usize,
        call_graph: CallGraph,
        stage: Option<Arc<dyn Stage>>,
        storage: Storage,
    ) -> Self {
        let target = Command::new("cat").stdin(Stdio::piped()).spawn().unwrap();
        let capture = Capture {
            groups: crate::event::parse("cpu-clock").unwrap(),
            fields: SampleType::CPU,
            start_disabled: true,
            call_graph,
            stage,
            ..Capture::new(Target::processes([target.id()]))
        };
        let mut prepared = Prepared::new(&capture, None, &mut |_| ()).unwrap();
        let (mut samples, mut tracking, mut kernels) = (Vec::new(), Vec::new(), Vec::new());
        for cpu in 0..cpus as u32 {
            // Each ring wraps at another place.
            let (sampler, ring) = Ring::fake(ring_size, ring_size as u64 * 2 - 8 * u64::from(cpu));
            samples.push(mapped(cpu, SampleRing::Draining(ring)));
            let (reporter, ring) = Ring::fake(64 << 10, 0);
            tracking.push(mapped(cpu, ring));
            kernels.push(FakeCpu { sampler, reporter });
        }
        (prepared.rings.samples, prepared.rings.tracking) = (samples, tracking);

        let events = prepared.events();
        let (attr, id) = (prepared.plan.events().next().unwrap().attr, events[0].ids[0]);
        let encoder = Encoder { attr: events[1].attr, id: events[1].ids[0] };
        let destination = Destination::check(&storage.path, storage.directory).unwrap();
        let features = features::describe(&prepared.plan, &[], None).unwrap();
        let remote = Remote::channel().0;
        let mut output = Output::create(destination, storage, events, features, remote).unwrap();
        let session = Session::start(prepared, &mut output.current, false, &mut |_| ()).unwrap();
        output.current.writer.publish().unwrap();
        Self { session, output, kernels, attr, id, encoder, time: 1, target }
    }

    /// Puts a round's records into the rings. All CPUs are sampled at the same times. A drain may
    /// start at any moment, so the side-band goes first, and each ring's samples appear at once.
    pub fn fill(&mut self, samples: u64) {
        let code = self.time << 12;
        for cpu in 0..self.kernels.len() {
            let (pid, mut records) = (FIRST_PID + cpu as i32, Vec::new());
            let name = format!("cpu{cpu}");
            let comm = Comm { pid, tid: pid, exec: false, name: name.as_bytes() };
            let mmap = Mmap {
                cpu_mode: misc::USER,
                executable: true,
                pid,
                tid: pid,
                start: code,
                length: 1 << 12,
                file_offset: 0,
                file: FileId::None,
                protection: 5,
                flags: 2,
                path: b"//anon",
            };
            self.encoder.push_at(self.time, &SideBand::Comm(comm), &mut records);
            self.encoder.push_at(self.time, &SideBand::Mmap(mmap), &mut records);
            assert!(self.kernels[(cpu + 1) % self.kernels.len()].reporter.write(&records));
        }
        for (cpu, FakeCpu { sampler, .. }) in self.kernels.iter().enumerate() {
            let (mut sample, mut records) = (self.sample(cpu as u64, code), Vec::new());
            for time in self.time + 1..=self.time + samples {
                // After the header, the id, the address and the thread.
                sample[32..40].copy_from_slice(time.as_bytes());
                records.extend_from_slice(&sample);
            }
            assert!(sampler.write(&records), "the ring is too small for a round");
        }
        self.time += samples + 1;
    }

    fn sample(&self, cpu: u64, code: u64) -> Vec<u8> {
        let (attr, pid) = (&self.attr, FIRST_PID as u64 + cpu);
        let has = |field| attr.sample_type.contains(field);
        let address = |depth: u64| if depth < DEPTH { code + 16 * (depth + 1) } else { 0 };
        let mut words = vec![self.id, address(0), pid << 32 | pid, 0];
        words.extend(has(SampleType::ADDR).then_some(0u64));
        words.extend([cpu, 1]);
        if attr.flags.contains(Flags::EXCLUDE_CALLCHAIN_USER) {
            words.push(0);
        } else {
            words.extend([DEPTH + 1, context::USER].into_iter().chain((0..DEPTH).map(address)));
        }
        if has(SampleType::REGS_USER) {
            let registers = (0..64u32).filter(|bit| attr.sample_regs_user >> bit & 1 == 1);
            let value = |bit| if bit == INSTRUCTION_POINTER { address(0) } else { STACK };
            words.extend([2].into_iter().chain(registers.map(value)));
        }
        if has(SampleType::STACK_USER) {
            let size = u64::from(attr.sample_stack_user);
            words.push(size);
            let end = words.len() + size as usize / 8;
            // A chain of frame pointers, which a record of zeros ends.
            words.extend((1..DEPTH).flat_map(|depth| [STACK + 16 * depth, address(depth)]));
            words.resize(end, 0);
            words.push(size);
        }
        words.extend(has(SampleType::DATA_SRC).then_some(0u64));
        let mut sample = Vec::new();
        record::encode(record_type::SAMPLE, misc::USER, &mut sample, |out| {
            out.extend_from_slice(words.as_bytes())
        });
        sample
    }

    pub fn flush(&mut self) {
        self.session.flush(&mut self.output.current, &mut |_| ()).unwrap();
        self.output.current.end_round().unwrap();
        assert!(self.session.drains.iter().flat_map(|it| &it.gauge).all(|it| it.is_empty()));
    }

    /// The tracker's CPU time, in nanoseconds.
    pub fn tracker_time(&self) -> u64 {
        let time = self.session.tracker.ask(|_| Ok(clock::now(libc::CLOCK_THREAD_CPUTIME_ID)));
        time.wait().unwrap().unwrap()
    }

    pub fn finish(mut self) -> Counts {
        let counts = self.output.finish(self.session.finish().unwrap()).counts;
        self.output.check().unwrap();
        self.target.wait().unwrap();
        counts
    }
}

fn mapped<R>(cpu: u32, ring: R) -> MappedRing<R> {
    let place = Place { subject: Subject::ThisThread, cpu: None };
    let owner = PerfEvent::open(&attributes::ring_owner(None), place, None).unwrap();
    MappedRing { producer: Producer::Cpu(cpu), owner: Arc::new(owner), ring }
}
