//! Leaving out the part of each copy of the stack that the kernel did not fill.
//!
//! That part holds whatever was in the ring before. A sample states the size of its own copy, so
//! every reader takes a smaller one.

use std::ops::Range;

use prec_kernel_abi::attr::{Attr, SampleType};
use prec_kernel_abi::record::{Header, Record, Records, record_type};
use prec_kernel_abi::sample::Sample;
use zerocopy::IntoBytes;

#[derive(Clone, Debug)]
pub(crate) struct Trimmer {
    attr: Attr,
    /// The fields around the stacks that were trimmed.
    fields: Vec<u8>,
}

enum TrimmedSlice<'a> {
    Lent(&'a [u8]),
    Fields(Range<usize>),
}

impl Trimmer {
    /// Gives `None` unless all these events copy the stack, into samples of one form.
    pub fn new(mut attrs: impl Iterator<Item = Attr>) -> Option<Self> {
        let form = |it: &Attr| {
            let registers = (it.sample_regs_user, it.sample_regs_intr);
            (it.sample_type, it.read_format, it.branch_sample_type, registers)
        };
        let attr = attrs.next().filter(|it| it.sample_type.contains(SampleType::STACK_USER))?;
        attrs.all(|it| form(&it) == form(&attr)).then(|| Self { attr, fields: Vec::new() })
    }

    /// Slices that together are the same records, trimmed. No stack is copied.
    pub fn slices<'a>(&'a mut self, runs: &[&'a [u8]]) -> Vec<&'a [u8]> {
        let Self { attr, fields } = self;
        let mut parts = Vec::new();
        fields.clear();
        for run in runs {
            let (mut unchanged, mut at) = (0, 0);
            for record in Records::new(run) {
                let start = at;
                at += record.bytes().len();
                if let Some(stack) = StackCopy::of(record, attr) {
                    parts.extend(
                        (unchanged < start).then(|| TrimmedSlice::Lent(&run[unchanged..start])),
                    );
                    stack.push_trimmed(record, fields, &mut parts);
                    unchanged = at;
                }
            }
            parts.extend((unchanged < run.len()).then(|| TrimmedSlice::Lent(&run[unchanged..])));
        }
        let slice = |part| match part {
            TrimmedSlice::Lent(bytes) => bytes,
            TrimmedSlice::Fields(range) => &fields[range],
        };
        parts.into_iter().map(slice).collect()
    }

    /// Appends the same records, trimmed.
    pub fn copy(&mut self, runs: &[&[u8]], out: &mut Vec<u8>) {
        let slices = self.slices(runs);
        out.reserve_exact(slices.iter().map(|slice| slice.len()).sum());
        slices.iter().for_each(|slice| out.extend_from_slice(slice));
    }
}

/// Where a sample's body has its copy of the stack: a size, that many bytes, and how many of them
/// are filled. A size of zero has neither after it.
struct StackCopy {
    start: usize,
    end: usize,
    filled: usize,
}

impl StackCopy {
    /// Gives `None` if there is nothing to trim.
    fn of(record: Record, attr: &Attr) -> Option<Self> {
        let body = (record.header.record_type == record_type::SAMPLE).then(|| record.body())?;
        let Sample { places, user_stack, .. } = Sample::decode(body, attr).ok()?;
        let (start, end, filled) = (places.user_stack, places.after_user_stack, user_stack.len());
        (end - start > filled.next_multiple_of(8) + 16).then_some(Self { start, end, filled })
    }

    fn push_trimmed<'a>(
        &self,
        record: Record<'a>,
        fields: &mut Vec<u8>,
        parts: &mut Vec<TrimmedSlice<'a>>,
    ) {
        let (body, size) = (record.body(), self.filled.next_multiple_of(8));
        let filled = (self.filled as u64).to_ne_bytes();
        let filled = if size > 0 { &filled[..] } else { &[] };
        let dropped = self.end - self.start - (8 + size + filled.len());
        let header = Header { size: record.header.size - dropped as u16, ..record.header };
        push_fields(
            &[header.as_bytes(), &body[..self.start], (size as u64).as_bytes()],
            fields,
            parts,
        );
        parts.push(TrimmedSlice::Lent(&body[self.start + 8..][..size]));
        push_fields(&[filled, &body[self.end..]], fields, parts);
    }
}

/// The end of one record and the start of the next make one part.
fn push_fields(new: &[&[u8]], fields: &mut Vec<u8>, parts: &mut Vec<TrimmedSlice>) {
    let start = fields.len();
    new.iter().for_each(|bytes| fields.extend_from_slice(bytes));
    match parts.last_mut() {
        Some(TrimmedSlice::Fields(last)) => last.end = fields.len(),
        _ => parts.push(TrimmedSlice::Fields(start..fields.len())),
    }
}

#[test]
fn trimmed_samples_decode_as_they_did() {
    let attr = Attr {
        sample_type: SampleType::IP | SampleType::STACK_USER | SampleType::DATA_SRC,
        ..Attr::dummy()
    };
    let mut run = Vec::new();
    for filled in [1024_u64, 0, 13, 1020, 1024, 1016] {
        prec_kernel_abi::record::encode(record_type::SAMPLE, 2, &mut run, |out| {
            out.extend_from_slice([7_u64, 1024].as_bytes());
            out.extend((0..1024).map(|it| it as u8));
            out.extend_from_slice([filled, 9].as_bytes());
        });
    }
    let mut trimmed = Vec::new();
    Trimmer::new([attr].into_iter()).unwrap().copy(&[&run, &[], &run], &mut trimmed);
    let fields = |bytes| -> Vec<_> {
        let samples = Records::new(bytes).map(|it| Sample::decode(it.body(), &attr).unwrap());
        samples.map(|it| (it.ip, it.user_stack, it.data_src)).collect()
    };
    let both = run.repeat(2);
    assert_eq!(fields(&trimmed), fields(&both));
    assert_eq!(both.len() - trimmed.len(), 2 * (1032 + 1008 + 8));
}
