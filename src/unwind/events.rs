//! What an event's attribute says about its stacks.

use prec_kernel_abi::attr::{Attr, Flags, SampleType, event_type};

/// Whether an event's user frames are to be taken from a copy of the stack.
pub(crate) fn needs_unwinding(attr: &Attr) -> bool {
    let fields = SampleType::CALLCHAIN | SampleType::REGS_USER | SampleType::STACK_USER;
    attr.sample_type.contains(fields)
}

/// aarch64's link register, among `sample_regs_user`.
pub(super) const LINK_REGISTER: u64 = 1 << 30;

/// Whether the kernel follows an event's frame pointers, and also samples the link register.
#[inline]
pub(crate) fn may_lack_leaf_caller(attr: &Attr) -> bool {
    attr.sample_regs_user & LINK_REGISTER != 0
        && attr.sample_type.contains(SampleType::CALLCHAIN | SampleType::REGS_USER)
        && !attr.flags.contains(Flags::EXCLUDE_CALLCHAIN_USER)
}

/// Whether an event's samples are timed by the clock that jitdumps use.
#[inline]
pub(crate) fn has_monotonic_clock(attr: &Attr) -> bool {
    attr.flags.contains(Flags::USE_CLOCKID) && attr.clockid == libc::CLOCK_MONOTONIC
}

/// Whether the processor notes an event's address some time before the kernel copies the stack.
#[inline]
pub(super) fn can_skid(attr: &Attr) -> bool {
    /// Only aarch64 samples this register, and its kernel ignores precision.
    const AARCH64_PC: u64 = 1 << 32;
    let by_kernel = [event_type::SOFTWARE, event_type::TRACEPOINT, event_type::BREAKPOINT];
    attr.precise_ip() > 0
        && attr.sample_stack_user > 0
        && attr.sample_regs_user & AARCH64_PC == 0
        && !by_kernel.contains(&attr.event_type)
}
