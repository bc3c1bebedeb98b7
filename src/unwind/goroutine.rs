//! The way from Go's system stack to the goroutine's, which is not in the copy.

use prec_kernel_abi::Words;
use prec_kernel_abi::sample::context;
use zerocopy::little_endian::U64;

use super::ends::ShortStack;
use super::frame::{FrameState, Step};
use super::isa::Isa;
use super::rule::Rule;
use super::rules::{Catalog, Lookup};

/// The return addresses from the frame record of `frame` on, out of those that the kernel found by
/// following frame pointers. It reads any stack, but its chain counts only if it led to that record.
pub(super) fn callers_by_kernel<'a>(
    frame: &FrameState,
    mut record: u64,
    by_kernel: Words<'a>,
) -> Option<Words<'a>> {
    let wanted = frame.get(Isa::X86_64.frame_pointer()).ok()?;
    // The marker and the sampled address come first.
    let mut callers = by_kernel.get(2..)?;
    while record != wanted {
        (record, callers) = (frame.word_at(record).ok()?, callers.get(1..)?);
    }
    Some(callers)
}

/// Appends callers as far as they are Go's, whose functions all keep the frame pointer.
pub(super) fn follow(
    callers: Words,
    chain: &mut Vec<U64>,
    lookup: &mut Lookup<impl Catalog>,
) -> Step {
    for pc in callers.iter().map(|word| word.get()) {
        let site = lookup.at(pc, true)?;
        match (&site.rule, site.follows_call) {
            (Rule::Outermost, Some(false)) => chain.extend([context::USER, pc].map(U64::new)),
            _ if site.may_be_returned_to() => chain.push(pc.wrapping_sub(1).into()),
            _ => break,
        }
        match site.rule {
            Rule::Outermost => return Ok(()),
            Rule::StackSwitch { has_record: false } => break,
            _ if !site.is_go => break,
            _ => {}
        }
    }
    Err(ShortStack::Astray)
}
