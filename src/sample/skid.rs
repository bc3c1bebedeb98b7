//! A sample's stack, when its call chain does not start at its own address.
//!
//! A precise event notes the address at once. The chain comes from the interrupt that follows, by
//! which time the sampled function may have returned, or called another.

use super::address::{Address, Mode};
use super::attributed::Sample;
use super::frame::StackFrame;
use super::symbols::Symbols;

/// How far from the interrupted address a call is looked for, in bytes.
const REACH: u64 = 512;
/// x86 is the only instruction set whose samples are precise.
const DIRECT_CALL: u8 = 0xe8;

/// What a function's code says about whether it called the sampled function.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Called {
    No,
    Perhaps,
    Yes,
}

impl<'m> Symbols<'m> {
    /// Replaces `stack` with the sample's `ip`, and then its callers.
    pub fn stack(&mut self, sample: &Sample<'_, 'm>, stack: &mut Vec<Address>) {
        stack.clear();
        // `extend` would take each address through every layer of the iterator.
        sample.call_chain().for_each(|address| stack.push(address));
        let ip = sample.ip();
        if stack.first() != Some(&ip) {
            let later = self.later_than_ip(sample, stack);
            stack.splice(..later, [ip]);
        }
    }

    /// How many of the chain's first entries are no callers of the sampled function.
    fn later_than_ip(&mut self, sample: &Sample<'_, 'm>, chain: &[Address]) -> usize {
        // The interrupt may have come inside a system call or a page fault.
        let is_later = |it: &&Address| sample.mode == Mode::User && it.mode == Mode::Kernel;
        let entered = chain.iter().take_while(is_later).count();
        let same_mode = chain[entered..].iter().take_while(|it| it.mode == sample.mode);
        let mut frames = same_mode.map(|&it| sample.frame(it));
        let Some(first) = frames.next().filter(|it| it.end().is_none()) else { return entered };
        let (second, time) = (frames.next(), sample.time());
        let own = sample.frame(sample.ip());
        let start = self.start_of(own, time);
        let mut is_own = |frame: StackFrame| {
            frame.code().0 == own.code().0 && self.start_of(frame, time) == start
        };
        // A call stack of branch records starts where the function was entered.
        if is_own(first) || !sample.is_all_in_chain() {
            return entered + 1;
        }
        if second.is_some_and(is_own) && start.is_some() && self.called(first, start) < Called::Yes
        {
            return entered + 2;
        }
        let is_caller = match self.called(first, start) {
            Called::Perhaps => second.is_none_or(|it| self.called(it, start) < Called::Yes),
            called => called == Called::Yes,
        };
        entered + usize::from(!is_caller)
    }

    fn start_of(&mut self, frame: StackFrame, time: u64) -> Option<u64> {
        self.start(frame.mapping()?, frame.address().instruction(), time)
    }

    /// Whether the function around `frame` can have called the one at `callee`. Bytes are not
    /// decoded, so one that only looks like a call gives `Perhaps`.
    fn called(&mut self, frame: StackFrame, callee: Option<u64>) -> Called {
        let (StackFrame::Native(address, mapping), Some(start)) = (frame, self.start_of(frame, 0))
        else {
            return Called::Perhaps;
        };
        let from = start.max(address.value.saturating_sub(REACH));
        let Some(file) = self.x86_code(&mapping.object) else { return Called::Perhaps };
        let code = file.get(mapping.offset_of(from) as usize..).unwrap_or_default();
        let until = address.value.saturating_add(REACH);
        let mut is_inside = |at| self.start(mapping, at, 0) == Some(start);
        let mut called =
            if from > start || is_inside(until) { Called::Perhaps } else { Called::No };
        for (at, &[opcode, a, b, c, d]) in (from..until).zip(code.array_windows()) {
            let target = at.wrapping_add_signed(5 + i64::from(i32::from_le_bytes([a, b, c, d])));
            let this = match opcode {
                DIRECT_CALL if Some(target) == callee => Called::Yes,
                // A stub or a tail call can lie between.
                DIRECT_CALL => Called::Perhaps,
                0xff if a >> 3 & 7 == 2 => Called::Perhaps,
                _ => Called::No,
            };
            if this > called && is_inside(at) {
                called = this;
            }
        }
        called
    }
}
