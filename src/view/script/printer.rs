//! The text of one record.

use prec_kernel_abi::attr::{Attr, SampleType, event_type};
use prec_kernel_abi::feature::bit;
use prec_kernel_abi::record::{Header, misc, record_type};
use prec_kernel_abi::sample::{self, SampleId};
use rustc_hash::{FxHashMap, FxHashSet};

use super::columns::Columns;
use super::fields::Field;
use super::frames::{Context, Depth, Frames, Role};
use super::side_band::{self, Shown};
use super::text::Text;
use super::{branches, registers};
use crate::data::read::{Entry, Events, Recording};
use crate::process::Name;
use crate::sample::{Filter, Machine, Mode, Sample, TextVisitor, Visitor};
use crate::tracepoint::{Digits, Formats};
use crate::unwind::StackEnds;

/// All page faults, minor ones and major ones: the software events whose `addr` perf names.
const PAGE_FAULTS: [u64; 3] = [2, 5, 6];

/// What all threads print by.
pub(crate) struct Script<'a> {
    pub events: &'a Events,
    /// By event.
    pub columns: Vec<Columns>,
    pub filter: Filter,
    pub machine: Machine,
    /// The paths in the table of build ids.
    pub listed: FxHashSet<&'a [u8]>,
    pub formats: Formats,
    pub architecture: String,
    pub shown: Shown,
    pub inherited_names: FxHashMap<i32, Name>,
    pub depth: Depth,
    pub nanoseconds: bool,
}

/// One thread's caches and counts.
pub(super) struct Printer<'a> {
    script: &'a Script<'a>,
    frames: Frames<'a>,
    text: Vec<u8>,
    pub stack_ends: StackEnds,
    pub samples: u64,
}

impl<'a> Printer<'a> {
    pub fn new(script: &'a Script) -> Self {
        let frames = Frames::new(&script.machine, &script.listed, script.depth);
        Self { script, frames, text: Vec::new(), stack_ends: StackEnds::default(), samples: 0 }
    }
}

impl<'a> TextVisitor<'a> for Printer<'a> {
    fn other(&mut self, entry: &Entry) {
        side_band::write(self.script, entry, &mut self.text);
    }

    fn text(&mut self) -> &mut Vec<u8> {
        &mut self.text
    }
}

impl<'a> Visitor<'a> for Printer<'a> {
    fn visit(&mut self, attributed: &Sample<'_, 'a>) {
        let Self { script, frames, text: out, stack_ends, samples } = self;
        let &Sample { event, leader, attr, period, task, fields: sample, .. } = attributed;
        let (columns, own) = (&script.columns[event], &script.events[event].attr);
        let fields = columns.fields;
        *samples += 1;
        if fields.is_empty() {
            return;
        }
        let at = &Context { sample: attributed, fields };
        let identity = marking_absent(sample.identity, attr.sample_type);
        script.write_start(columns, &task.name, &identity, attributed.record.header, out);
        if fields.has(Field::Period) {
            out.right(10, &Digits::decimal(period)).add(" ");
        }
        if fields.has(Field::Event) {
            out.add(&columns.label);
        }
        if fields.has(Field::Trace) && !sample.raw.is_empty() {
            let start = out.len();
            script.formats.write(
                own.config,
                sample.raw,
                &mut frames.symbols.in_kernel(task.kernel),
                out,
            );
            out.escape_from(start);
        }
        if fields.has(Field::Addr) {
            out.right(16, &Digits::hex(sample.addr));
            if own.event_type == event_type::SOFTWARE && PAGE_FAULTS.contains(&own.config) {
                frames.write_names(attributed.frame_anywhere(sample.addr), at, out);
            }
        }
        write_access(sample, attr, at, out);
        // A member shows its leader's chain.
        if script.columns[leader].has_chain && fields.has(Field::Ip) {
            out.push(b'\n');
            stack_ends.add(attributed.end(), 1);
            for address in attributed.call_chain().take(script.depth.addresses) {
                let is_unwound = attributed.is_unwound && address.mode == Mode::User;
                let role = if is_unwound { Role::Unwound } else { Role::Stored };
                frames.write(address, role, at, out);
            }
        } else if fields.has(Field::Ip) {
            frames.write(attributed.ip(), Role::Own, at, out);
        }
        if fields.has(Field::InterruptRegisters) {
            registers::write(
                sample.intr_registers,
                attr.sample_regs_intr,
                &script.architecture,
                out,
            );
        }
        if fields.has(Field::UserRegisters) {
            registers::write(
                sample.user_registers,
                attr.sample_regs_user,
                &script.architecture,
                out,
            );
        }
        branches::write(sample.branches, frames, at, out);
        write_pages(sample, at, out);
        out.push(b'\n');
    }
}

