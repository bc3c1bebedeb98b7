//! Writes recordings whose every sample is known, and the program that they are of.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use prec_kernel_abi::attr::{Attr, Flags, SampleType, config, event_type};
use prec_kernel_abi::feature::{Body, bit};
use prec_kernel_abi::record::{self, EVENT_UPDATE_NAME, misc, record_type};
use prec_kernel_abi::sample::{SampleId, context};
use prec_kernel_abi::side_band::{BuildId, Comm, FileId, Mmap, SideBand, Task};
use zerocopy::IntoBytes;

use crate::MS;
use crate::support::{Running, Scratch};

const FIELDS: SampleType = SampleType::IDENTIFIER
    .union(SampleType::IP)
    .union(SampleType::TID)
    .union(SampleType::TIME)
    .union(SampleType::CPU)
    .union(SampleType::PERIOD)
    .union(SampleType::CALLCHAIN);
const PAYLOAD_FIELDS: SampleType = FIELDS.difference(SampleType::CALLCHAIN).union(SampleType::RAW);
const BPF_OUTPUT: u64 = 10;
const PROGRAM: u64 = 0x40_0000;
const TEXT: u64 = 0x1_0000;
const ANONYMOUS: u64 = 0x7000_0000;
const KERNEL: u64 = 0xffff_ffff_c000_0000;
/// Noon on 1 January 2030, when the recording's clock was 0.
const WALL_CLOCK: u64 = 1_893_499_200_000_000_000;

/// Each record is a millisecond after the one before. A thread's process is its id's tens.
pub struct Stream<'a> {
    scratch: &'a Scratch,
    bytes: Vec<u8>,
    events: Vec<&'a str>,
    functions: Vec<Vec<u8>>,
    build: u8,
    pub time: u64,
}

