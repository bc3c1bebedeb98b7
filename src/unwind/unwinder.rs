//! The walk from a sample's registers to its outermost caller.

use prec_kernel_abi::Words;
use prec_kernel_abi::attr::Attr;
use prec_kernel_abi::sample::{Sample, context};
use zerocopy::little_endian::U64;

use super::assistant::{Guide, Registers, Stepped};
use super::ends::ShortStack;
use super::events::{LINK_REGISTER, can_skid, has_monotonic_clock};
use super::fast_path::FastPath;
use super::frame::{FrameState, Step};
use super::isa::Isa;
use super::rule::Rule;
use super::rules::{Catalog, Lookup, Rules};
use super::{goroutine, guess};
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
    pub(super) chain: Vec<U64>,
    /// For each entry of a chain that was guided, that of its frame.
    pub(super) stack_pointers: Vec<u64>,
    met_loading: bool,
}

impl Unwinder {
    pub fn new(isa: Option<Isa>) -> Self {
        let (fast_path, rules, chain, stack_pointers) = Default::default();
        Self { isa, fast_path, rules, chain, stack_pointers, met_loading: false }
    }

    /// The sample's call chain with its user frames, as perf's own unwinding has them: a caller's
    /// address is the last byte of its call. A stack that is not whole ends with a [`ShortStack`].
    pub fn unwind(
        &mut self,
        sample: &Sample,
        attr: &Attr,
        space: &AddressSpace,
        catalog: &impl Catalog,
    ) -> Words<'_> {
        self.unwind_at_most(MAX_FRAMES, sample, attr, space, catalog, None)
    }

    /// A stack with more than `frames` user frames ends as [`ShortStack::Shortened`], and so does
    /// one that meets tables that are still loading.
    pub(super) fn unwind_at_most(
        &mut self,
        frames: usize,
        sample: &Sample,
        attr: &Attr,
        space: &AddressSpace,
        catalog: &impl Catalog,
        guide: Option<&mut Guide>,
    ) -> Words<'_> {
        self.met_loading = false;
        self.stack_pointers.clear();
        self.chain.clear();
        self.chain.extend_from_slice(parts_of(sample.callchain).0);
        // A kernel thread has no user registers.
        if sample.user_registers.abi != 0 {
            let outcome = self.walk(frames.min(MAX_FRAMES), sample, attr, space, catalog, guide);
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
        let (rules, time) = (&mut self.rules, jitdump_time(sample, attr));
        let mut lookup = Lookup { rules, isa, space, catalog, time, met_loading: false };
        match lookup.at(sample.callchain.get(leaf)?.get(), false).ok()?.rule {
            Rule::Plain(rule) if rule.slot_of(isa.return_address()).is_none() => {}
            Rule::Stub => {}
            _ => return None,
        }
        let (caller, site) = lookup.without_signature(link, true).ok()?;
        // A chain that was unwound while recording has the caller already, in a form of its own.
        let next = sample.callchain.get(leaf + 1).map(|word| word.get());
        let is_known = next.is_some_and(|it| it == caller.wrapping_sub(1) || it == context::USER);
        (site.may_be_returned_to() && !is_known).then_some((leaf + 1, caller))
    }

    /// The last chain, and whether tables that were still loading ended it.
    pub(super) fn last(&self) -> (Words<'_>, bool) {
        (&self.chain, self.met_loading)
    }

    /// Has the catalog asked again for the tables of generated code, which may have grown.
    pub(super) fn forget_jit_tables(&mut self) {
        self.rules.jit_tables.clear();
    }

    fn walk(
        &mut self,
        frames: usize,
        sample: &Sample,
        attr: &Attr,
        space: &AddressSpace,
        catalog: &impl Catalog,
        guide: Option<&mut Guide>,
    ) -> Step {
        self.chain.push(context::USER.into());
        let isa = self.isa.ok_or(ShortStack::Unsupported)?;
        let frame = &mut FrameState::innermost(isa, sample, attr).ok_or(ShortStack::Unsupported)?;
        self.chain.push(frame.pc.into());
        if sample.user_registers.abi != ABI_64 {
            return match isa {
                _ if sample.user_stack.is_empty() => Err(ShortStack::NoStack),
                Isa::X86_64 => walk_32_bit(frame, frames, space, &mut self.chain),
                Isa::Aarch64 => Err(ShortStack::Unsupported),
            };
        }
        let (rules, time) = (&mut self.rules, jitdump_time(sample, attr));
        let lookup = &mut Lookup { rules, isa, space, catalog, time, met_loading: false };
        let known = self.chain.len();
        if guide.is_none() && self.fast_path.walk(frame, frames, &mut self.chain, lookup).is_some()
        {
            return Ok(());
        }
        self.chain.truncate(known);
        let (ip, can_skid) = (frame.pc, can_skid(attr));
        lookup.met_loading = false;
        let mut walk = FullWalk {
            chain: &mut self.chain,
            stack_pointers: &mut self.stack_pointers,
            by_kernel: parts_of(sample.callchain).1,
            first_record: frame.get(isa.frame_pointer()).unwrap_or(0),
            can_skid,
            suspect: ShortStack::Astray,
        };
        let outcome = walk.run(frame, frames, lookup, guide).map_err(|end| match end {
            ShortStack::Shortened => end,
            _ if sample.user_stack.is_empty() => ShortStack::NoStack,
            // Inside `execve`, the registers are still those of the earlier program.
            _ if space.find(ip).is_none() && space.find_before_exec(ip).is_some() => {
                ShortStack::NoStack
            }
            _ => walk.cause_of(end),
        });
        self.met_loading = lookup.met_loading;
        outcome
    }
}

