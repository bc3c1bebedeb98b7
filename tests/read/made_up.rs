//! Recordings built byte by byte, for what no recorder here writes.

use std::fs;

use prec_kernel_abi::attr::{Attr, Flags, SampleType, event_type};
use prec_kernel_abi::record::{self, misc, record_type};
use prec_kernel_abi::sample::SampleId;
use prec_kernel_abi::side_band::SideBand;
use zerocopy::IntoBytes;

use crate::support::Scratch;

const FIELDS: SampleType =
    SampleType::IDENTIFIER.union(SampleType::IP).union(SampleType::TID).union(SampleType::TIME);
pub const SAMPLED: u64 = 11;
pub const TRACKING: u64 = 12;
pub const SAMPLE_SIZE: usize = 40;

/// A pipe stream with a `cpu-clock` event and a tracking event.
#[derive(Clone)]
pub struct Stream(pub Vec<u8>);

impl Stream {
    pub fn new() -> Self {
        let tracking = Attr { flags: Flags::MMAP | Flags::COMM, ..Attr::dummy() };
        Self([b"PERFILE2", 16u64.as_bytes()].concat())
            .event(Self::clock(), SAMPLED)
            .event(tracking, TRACKING)
    }

    /// Records with no header, as compressed records hold them.
    pub fn bare() -> Self {
        Self(Vec::new())
    }

    pub fn clock() -> Attr {
        Attr { flags: Flags::EXCLUDE_GUEST, ..Attr::new(event_type::SOFTWARE, 0) }
    }

    pub fn event(self, attr: Attr, id: u64) -> Self {
        let mut body = Vec::new();
        let flags = attr.flags | Flags::SAMPLE_ID_ALL;
        let sample_type = attr.sample_type | FIELDS;
        Attr { flags, sample_type, sample_period: 1, ..attr }.encode(128, &mut body);
        self.record(record_type::HEADER_ATTR, &[&body, id.as_bytes()].concat())
    }

    pub fn record(mut self, kind: u32, body: &[u8]) -> Self {
        record::encode(kind, misc::USER, &mut self.0, |out| out.extend_from_slice(body));
        self
    }

    pub fn sample(self, id: u64, ip: u64, time: u64) -> Self {
        self.record(record_type::SAMPLE, [id, ip, 7 << 32 | 7, time].as_bytes())
    }

    pub fn samples(self, count: u64) -> Self {
        (1..=count).fold(self, |stream, number| stream.sample(SAMPLED, number, number * 1000))
    }

    pub fn side_band(mut self, id: u64, record: SideBand) -> Self {
        record.encode(&SampleId { id, time: 1, ..SampleId::default() }, FIELDS, &mut self.0);
        self
    }

    pub fn bytes(mut self, bytes: &[u8]) -> Self {
        self.0.extend_from_slice(bytes);
        self
    }

    /// A new scratch directory, with this in it as `perf.data`.
    pub fn saved(&self) -> Scratch {
        let scratch = Scratch::new();
        fs::write(scratch.path("perf.data"), &self.0).unwrap();
        scratch
    }
}

/// Offsets of fields in a file that prec wrote.
pub mod field {
    pub const HEADER_SIZE: usize = 8;
    pub const ATTR_SIZE: usize = 16;
    pub const ATTRS_OFFSET: usize = 24;
    pub const ATTRS_SIZE: usize = 32;
    pub const DATA_OFFSET: usize = 40;
    pub const DATA_SIZE: usize = 48;
    /// The version, then whether the file was finished.
    pub const VERSION: usize = 112;
}

pub fn word_at(bytes: &[u8], offset: usize) -> usize {
    u64::from_le_bytes(*bytes[offset..].first_chunk().unwrap()) as usize
}

/// Changes a file of `scratch` in place.
pub fn edit(scratch: &Scratch, name: &str, change: impl FnOnce(&mut Vec<u8>)) {
    let mut bytes = fs::read(scratch.path(name)).unwrap();
    change(&mut bytes);
    fs::write(scratch.path(name), bytes).unwrap();
}

pub fn set_word(scratch: &Scratch, name: &str, offset: usize, value: u64) {
    edit(scratch, name, |bytes| bytes[offset..][..8].copy_from_slice(value.as_bytes()));
}
