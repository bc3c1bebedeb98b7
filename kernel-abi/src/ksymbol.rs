//! `PERF_RECORD_KSYMBOL`: a function that the kernel has generated, or freed.

use zerocopy::IntoBytes;

use crate::Cursor;
use crate::attr::SampleType;
use crate::bytes::{push_padded, until_nul};
use crate::record::{self, Record, record_type};
use crate::sample::SampleId;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Ksymbol<'a> {
    pub start: u64,
    pub length: u32,
    /// [`Self::BPF`], or 2 for other code, such as a probe's.
    pub kind: u16,
    /// The function is gone, and its addresses may be used again.
    pub unregistered: bool,
    pub name: &'a [u8],
}

impl<'a> Ksymbol<'a> {
    /// The kind of a BPF program's function.
    pub const BPF: u16 = 1;
    /// Longer names are cut, to fit the buffer that perf 6.1 has for them.
    const MAX_NAME: usize = 255;

    /// Gives `None` for a record of another type, or one that is cut short.
    pub fn decode(record: Record<'a>) -> Option<Self> {
        if record.header.record_type != record_type::KSYMBOL {
            return None;
        }
        let mut cursor = Cursor::new(record.body());
        let (start, length) = (cursor.read().ok()?, cursor.read().ok()?);
        let [kind, flags]: [u16; 2] = cursor.read().ok()?;
        let name = until_nul(cursor.rest());
        Some(Self { start, length, kind, unregistered: flags & 1 != 0, name })
    }

    /// Appends the record, with the trailer that an event of `sample_type` would give it.
    pub fn encode(&self, identity: &SampleId, sample_type: SampleType, out: &mut Vec<u8>) {
        record::encode(record_type::KSYMBOL, 0, out, |out| {
            out.extend_from_slice(self.start.as_bytes());
            out.extend_from_slice(self.length.as_bytes());
            out.extend_from_slice([self.kind, self.unregistered.into()].as_bytes());
            push_padded(out, &self.name[..self.name.len().min(Self::MAX_NAME)]);
            identity.encode_trailer(sample_type, out);
        });
    }
}