/// The kernel's frames, and the user's that it found by frame pointers, with their marker.
#[inline]
fn parts_of(chain: Words<'_>) -> (Words<'_>, Words<'_>) {
    chain.split_at(chain.iter().position(|it| it.get() == context::USER).unwrap_or(chain.len()))
}

fn walk_32_bit(
    frame: &FrameState,
    frames: usize,
    space: &AddressSpace,
    chain: &mut Vec<U64>,
) -> Step {
    let mut depth = 0;
    for caller in frame.narrow_callers() {
        let call = caller?.wrapping_sub(1);
        space.find(call).filter(|it| it.executable).ok_or(ShortStack::Unsupported)?;
        depth += 1;
        if depth >= frames {
            return Err(at_limit(frames));
        }
        chain.push(call.into());
    }
    // A register that just happens to be zero is no chain.
    if depth > 0 { Ok(()) } else { Err(ShortStack::Unsupported) }
}

fn at_limit(frames: usize) -> ShortStack {
    if frames < MAX_FRAMES { ShortStack::Shortened } else { ShortStack::CutAtLimit }
}

fn jitdump_time(sample: &Sample, attr: &Attr) -> u64 {
    if has_monotonic_clock(attr) { sample.identity.time } else { u64::MAX }
}

/// The walk that follows all registers and every kind of rule.
struct FullWalk<'a> {
    chain: &'a mut Vec<U64>,
    stack_pointers: &'a mut Vec<u64>,
    /// The kernel's chain of user frames, if any, and the frame pointer that it started from.
    by_kernel: Words<'a>,
    first_record: u64,
    can_skid: bool,
    /// The cause if no caller is found: the last code that lacked tables, or else the tables.
    suspect: ShortStack,
}

