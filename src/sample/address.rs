//! The code addresses in a sample.

use prec_kernel_abi::attr::{Attr, BranchSampleType, SampleType};
use prec_kernel_abi::feature::EventDesc;
use prec_kernel_abi::record::misc;
use prec_kernel_abi::sample::context;

use super::payload::is_in_payload;

/// Whose code an address belongs to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum Mode {
    Kernel,
    User,
    /// A hypervisor or a guest, whose mappings are unknown.
    Foreign,
}

impl Mode {
    /// `bits` is the `misc` field of a record's header.
    #[inline]
    pub(super) fn of_record(bits: u16) -> Self {
        match bits & misc::CPUMODE_MASK {
            misc::KERNEL => Self::Kernel,
            misc::USER => Self::User,
            _ => Self::Foreign,
        }
    }

    pub(super) fn of_marker(marker: u64) -> Self {
        match marker {
            context::KERNEL => Self::Kernel,
            context::USER => Self::User,
            _ => Self::Foreign,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Address {
    pub value: u64,
    pub mode: Mode,
    /// It follows a call, so it may be in another line or function than the call is.
    pub is_return: bool,
}

impl Address {
    /// The address of an instruction, such as a sample's `ip`.
    #[inline]
    pub fn exact(value: u64, mode: Mode) -> Self {
        Self { value, mode, is_return: false }
    }

    /// A byte of the instruction itself, which for a return address is the call before it.
    #[inline]
    pub fn instruction(self) -> u64 {
        self.value.wrapping_sub(self.is_return.into())
    }
}

/// Whether samples of this event have callers.
pub(crate) fn has_call_chains(event: &EventDesc) -> bool {
    event.attr.sample_type.contains(SampleType::CALLCHAIN)
        || has_branch_call_stacks(&event.attr)
        || is_in_payload(event)
}

#[inline]
pub(super) fn has_branch_call_stacks(attr: &Attr) -> bool {
    attr.sample_type.contains(SampleType::BRANCH_STACK)
        && attr.branch_sample_type.contains(BranchSampleType::CALL_STACK)
}