impl<'a> Stream<'a> {
    /// Process 10 is there from the start, as `app`. Its build id is 20 times the byte `build`.
    pub fn new(scratch: &'a Scratch, events: &[&'a str], host: &str, build: u8) -> Self {
        let mut bytes = [&b"PERFILE2"[..], &16u64.to_le_bytes()].concat();
        for (&name, id) in events.iter().zip(1u64..) {
            let (kind, config) = match name {
                "cycles" => (event_type::HARDWARE, 0),
                "cpu_core/cycles/" => (event_type::HARDWARE, 4 << 32),
                "cpu_atom/cycles/" => (event_type::HARDWARE, 10 << 32),
                "offcpu-time" => (event_type::SOFTWARE, BPF_OUTPUT),
                "cpu-clock" => (event_type::SOFTWARE, config::SW_CPU_CLOCK),
                _ => (event_type::SOFTWARE, id + 1),
            };
            let flags = Flags::SAMPLE_ID_ALL | Flags::FREQ;
            let sample_type = if name == "offcpu-time" { PAYLOAD_FIELDS } else { FIELDS };
            let attr = Attr { sample_type, flags, sample_period: 1000, ..Attr::new(kind, config) };
            record::encode(record_type::HEADER_ATTR, 0, &mut bytes, |out| {
                attr.encode(128, out);
                out.extend(id.to_le_bytes());
            });
        }
        let mut this =
            Self { scratch, bytes, events: events.into(), functions: Vec::new(), build, time: 0 };
        for (name, id) in events.iter().zip(1..) {
            this.record(
                record_type::EVENT_UPDATE,
                &[[EVENT_UPDATE_NAME, id].as_bytes(), name.as_bytes(), &[0]].concat(),
            );
        }
        let clock = Body::new().value([1, 1]).value([WALL_CLOCK, 0]);
        for (bit, body) in [(bit::HOSTNAME, Body::new().string(host)), (bit::CLOCK_DATA, clock)] {
            this.record(
                record_type::HEADER_FEATURE,
                &[u64::from(bit).as_bytes(), &body.into_bytes()].concat(),
            );
        }
        this.exec(10, b"app");
        this
    }

    pub fn of_cpu_time(scratch: &'a Scratch) -> Self {
        Self::new(scratch, &["cpu-clock"], "one", 1)
    }

    fn record(&mut self, kind: u32, body: &[u8]) {
        record::encode(kind, 0, &mut self.bytes, |out| {
            out.extend(body);
            out.extend(vec![0; body.len().next_multiple_of(8) - body.len()]);
        });
    }

    fn next(&mut self, tid: i32) -> SampleId {
        self.time += MS;
        SampleId { pid: tid / 10 * 10, tid, time: self.time, id: 1, ..SampleId::default() }
    }

    fn side_band(&mut self, tid: i32, record: SideBand) -> &mut Self {
        let identity = self.next(tid);
        record.encode(&identity, FIELDS, &mut self.bytes);
        self
    }

    fn program(&self) -> String {
        format!("{}/build-{}/app", self.scratch.root().display(), self.build)
    }

    /// It takes three records.
    pub fn exec(&mut self, pid: i32, name: &[u8]) -> &mut Self {
        self.side_band(pid, SideBand::Comm(Comm { pid, tid: pid, exec: true, name }));
        let file = FileId::BuildId(BuildId::new(&[self.build; 20]).unwrap());
        for (start, file, path) in
            [(PROGRAM, file, &*self.program()), (ANONYMOUS, FileId::None, "//anon")]
        {
            let (cpu_mode, length, path) = (misc::USER, 0x100_0000, path.as_bytes());
            let (executable, file_offset, protection, flags) = (true, 0, 5, 0);
            let map = Mmap {
                cpu_mode,
                executable,
                pid,
                tid: pid,
                start,
                length,
                file_offset,
                file,
                protection,
                flags,
                path,
            };
            self.side_band(pid, SideBand::Mmap(map));
        }
        self
    }

    /// It takes two records. Process 10 is the parent.
    pub fn start(&mut self, tid: i32, name: &[u8]) -> &mut Self {
        let task = task(tid);
        self.side_band(tid, SideBand::Fork { task, synthetic: false });
        self.side_band(tid, SideBand::Comm(Comm { pid: task.pid, tid, exec: false, name }))
    }

    pub fn exit(&mut self, tid: i32) -> &mut Self {
        self.side_band(tid, SideBand::Exit(task(tid)))
    }

    pub fn lose(&mut self, tid: i32, count: u64) -> &mut Self {
        self.side_band(tid, SideBand::Lost { id: 1, count })
    }

    /// `stack` is outermost first, with spaces between. `[JIT]` is anonymous code, and `syscall`
    /// is in the kernel.
    pub fn samples(
        &mut self,
        count: usize,
        event: &str,
        tid: i32,
        period: u64,
        stack: &str,
    ) -> &mut Self {
        let names: Vec<_> = stack.split(' ').map(str::as_bytes).collect();
        (0..count).for_each(|_| self.sample(event, tid, period, &names));
        self
    }

    pub fn sample(&mut self, event: &str, tid: i32, period: u64, stack: &[&[u8]]) {
        let mut chain = vec![context::USER];
        chain.extend(stack.iter().rev().map(|name| self.address(name)));
        let is_kernel = chain[1] >= KERNEL;
        if is_kernel {
            chain.splice(..2, [context::KERNEL, chain[1], context::USER]);
        }
        let id = self.events.iter().position(|&it| it == event).unwrap() as u64 + 1;
        let SampleId { pid, time, .. } = self.next(tid);
        let mode = if is_kernel { misc::KERNEL } else { misc::USER };
        record::encode(record_type::SAMPLE, mode, &mut self.bytes, |out| {
            let task = pid as u64 | (tid as u64) << 32;
            out.extend([id, chain[1], task, time, 3, period, chain.len() as u64].as_bytes());
            out.extend(chain.as_bytes());
        });
    }

    /// A wait of `tid` as perf 6.16 records it: inside a kernel sample of the idle task.
    pub fn packed_wait(&mut self, tid: i32, period: u64, stack: &str) -> &mut Self {
        let chain: Vec<_> = stack.rsplit(' ').map(|name| self.address(name.as_bytes())).collect();
        let id = self.events.iter().position(|&it| it == "offcpu-time").unwrap() as u64 + 1;
        let SampleId { pid, time, .. } = self.next(tid);
        let head = [pid as u64 | (tid as u64) << 32, period, chain.len() as u64 + 1, context::USER];
        let raw = [head.as_bytes(), chain.as_bytes(), &[0; 12]].concat();
        record::encode(record_type::SAMPLE, misc::KERNEL, &mut self.bytes, |out| {
            out.extend([id, KERNEL, 0, time, 3, 1].as_bytes());
            out.extend((raw.len() as u32).to_le_bytes());
            out.extend(&raw);
        });
        self
    }

    fn address(&mut self, name: &[u8]) -> u64 {
        if name == b"[JIT]" {
            return ANONYMOUS + 8;
        }
        let index = self.functions.iter().position(|it| it == name).unwrap_or_else(|| {
            self.functions.push(name.into());
            self.functions.len() - 1
        });
        let offset = 16 * index as u64;
        // A name in a symbol table ends at a line break.
        if name != b"syscall" && !name.contains(&b'\n') {
            return PROGRAM + TEXT + offset + 8;
        }
        let mut identity = Vec::new();
        SampleId { id: 1, ..SampleId::default() }.encode_trailer(FIELDS, &mut identity);
        let padding = vec![0; 8 - name.len() % 8];
        let place = [KERNEL + offset, 1 << 32 | 16];
        self.record(record_type::KSYMBOL, &[place.as_bytes(), name, &padding, &identity].concat());
        KERNEL + offset + 8
    }

    pub fn save(&self, name: &str) {
        let scratch = self.scratch;
        std::fs::write(scratch.path(name), &self.bytes).unwrap();
        let mut source = format!(".text\n.balign {TEXT}\n");
        let mut rename = scratch.command("objcopy");
        for (index, name) in self.functions.iter().enumerate() {
            source +=
                &format!(".type f.{index}, %function\nf.{index}: .skip 16\n.size f.{index}, 16\n");
            let pair = [format!("f.{index}=").as_bytes(), name].concat();
            rename.arg("--redefine-sym").arg(OsStr::from_bytes(&pair));
        }
        std::fs::write(scratch.path("app.s"), source).unwrap();
        let (program, id) = (self.program(), BuildId::new(&[self.build; 20]).unwrap());
        scratch.sh(&format!(
            "mkdir -p build-{} && cc -shared -nostdlib -Wl,--build-id=0x{id} app.s -o {program}",
            self.build
        ));
        Running::start(rename.arg(program)).wait().success();
    }
}

fn task(tid: i32) -> Task {
    Task { pid: tid / 10 * 10, tid, parent_pid: 10, parent_tid: 10, time: 0 }
}
