//! Writes recordings with exactly the records that a test wants, in perf's pipe format.

use prec_kernel_abi::attr::{Attr, BranchSampleType, Flags, SampleType, config, event_type};
use prec_kernel_abi::record::{self, misc, record_type};
use prec_kernel_abi::sample::SampleId;
use prec_kernel_abi::side_band::{Comm, FileId, Mmap, SideBand, Task};
use zerocopy::IntoBytes;

use crate::support::Scratch;

const FIELDS: SampleType = SampleType::IP
    .union(SampleType::TID)
    .union(SampleType::TIME)
    .union(SampleType::CPU)
    .union(SampleType::PERIOD)
    .union(SampleType::CALLCHAIN)
    .union(SampleType::BRANCH_STACK);

/// Each record is one second after the one before, and the first is at 1.
pub struct Stream {
    bytes: Vec<u8>,
    time: u64,
}

#[derive(Clone, Copy, Default)]
pub struct Hit<'a> {
    pub pid: i32,
    pub cpu: u64,
    pub ip: u64,
    pub period: u64,
    pub chain: &'a [u64],
    /// Open calls: from, to and flags.
    pub calls: &'a [[u64; 3]],
}

pub fn hit(pid: i32, ip: u64) -> Hit<'static> {
    Hit { pid, ip, period: 1, ..Hit::default() }
}

impl Stream {
    pub fn new() -> Self {
        Self::with(Flags::empty())
    }

    pub fn with(flags: Flags) -> Self {
        let attr = Attr {
            sample_type: FIELDS,
            flags: Flags::SAMPLE_ID_ALL | flags,
            branch_sample_type: BranchSampleType::USER | BranchSampleType::CALL_STACK,
            ..Attr::new(event_type::SOFTWARE, config::SW_CPU_CLOCK)
        };
        let mut bytes = [&b"PERFILE2"[..], &16u64.to_le_bytes()].concat();
        record::encode(record_type::HEADER_ATTR, 0, &mut bytes, |out| attr.encode(128, out));
        Self { bytes, time: 0 }
    }

    fn tick(&mut self) -> u64 {
        self.time += 1_000_000_000;
        self.time
    }

    fn side_band(&mut self, record: SideBand) -> &mut Self {
        let identity = SampleId { time: self.tick(), ..SampleId::default() };
        record.encode(&identity, FIELDS, &mut self.bytes);
        self
    }

    pub fn exec(&mut self, pid: i32, name: &[u8]) -> &mut Self {
        self.side_band(SideBand::Comm(Comm { pid, tid: pid, exec: true, name }))
    }

    pub fn fork(&mut self, parent: i32, pid: i32) -> &mut Self {
        let task = Task { pid, tid: pid, parent_pid: parent, parent_tid: parent, time: 0 };
        self.side_band(SideBand::Fork { task, synthetic: false })
    }

    /// `bits` say whether the thread leaves its CPU, and why.
    pub fn switch(&mut self, pid: i32, bits: u16) -> &mut Self {
        let identity = SampleId { pid, tid: pid, time: self.tick(), ..SampleId::default() };
        record::encode(record_type::SWITCH, bits, &mut self.bytes, |out| {
            identity.encode_trailer(FIELDS, out)
        });
        self
    }

    /// Maps 0x1000 bytes. A `start` in the upper half is a kernel module's.
    pub fn map(&mut self, pid: i32, start: u64, path: &str) -> &mut Self {
        self.side_band(SideBand::Mmap(Mmap {
            cpu_mode: if start >> 63 == 1 { misc::KERNEL } else { misc::USER },
            executable: true,
            pid,
            tid: pid,
            start,
            length: 0x1000,
            file_offset: 0,
            file: FileId::None,
            protection: 0,
            flags: 0,
            path: path.as_bytes(),
        }))
    }

    /// Maps 0x1000 bytes of kernel, which start with `_text`.
    pub fn kernel(&mut self, start: u64) -> &mut Self {
        self.side_band(SideBand::Mmap(Mmap {
            cpu_mode: misc::KERNEL,
            executable: true,
            pid: -1,
            tid: 0,
            start,
            length: 0x1000,
            file_offset: start,
            file: FileId::None,
            protection: 0,
            flags: 0,
            path: b"[kernel.kallsyms]_text",
        }))
    }

    /// Registers a BPF program of 0x100 bytes.
    pub fn kernel_function(&mut self, start: u64, name: &[u8; 8]) -> &mut Self {
        let identity = SampleId { time: self.tick(), ..SampleId::default() };
        record::encode(record_type::KSYMBOL, 0, &mut self.bytes, |out| {
            out.extend([start, 1 << 32 | 0x100, u64::from_le_bytes(*name), 0].as_bytes());
            identity.encode_trailer(FIELDS, out);
        });
        self
    }

    /// An `ip` in the upper half is the kernel's.
    pub fn samples(&mut self, count: usize, hit: Hit) -> &mut Self {
        let mode = if hit.ip >> 63 == 1 { misc::KERNEL } else { misc::USER };
        for _ in 0..count {
            let (task, time) = (hit.pid as u64 * (1 << 32 | 1), self.tick());
            record::encode(record_type::SAMPLE, mode, &mut self.bytes, |out| {
                out.extend(
                    [hit.ip, task, time, hit.cpu, hit.period, hit.chain.len() as u64].as_bytes(),
                );
                out.extend_from_slice(hit.chain.as_bytes());
                out.extend(hit.calls.len().to_le_bytes());
                out.extend_from_slice(hit.calls.as_bytes());
            });
        }
        self
    }

    pub fn save(&self, scratch: &Scratch, name: &str) {
        std::fs::write(scratch.path(name), &self.bytes).unwrap();
    }

    /// A new directory with this as its `perf.data`.
    pub fn scratch(&self) -> Scratch {
        let scratch = Scratch::new();
        self.save(&scratch, "perf.data");
        scratch
    }
}
