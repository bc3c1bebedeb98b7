//! An attributed sample, and those who take it.

use prec_kernel_abi::Words;
use prec_kernel_abi::attr::Attr;
use prec_kernel_abi::record::Record;
use prec_kernel_abi::sample::{self, Branch, context};

use super::address::{Address, Mode, has_branch_call_stacks};
use super::frame::StackFrame;
use super::schedule::State;
use crate::process::Snapshot;
use crate::unwind::ShortStack;

/// What a sample of the `wall` event stands for.
#[derive(Clone, Copy)]
pub(crate) struct Moment {
    pub state: State,
    /// A wait lasts from here for the sample's period.
    pub start: u64,
}

/// One of the events that a record counts for.
#[derive(Clone, Copy)]
pub(super) struct Member {
    pub event: usize,
    pub period: u64,
    pub moment: Option<Moment>,
}

impl Member {
    #[inline]
    pub fn new(event: usize, period: u64) -> Self {
        Self { event, period, moment: None }
    }
}

/// One sample of one event. `'m` is the life of the machine whose mappings it refers to.
pub(crate) struct Sample<'s, 'm> {
    /// The index of the event that it counts for.
    pub event: usize,
    /// The event that wrote the record: `event`, or the leader of its group.
    pub leader: usize,
    /// The leader's attribute, which says what `fields` has.
    pub attr: &'s Attr,
    pub period: u64,
    pub moment: Option<Moment>,
    pub mode: Mode,
    /// The name and mappings that its thread had at the time.
    pub task: &'s Snapshot<'m>,
    pub record: Record<'s>,
    pub fields: &'s sample::Sample<'s>,
    /// The call chain in the recording's encoding. It is empty unless callers were asked for.
    pub chain: Words<'s>,
    /// Whether `chain` was unwound just now, from a copy of the stack.
    pub is_unwound: bool,
    /// The calls that have not returned, newest first, if the event records them as branches.
    pub(super) open_calls: &'s [Branch],
}

/// Takes samples. Each thread has its own, and the caller merges them.
pub(crate) trait Visitor<'m> {
    fn visit(&mut self, sample: &Sample<'_, 'm>);

    /// Takes a sample that the filter left out for its thread or its code. `leader` is the event
    /// that wrote it.
    fn left_out(&mut self, _event: usize, _period: u64, _leader: usize, _: &sample::Sample) {}

    /// Follows the last sample, on the thread that visited it.
    fn finish(&mut self) {}
}

impl<'m, F: FnMut(&Sample<'_, 'm>)> Visitor<'m> for F {
    #[inline]
    fn visit(&mut self, sample: &Sample<'_, 'm>) {
        self(sample);
    }
}

impl<'s, 'm> Sample<'s, 'm> {
    #[inline]
    pub fn time(&self) -> u64 {
        self.fields.identity.time
    }

    /// When the time that it stands for begins.
    #[inline]
    pub fn start(&self) -> u64 {
        self.moment.map_or(self.time(), |moment| moment.start)
    }

    /// The address that was sampled.
    #[inline]
    pub fn ip(&self) -> Address {
        Address::exact(self.fields.ip, self.mode)
    }

    /// What is at an address. Visitors that cache by address ask only once for each.
    #[inline]
    pub fn frame(&self, address: Address) -> StackFrame<'m> {
        StackFrame::at(address, self.task, self.mode)
    }

    /// What is at the end of a branch or at a data address, which may be in either half of memory.
    pub fn frame_anywhere(&self, value: u64) -> StackFrame<'m> {
        let user = self.frame(Address::exact(value, Mode::User));
        user.mapping().map_or_else(|| self.frame(Address::exact(value, Mode::Kernel)), |_| user)
    }

    /// The version of the address space that gives an address its meaning.
    #[inline]
    pub fn version_of(&self, address: Address) -> u64 {
        if address.mode == Mode::Kernel { self.task.kernel } else { self.task.user }.version()
    }

    /// Why the stack is not whole, if prec knows that it is not.
    #[inline]
    pub fn end(&self) -> Option<ShortStack> {
        ShortStack::of_chain(self.chain)
    }

    /// Whether `ip` and `chain` alone determine the stack.
    #[inline]
    pub fn is_all_in_chain(&self) -> bool {
        self.open_calls.is_empty()
    }

    /// The call chain as perf shows it, innermost first. It starts at or near the sample's `ip`.
    pub fn call_chain(&self) -> impl Iterator<Item = Address> + use<'s> {
        let calls = self.open_calls;
        let (mut mode, mut is_return) = (Mode::User, false);
        let walked = self.chain.iter().filter_map(move |word| {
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
}

#[inline]
pub(super) fn open_calls<'s>(fields: &sample::Sample<'s>, attr: &Attr) -> &'s [Branch] {
    if has_branch_call_stacks(attr) { fields.branches } else { &[] }
}