impl<'a> Script<'a> {
    pub fn new(
        recording: &'a Recording,
        columns: Vec<Columns>,
        filter: Filter,
        machine: Machine,
        shown: Shown,
        depth: Depth,
        nanoseconds: bool,
    ) -> Self {
        let features = recording.features();
        Self {
            events: recording.events(),
            columns,
            filter,
            machine,
            listed: features.build_ids().map(|entry| entry.path).collect(),
            formats: Formats::parse(features.raw(bit::TRACING_DATA).unwrap_or_default()),
            architecture: features
                .string(bit::ARCH)
                .unwrap_or_else(|| std::env::consts::ARCH.into()),
            shown,
            inherited_names: side_band::inherited_names(recording, shown),
            depth,
            nanoseconds,
        }
    }

    /// Appends the columns that every line starts with: who, where and when.
    #[inline]
    pub fn write_start(
        &self,
        columns: &Columns,
        thread_name: &[u8],
        &SampleId { pid, tid, time, cpu, .. }: &SampleId,
        header: Header,
        out: &mut Vec<u8>,
    ) {
        let (fields, id) = (columns.fields, |id: i32| Digits::signed(id.into()));
        if fields.has(Field::Comm) {
            out.right_name(if columns.has_chain { 0 } else { 16 }, thread_name).add(" ");
        }
        match (fields.has(Field::Pid), fields.has(Field::Tid)) {
            (true, true) => out.right(5, &id(pid)).add("/").left(5, &id(tid)).add(" "),
            (true, false) => out.right(5, &id(pid)).add(" "),
            (false, true) => out.right(5, &id(tid)).add(" "),
            (false, false) => out,
        };
        if fields.has(Field::Cpu) {
            match cpu {
                u32::MAX => out.add("[-01] "),
                _ => out.add("[").add(&*Digits::decimal(cpu.into()).zero_padded(3)).add("] "),
            };
        }
        if fields.has(Field::Misc) {
            write_misc(header, out);
        }
        if fields.has(Field::Time) {
            out.seconds(5, time, self.nanoseconds).add(": ");
        }
    }
}

/// perf prints -1 for what an event lacks, if another event of its type has it.
#[inline]
pub(super) fn marking_absent(identity: SampleId, recorded: SampleType) -> SampleId {
    let has = |field| recorded.contains(field);
    let [pid, tid] = if has(SampleType::TID) { [identity.pid, identity.tid] } else { [-1; 2] };
    let time = if has(SampleType::TIME) { identity.time } else { u64::MAX };
    let cpu = if has(SampleType::CPU) { identity.cpu } else { u32::MAX };
    SampleId { pid, tid, time, cpu, ..identity }
}

fn write_misc(header: Header, out: &mut Vec<u8>) {
    let by_type: &[_] = match header.record_type {
        record_type::MMAP | record_type::MMAP2 => &[(misc::MMAP_DATA, b'M')],
        record_type::COMM => &[(misc::COMM_EXEC, b'E')],
        record_type::SWITCH | record_type::SWITCH_CPU_WIDE => {
            &[(misc::SWITCH_OUT, b'S'), (side_band::PREEMPTED, b'p')]
        }
        _ => &[],
    };
    // perf takes the modes for masks too.
    let modes = (misc::KERNEL..=misc::GUEST_USER).zip(*b"KUHGg");
    let set = modes.chain(by_type.iter().copied()).filter(|(bits, _)| header.misc & bits == *bits);
    let end = out.len() + 6;
    out.extend(set.map(|(_, letter)| letter));
    out.spaces(end.saturating_sub(out.len()).max(1));
}

#[inline]
fn write_access(sample: &sample::Sample, attr: &Attr, at: &Context, out: &mut Vec<u8>) {
    let (weight, latency) = if attr.sample_type.contains(SampleType::WEIGHT_STRUCT) {
        (sample.weight & u64::from(u32::MAX), sample.weight >> 32 & 0xffff)
    } else {
        (sample.weight, 0)
    };
    if at.fields.has(Field::DataSource) {
        out.right(16, &Digits::hex(sample.data_src)).add(" ");
    }
    for (field, value) in [(Field::Weight, weight), (Field::Latency, latency)] {
        if at.fields.has(field) {
            out.right(16, &Digits::decimal(value));
        }
    }
}

#[inline]
fn write_pages(sample: &sample::Sample, at: &Context, out: &mut Vec<u8>) {
    if at.fields.has(Field::PhysicalAddress) {
        out.right(16, &Digits::hex(sample.phys_addr));
    }
    let sizes = [
        (Field::DataPageSize, sample.data_page_size),
        (Field::CodePageSize, sample.code_page_size),
    ];
    for (_, size) in sizes.into_iter().filter(|&(field, _)| at.fields.has(field)) {
        match size.checked_ilog2().map(|bits| (bits as usize / 10).min(3)) {
            Some(unit) => {
                out.add(" ").add(&*Digits::decimal(size >> (10 * unit))).add([b"BKMG"[unit]])
            }
            None => out.add(" N/A"),
        };
    }
}
