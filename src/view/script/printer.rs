//! The text of one record.

use prec_kernel_abi::attr::{Attr, SampleType, event_type};
use prec_kernel_abi::sample;

use super::chains::Chains;
use super::fields::Field;
use super::frames::{Context, Frames, Role};
use super::settings::{Script, marking_absent};
use super::text::Text;
use super::{branches, registers, side_band};
use crate::data::read::Entry;
use crate::sample::{Sample, TextVisitor, Visitor};
use crate::tracepoint::Digits;
use crate::unwind::StackEnds;

/// All page faults, minor ones and major ones: the software events whose `addr` perf names.
const PAGE_FAULTS: [u64; 3] = [2, 5, 6];

/// One thread's caches and counts.
pub(super) struct Printer<'a> {
    script: &'a Script<'a>,
    frames: Frames<'a>,
    chains: Chains,
    text: Vec<u8>,
    pub stack_ends: StackEnds,
    pub samples: u64,
}

impl<'a> Printer<'a> {
    pub fn new(script: &'a Script) -> Self {
        let frames = Frames::new(&script.machine, &script.listed, script.depth);
        let (chains, stack_ends) = (Chains::new(script.depth.addresses), StackEnds::default());
        Self { script, frames, chains, text: Vec::new(), stack_ends, samples: 0 }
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
        let Self { script, frames, chains, text: out, stack_ends, samples } = self;
        let &Sample { event, leader, attr, period, task, fields: sample, .. } = attributed;
        let (columns, own) = (&script.columns[event], &script.events[event].attr);
        let fields = columns.fields;
        if !script.functions.is_empty() {
            let name = frames.symbols.name(attributed.frame(attributed.ip()), attributed.time());
            if !script.functions.iter().any(|it| Some(it.as_str()) == name) {
                return;
            }
        }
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
        if fields.has(Field::Cgroup) {
            let path = script.cgroups.get(&sample.cgroup);
            out.add(" ").add(path.map_or("unknown", String::as_str));
        }
        // A member shows its leader's chain.
        if script.columns[leader].has_chain && fields.has(Field::Ip) {
            out.push(b'\n');
            stack_ends.count(attributed.end(), 1);
            chains.write(frames, at, out);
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
