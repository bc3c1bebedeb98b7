//! Samples that carry a call chain in place of registers and a copy of the stack.

use prec_kernel_abi::Words;
use prec_kernel_abi::attr::{Attr, Flags, SampleType};
use prec_kernel_abi::record::{self, Header, Record};
use prec_kernel_abi::sample::Sample;
use zerocopy::IntoBytes;

use super::ends::ShortStack;
use super::events::{can_skid, needs_unwinding};

/// The attribute of an event once it is unwound. `kept` are the user registers that stay.
pub(crate) fn attribute(attr: &Attr, kept: u64) -> Attr {
    let mut attr = *attr;
    if needs_unwinding(&attr) {
        // The size stays to tell readers that these chains came from copies, and are in doubt.
        if !can_skid(&attr) {
            attr.sample_stack_user = 0;
        }
        attr.sample_regs_user &= kept;
        attr.sample_type -= SampleType::STACK_USER;
        attr.sample_type.set(SampleType::REGS_USER, attr.sample_regs_user != 0);
        attr.flags -= Flags::EXCLUDE_CALLCHAIN_USER;
    }
    attr
}

/// Appends `record`, which decodes to `sample` by `attr`, in the form that [`attribute`] gives.
pub(crate) fn sample(
    record: Record,
    sample: &Sample,
    attr: &Attr,
    kept: u64,
    chain: Words,
    out: &mut Vec<u8>,
) {
    let (body, places) = (record.body(), sample.places);
    let kept = kept & attr.sample_regs_user;
    let before = &body[..places.callchain];
    let between =
        &body[places.callchain + 8 + size_of_val(sample.callchain)..places.user_registers];
    let after = &body[places.after_user_stack..];
    let registers = sample.user_registers;
    let others = before.len() + between.len() + after.len() + size_of_val(registers.values) + 16;
    let room = Header::MAX_BODY.saturating_sub(others) / 8;
    record::encode(record.header.record_type, record.header.misc, out, |out| {
        out.extend_from_slice(before);
        out.extend_from_slice((chain.len().min(room) as u64).as_bytes());
        if chain.len() <= room {
            out.extend_from_slice(chain.as_bytes());
        } else if room > 0 {
            out.extend_from_slice(chain[..room - 1].as_bytes());
            out.extend_from_slice((ShortStack::CutAtLimit as u64).as_bytes());
        }
        out.extend_from_slice(between);
        if kept != 0 {
            out.extend_from_slice(registers.abi.as_bytes());
            let bits = (0..64).filter(|bit| attr.sample_regs_user >> bit & 1 == 1);
            for (_, value) in bits.zip(registers.values).filter(|(bit, _)| kept >> bit & 1 == 1) {
                out.extend_from_slice(value.as_bytes());
            }
        }
        out.extend_from_slice(after);
    });
}
