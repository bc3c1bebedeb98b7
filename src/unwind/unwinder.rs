//! The walk from a sample's registers to its outermost caller.

use prec_kernel_abi::Words;
use prec_kernel_abi::attr::Attr;
use prec_kernel_abi::sample::{Sample, StackEnd, context};
use zerocopy::little_endian::U64;

use super::events::LINK_REGISTER;
use super::fast_path::FastPath;
use super::frame::{FrameState, Step};
use super::isa::Isa;
use super::rule::Rule;
use super::rules::{Catalog, Loading, Rules};
use crate::process::AddressSpace;

/// The largest copy has room for no more frames, and a record has room for these.
const MAX_FRAMES: usize = 4096;
/// `PERF_SAMPLE_REGS_ABI_64`.
const ABI_64: u64 = 2;

/// One thread's caches.
pub(crate) struct Unwinder {
    /// `None` for one that cannot be unwound.
    isa: Option<Isa>,
    fast_path: FastPath,
    rules: Rules,
    chain: Vec<U64>,
    met_loading: bool,
}

impl Unwinder {
    pub fn new(isa: Option<Isa>) -> Self {
        let (fast_path, rules, chain) = Default::default();
        Self { isa, fast_path, rules, chain, met_loading: false }
    }

    /// The sample's call chain with its user frames, as perf's own unwinding has them: a caller's
    /// address is the last byte of its call. A stack that is not whole ends with a [`StackEnd`].
    pub fn unwind(
        &mut self,
        sample: &Sample,
        attr: &Attr,
        space: &AddressSpace,
        catalog: &impl Catalog,
    ) -> Words<'_> {
        self.unwind_at_most(MAX_FRAMES, sample, attr, space, catalog)
    }

    /// A stack with more than `frames` user frames ends as [`StackEnd::Shortened`], and so does one
    /// that meets tables that are [`Loading`].
    pub(super) fn unwind_at_most(
        &mut self,
        frames: usize,
        sample: &Sample,
        attr: &Attr,
        space: &AddressSpace,
        catalog: &impl Catalog,
    ) -> Words<'_> {
        self.met_loading = false;
        self.chain.clear();
        self.chain.extend_from_slice(sample.callchain);
        // A kernel thread has no user registers.
        if sample.user_registers.abi != 0 {
            let outcome = self.walk(frames.min(MAX_FRAMES), sample, attr, space, catalog);
            self.chain.extend(outcome.err().map(|end| U64::new(end as u64)));
        }
        &self.chain
    }

    /// The kernel's chain of frame pointers, with the caller that it skips on aarch64: that of a
    /// function whose tables say that its return address is still in the link register.
    pub fn with_leaf_caller(
        &mut self,
        sample: &Sample,
        attr: &Attr,
        space: &AddressSpace,
        catalog: &impl Catalog,
    ) -> Words<'_> {
        self.chain.clear();
        self.chain.extend_from_slice(sample.callchain);
        if let Some((index, caller)) = self.leaf_caller(sample, attr, space, catalog) {
            self.chain.insert(index, caller.into());
        }
        &self.chain
    }

    /// Its place in the chain, and its return address.
    fn leaf_caller(
        &mut self,
        sample: &Sample,
        attr: &Attr,
        space: &AddressSpace,
        catalog: &impl Catalog,
    ) -> Option<(usize, u64)> {
        let isa = self.isa.filter(|&isa| isa == Isa::Aarch64)?;
        let registers = Some(sample.user_registers).filter(|it| it.abi == ABI_64)?;
        let earlier = (attr.sample_regs_user & (LINK_REGISTER - 1)).count_ones();
        let link = registers.values.get(earlier as usize)?.get();
        let leaf = 1 + sample.callchain.iter().position(|word| word.get() == context::USER)?;
        let is_in_register =
            match self.rules.at(sample.callchain.get(leaf)?.get(), false, space, catalog).ok()? {
                Rule::Plain(rule) => rule.slot_of(isa.return_address()).is_none(),
                Rule::Stub => true,
                _ => false,
            };
        let mut unsigned = isa.address_bits().iter().map(|bits| link & u64::MAX >> (64 - bits));
        let caller = unsigned.find(|&it| space.find(it).is_some_and(|it| it.executable))?;
        // A chain that was unwound while recording has the caller already, as the end of its call.
        let is_known =
            sample.callchain.get(leaf + 1).is_some_and(|it| it.get() == caller.wrapping_sub(1));
        (is_in_register && !is_known).then_some((leaf + 1, caller))
    }

    /// The last chain, and whether tables that were still loading ended it.
    pub(super) fn last(&self) -> (Words<'_>, bool) {
        (&self.chain, self.met_loading)
    }

    fn walk(
        &mut self,
        frames: usize,
        sample: &Sample,
        attr: &Attr,
        space: &AddressSpace,
        catalog: &impl Catalog,
    ) -> Step {
        self.chain.push(context::USER.into());
        let isa = self.isa.ok_or(StackEnd::Broken)?;
        let (mask, registers) = (attr.sample_regs_user, sample.user_registers);
        let frame = &mut FrameState::innermost(isa, mask, registers, sample.user_stack)
            .ok_or(StackEnd::Broken)?;
        self.chain.push(frame.pc.into());
        if registers.abi != ABI_64 {
            return Err(StackEnd::Broken);
        }
        let known = self.chain.len();
        let look_up = |address, is_return| self.rules.at(address, is_return, space, catalog).ok();
        let (machine, sampled) = ((isa, space.version()), (&*frame, sample.user_stack));
        if self.fast_path.walk(machine, sampled, frames, &mut self.chain, look_up).is_some() {
            return Ok(());
        }
        self.chain.truncate(known);
        for depth in 0..frames {
            let rule = self.rule_for(isa, frame, space, catalog);
            if depth > 0 {
                match rule {
                    // Some runtimes end a stack with a return address of zero.
                    Ok(Rule::Unmapped) if frame.pc == 0 && frame.is_return => return Ok(()),
                    Ok(Rule::Unmapped) => return Err(StackEnd::Broken),
                    // The marker tells readers that the next address follows no call.
                    Ok(Rule::Trampoline) => {
                        self.chain.extend([context::USER, frame.pc].map(U64::new))
                    }
                    _ if !frame.is_return => {
                        self.chain.extend([context::USER, frame.pc].map(U64::new))
                    }
                    _ => self.chain.push(frame.pc.wrapping_sub(1).into()),
                }
            }
            self.met_loading = rule.is_err();
            match rule.map_err(|Loading| StackEnd::Shortened)? {
                Rule::Plain(rule) => frame.follow_plain(&rule)?,
                Rule::General(rule) => frame.follow_general(&rule)?,
                Rule::Outermost => return Ok(()),
                Rule::Trampoline => frame.leave_signal()?,
                Rule::Stub => leave_stub(isa, frame, space)?,
                Rule::Undescribed => leave_undescribed(isa, frame, space)?,
                Rule::Unmapped => return Err(StackEnd::Broken),
            }
        }
        Err(if frames < MAX_FRAMES { StackEnd::Shortened } else { StackEnd::Cut })
    }

    /// Also takes a signature off the frame's return address.
    #[inline]
    fn rule_for(
        &mut self,
        isa: Isa,
        frame: &mut FrameState,
        space: &AddressSpace,
        catalog: &impl Catalog,
    ) -> Result<Rule, Loading> {
        for bits in isa.address_bits() {
            frame.pc &= u64::MAX >> (64 - bits);
            let rule = self.rules.at(frame.pc, frame.is_return, space, catalog)?;
            if !matches!(rule, Rule::Unmapped) {
                return Ok(rule);
            }
        }
        Ok(Rule::Unmapped)
    }
}

