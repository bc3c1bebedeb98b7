//! Go's rules, from the frame sizes in its own table, and the way across its changes of stack.

use std::ops::Range;

use prec_kernel_abi::Words;
use prec_kernel_abi::sample::context;
use zerocopy::little_endian::U64;

use super::ends::ShortStack;
use super::frame::{FrameState, Step};
use super::isa::Isa;
use super::rule::{FrameAddress, General, Recovery, Rule};
use super::rules::{Catalog, Lookup};
use crate::binary::go::Function;

/// The rule at an address, and the addresses that it holds for. `code` starts there, unless it is
/// a call that has been made.
pub(super) fn rule(
    isa: Isa,
    function: &Function,
    address: u64,
    code: Option<&[u8]>,
) -> Option<(Rule, Range<u64>)> {
    let (size, addresses) = function.frame_size(address)?;
    let (size, name) = (i64::from(size), function.name()?);
    // These two leave their goroutine for good, and it may run elsewhere by now.
    if function.is_outermost() || matches!(name, b"runtime.mcall" | b"runtime.morestack") {
        return Some((Rule::Outermost, addresses));
    }
    // Only the new thread changes stacks in `clone`, and that has an outermost function of its own.
    let switches = function.switches_stacks() && name != b"runtime.clone";
    if switches {
        // `mov %rsp,%rbp`, or before Go 1.21 the store of %rbp and the `lea` that follows it.
        let makes_record = code.is_some_and(|code| {
            matches!(code, [0x48, 0x89, 0xe5, ..] | [0x48, 0x89 | 0x8d, 0x6c, 0x24, ..])
        });
        let is_on_own_stack = code.is_some() && (size == 0 || makes_record) && function.has_frame();
        if !is_on_own_stack {
            return Some((Rule::StackSwitch { has_record: size > 0 && isa == Isa::X86_64 }, 0..0));
        }
    }
    let (link, frame_pointer) = (isa.return_address(), isa.frame_pointer());
    let (offset, registers) = match (isa, size) {
        (Isa::X86_64, 0) => (8, vec![(link, Recovery::At(-8))]),
        (Isa::X86_64, _) => {
            (size + 8, vec![(link, Recovery::At(-8)), (frame_pointer, Recovery::At(-16))])
        }
        (Isa::Aarch64, 0) => (0, Vec::new()),
        (Isa::Aarch64, _) => (size, vec![(link, Recovery::At(-size))]),
    };
    // A signal handler makes it look as if the interrupted instruction had called this.
    let is_signal = isa == Isa::X86_64 && name == b"runtime.asyncPreempt";
    let frame_address = FrameAddress::Offset(isa.stack_pointer(), offset);
    let rule = General { frame_address, registers, is_signal }.into();
    Some((rule, if switches { 0..0 } else { addresses }))
}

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
