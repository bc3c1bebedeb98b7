//! Recordings that this machine cannot make.

use std::ops::Range;

use prec_kernel_abi::attr::{Attr, Flags, SampleType};
use prec_kernel_abi::sample::context;
use zerocopy::IntoBytes;

use crate::support::Scratch;

/// Above the kernel's limit, so no process has it.
const PID_AND_TID: u64 = 1 << 30 | 1 << 62;

/// Of `cycles` with call chains, in one thread.
pub struct MadeUp {
    pub attr: Attr,
    architecture: &'static str,
    records: Vec<u8>,
}

impl MadeUp {
    /// Samples have the user registers of `registers`, if any.
    pub fn new(architecture: &'static str, registers: u64) -> Self {
        let mut attr = Attr { size: size_of::<Attr>() as u32, ..Attr::default() };
        attr.sample_type =
            SampleType::IP | SampleType::TID | SampleType::PERIOD | SampleType::CALLCHAIN;
        attr.sample_type.set(SampleType::REGS_USER, registers != 0);
        attr.sample_regs_user = registers;
        Self { attr, architecture, records: Vec::new() }
    }

    pub fn with_copies(mut self) -> Self {
        self.attr.sample_type |= SampleType::STACK_USER;
        self.attr.flags |= Flags::EXCLUDE_CALLCHAIN_USER;
        self.attr.sample_stack_user = 32 << 10;
        self
    }

    pub fn map(&mut self, range: Range<u64>, offset: u64, path: &str) {
        let mut body =
            [PID_AND_TID, range.start, range.end - range.start, offset].as_bytes().to_vec();
        body.extend(path.bytes());
        body.resize((body.len() + 1).next_multiple_of(8), 0);
        self.push(1, &body);
    }

    pub fn sample(&mut self, ip: u64, chain: &[u64], registers: &[u64], copy: &[u64]) {
        let marker = &[context::USER][..chain.len().min(1)];
        let length = (marker.len() + chain.len()) as u64;
        let mut words = [&[ip, PID_AND_TID, 1, length], marker, chain].concat();
        if !registers.is_empty() {
            words.extend([&[2], registers].concat());
        }
        if !copy.is_empty() {
            let size = [size_of_val(copy) as u64];
            words.extend([&size, copy, &size].concat());
        }
        self.push(9, words.as_bytes());
    }

    fn push(&mut self, kind: u16, body: &[u8]) {
        const USER: u16 = 2;
        self.records.extend([[kind, 0, USER, 8 + body.len() as u16].as_bytes(), body].concat());
    }

    pub fn save(&self, scratch: &Scratch) {
        const HEADER: u64 = 104;
        const ARCH: u64 = 1 << 6;
        let (attr, data) = (size_of::<Attr>() as u64 + 16, self.records.len() as u64);
        let header = [HEADER, attr, HEADER, attr, HEADER + attr, data, 0, 0, ARCH, 0, 0, 0];
        let feature = [HEADER + attr + data + 16, 12];
        let name = format!("\x08\0\0\0{:\0<8}", self.architecture);
        let parts = [
            b"PERFILE2",
            header.as_bytes(),
            self.attr.as_bytes(),
            &[0; 16],
            &self.records,
            feature.as_bytes(),
            name.as_bytes(),
        ];
        std::fs::write(scratch.path("perf.data"), parts.concat()).unwrap();
    }
}