impl FullWalk<'_> {
    fn run(
        &mut self,
        frame: &mut FrameState,
        frames: usize,
        lookup: &mut Lookup<impl Catalog>,
        mut guide: Option<&mut Guide>,
    ) -> Step {
        // Tables may lead to an address that follows no call, but a guess may not.
        let mut is_guess = false;
        for depth in 0..frames {
            let site = lookup.without_signature(frame.pc, frame.is_return);
            let (pc, site) = match site {
                Ok(found) => found,
                Err(loading) => {
                    let is_caller = depth > 0 && frame.is_return && !is_guess;
                    self.chain.extend(is_caller.then(|| U64::new(frame.pc.wrapping_sub(1))));
                    return Err(loading.into());
                }
            };
            frame.pc = pc;
            // Frame pointers would lead past the kernel's code for probes, and skip a caller.
            if matches!(site.rule, Rule::Unmapped | Rule::Undescribed)
                && lookup.space.find(pc).is_some_and(|it| it.object.path.starts_with(b"[uprobes"))
            {
                return Err(ShortStack::Probed);
            }
            if frame.is_return {
                let is_in_doubt = is_guess || self.can_skid;
                // Some runtimes end a stack with a return address of zero.
                if pc == 0 && (!is_in_doubt || frame.get(lookup.isa.frame_pointer()) == Ok(0)) {
                    return Ok(());
                } else if is_in_doubt && !site.may_be_returned_to() {
                    return Err(ShortStack::Broken);
                }
            }
            let own_entry = self.chain.len() - usize::from(depth == 0);
            match site.rule {
                Rule::Unmapped if depth == 0 => self.suspect = ShortStack::Broken,
                Rule::Unmapped => {}
                _ if depth == 0 => {}
                // The marker tells readers that the next address follows no call.
                _ if !frame.is_return
                    || site.follows_call == Some(false)
                    || matches!(site.rule, Rule::Trampoline) =>
                {
                    self.chain.extend([context::USER, pc].map(U64::new))
                }
                _ => self.chain.push(pc.wrapping_sub(1).into()),
            }
            if let Some(guide) = &mut guide {
                let after = self.chain.len();
                let stepped = if site.is_generated {
                    guide(&Registers(frame), self.chain)
                } else {
                    Stepped::Unknown
                };
                if self.chain.len() > after {
                    self.chain.drain(own_entry..after);
                }
                self.stack_pointers
                    .resize(self.chain.len(), frame.get(lookup.isa.stack_pointer())?);
                match stepped {
                    Stepped::Unknown => {}
                    Stepped::Caller { pc, stack_pointer, frame_pointer } => {
                        (is_guess, self.suspect) = (true, ShortStack::GeneratedCode);
                        frame.enter_caller(pc, stack_pointer, frame_pointer)?;
                        continue;
                    }
                    Stepped::End(end) => {
                        self.suspect = ShortStack::GeneratedCode;
                        return Err(end);
                    }
                }
            }
            // A jitdump's tables may be those of other code that had the address.
            is_guess = site.is_generated || matches!(site.rule, Rule::Undescribed);
            match site.rule {
                Rule::Plain(rule) => frame.follow_plain(&rule)?,
                Rule::General(rule) => frame.follow_general(&rule)?,
                Rule::Outermost | Rule::FiberEnd => return Ok(()),
                Rule::Trampoline => frame.leave_signal()?,
                Rule::StackSwitch { has_record: false } => return Err(ShortStack::Astray),
                Rule::StackSwitch { .. } => {
                    match goroutine::callers_by_kernel(frame, self.first_record, self.by_kernel) {
                        Some(callers) => return goroutine::follow(callers, self.chain, lookup),
                        None => frame.follow_frame_pointer().or(Err(ShortStack::Astray))?,
                    }
                }
                Rule::Stub => guess::leave_stub(frame, lookup)?,
                Rule::Undescribed => {
                    self.suspect = if site.is_generated {
                        ShortStack::GeneratedCode
                    } else {
                        ShortStack::Broken
                    };
                    guess::leave_undescribed(frame, lookup)?;
                }
                Rule::Unmapped => return Err(ShortStack::Broken),
            }
        }
        Err(at_limit(frames))
    }

    /// A step says `Broken` whenever it finds no caller. One that reads past a gap after a guess
    /// has most likely run off the top of the stack.
    fn cause_of(&self, end: ShortStack) -> ShortStack {
        match (end, self.suspect) {
            (ShortStack::Broken | ShortStack::CutAtGap, ShortStack::Astray) if self.can_skid => {
                ShortStack::Skid
            }
            (ShortStack::CutAtGap, ShortStack::Astray) => end,
            (ShortStack::Broken | ShortStack::CutAtGap, suspect) => suspect,
            _ => end,
        }
    }
}
