//! The code addresses in a sample.

use std::sync::Arc;

use prec_kernel_abi::attr::{Attr, BranchSampleType, SampleType};
use prec_kernel_abi::record::misc;
use prec_kernel_abi::sample::{Branch, Sample, context};

use crate::process::{Mapping, Snapshot};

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
    pub fn of_record(bits: u16) -> Self {
        match bits & misc::CPUMODE_MASK {
            misc::KERNEL => Self::Kernel,
            misc::USER => Self::User,
            _ => Self::Foreign,
        }
    }

    fn of_marker(marker: u64) -> Self {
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

    /// The mapping that holds it. `sampled` is the mode that the task was sampled in.
    pub fn mapping<'a>(self, task: &Snapshot<'a>, sampled: Mode) -> Option<&'a Arc<Mapping>> {
        match self.mode {
            Mode::Kernel => task.kernel.find(self.value),
            Mode::User if sampled == Mode::Kernel => {
                task.user.find(self.value).or_else(|| task.user.find_before_exec(self.value))
            }
            Mode::User => task.user.find(self.value),
            Mode::Foreign => None,
        }
    }
}

/// Whether samples of this event have callers.
pub(crate) fn has_call_chains(attr: &Attr) -> bool {
    attr.sample_type.contains(SampleType::CALLCHAIN) || has_branch_call_stacks(attr)
}

fn has_branch_call_stacks(attr: &Attr) -> bool {
    attr.sample_type.contains(SampleType::BRANCH_STACK)
        && attr.branch_sample_type.contains(BranchSampleType::CALL_STACK)
}

/// The calls that have not returned, newest first, if the event records them as branches (LBR).
#[inline]
pub(super) fn open_calls<'a>(sample: &Sample<'a>, attr: &Attr) -> &'a [Branch] {
    if has_branch_call_stacks(attr) { sample.branches } else { &[] }
}

/// The call chain as perf shows it, innermost first. It starts at or near the sample's `ip`.
pub(crate) fn call_chain<'a>(
    sample: &Sample<'a>,
    attr: &Attr,
) -> impl Iterator<Item = Address> + use<'a> {
    let calls = open_calls(sample, attr);
    let (mut mode, mut is_return) = (Mode::User, false);
    let walked = sample.callchain.iter().filter_map(move |word| {
        let value = word.get();
        if value >= context::MAX {
            (mode, is_return) = (Mode::of_marker(value), false);
            return None;
        }
        Some(Address { value, mode, is_return: std::mem::replace(&mut is_return, true) })
    });
    let callee = calls.first().map(|call| call.to);
    let branched = callee.into_iter().chain(calls.iter().map(|call| call.from));
    walked
        .filter(move |address| calls.is_empty() || address.mode != Mode::User)
        .chain(branched.map(|address| Address::exact(address.get(), Mode::User)))
}

/// The sample's `ip`, and then its callers.
pub(crate) fn stack<'a>(
    sample: &Sample<'a>,
    attr: &Attr,
    sampled: Mode,
) -> impl Iterator<Item = Address> + use<'a> {
    let mut chain = call_chain(sample, attr).peekable();
    // That is where the interrupt came; `ip` is the same place, or a more precise one.
    chain.next_if(|first| first.mode == sampled);
    std::iter::once(Address::exact(sample.ip, sampled)).chain(chain)
}