/// The object that holds the code at `address`, once any signature is taken off.
fn code_at(isa: Isa, address: u64, space: &AddressSpace) -> Option<u64> {
    isa.address_bits().iter().find_map(|bits| {
        let mapping = space.find(address & u64::MAX >> (64 - bits))?;
        mapping.executable.then_some(mapping.object.id)
    })
}

fn leave_stub(isa: Isa, frame: &mut FrameState, space: &AddressSpace) -> Step {
    if isa == Isa::Aarch64 {
        return frame.follow_link_register(false);
    }
    // Lazy binding pushes up to two words, and neither points to code.
    let top = frame.get(isa.stack_pointer())?;
    for pushed in 0..=2 {
        if code_at(isa, frame.word_at(top.wrapping_add(8 * pushed))?, space).is_some() {
            return frame.pop_return_address(pushed);
        }
    }
    Err(StackEnd::Broken)
}

/// Follows the frame pointer, unless the code looks like a leaf that has no frame.
fn leave_undescribed(isa: Isa, frame: &mut FrameState, space: &AddressSpace) -> Step {
    let recorded = frame.frame_record().and_then(|record| frame.word_at(record.wrapping_add(8)));
    let code_at = |address: Step<u64>| code_at(isa, address.ok()?, space);
    if !frame.is_return && isa == Isa::Aarch64 {
        // After a call has returned, the link register points into the function itself.
        let link = frame.get(isa.return_address());
        if link != recorded && code_at(link).is_some_and(|it| Some(it) != code_at(Ok(frame.pc))) {
            return frame.follow_link_register(true);
        }
    } else if !frame.is_return && code_at(recorded).is_none() && recorded != Err(StackEnd::Cut) {
        let top = frame.get(isa.stack_pointer()).and_then(|top| frame.word_at(top));
        if code_at(top).is_some() {
            return frame.pop_return_address(0);
        }
    }
    frame.follow_frame_pointer()
}
