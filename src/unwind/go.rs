//! Go's rules, from the frame sizes in its own table.

use std::ops::Range;

use super::isa::Isa;
use super::rule::{FrameAddress, General, Recovery, Rule};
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
