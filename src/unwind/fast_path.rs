//! A short cut for the usual stack, all of whose frames need only the stack and frame pointers.
//!
//! It keeps the rules that it has met in a smaller form, and gives up on anything else.

use zerocopy::little_endian::U64;

use super::frame::FrameState;
use super::isa::Isa;
use super::rule::Rule;
use super::rules::{Catalog, Lookup};
use crate::sys::prefetch::prefetch;

/// Sampled addresses are many and seldom come again, so they must not push out those of calls.
const CALL_SLOTS: usize = 1 << 13;
const SAMPLED_SLOTS: usize = 1 << 10;
/// In place of an offset, for a register that is not saved.
const NOT_SAVED: i16 = i16::MAX;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum FrameBase {
    #[default]
    Unknown,
    StackPointer,
    FramePointer,
    Outermost,
}

#[derive(Clone, Copy, Default)]
struct CompactRule {
    key: RuleKey,
    base: FrameBase,
    offset: i32,
    /// From the frame's address.
    return_address: i16,
    frame_pointer: i16,
}

#[derive(Default)]
pub(super) struct FastPath {
    slots: Vec<CompactRule>,
    /// How much of its copy the last stack used.
    extent: usize,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct RuleKey {
    address: u64,
    /// That of the address space, doubled, plus one for a return address.
    version: u64,
}

#[inline]
fn index(RuleKey { address, version }: RuleKey) -> usize {
    let hash = ((address ^ version << 40).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 48) as usize;
    if version & 1 == 1 { hash % CALL_SLOTS } else { CALL_SLOTS + hash % SAMPLED_SLOTS }
}

impl FastPath {
    fn learn(&mut self, isa: Isa, key: RuleKey, rule: &Rule) {
        let slot = match rule {
            Rule::Outermost => {
                CompactRule { key, base: FrameBase::Outermost, ..CompactRule::default() }
            }
            Rule::Plain(rule) => {
                let saved = |register| rule.slot_of(register).unwrap_or(NOT_SAVED);
                let base = match rule.base {
                    base if base == isa.stack_pointer() => FrameBase::StackPointer,
                    base if base == isa.frame_pointer() => FrameBase::FramePointer,
                    _ => return,
                };
                let (return_address, frame_pointer) =
                    (saved(isa.return_address()), saved(isa.frame_pointer()));
                CompactRule { key, base, offset: rule.offset, return_address, frame_pointer }
            }
            _ => return,
        };
        self.slots.resize(CALL_SLOTS + SAMPLED_SLOTS, CompactRule::default());
        self.slots[index(key)] = slot;
    }

    /// Appends the callers of `innermost`, as the full walk would, if it reaches the outermost.
    #[inline]
    pub fn walk(
        &mut self,
        innermost: &FrameState,
        frames: usize,
        chain: &mut Vec<U64>,
        lookup: &mut Lookup<impl Catalog>,
    ) -> Option<()> {
        let (isa, version, copy) = (lookup.isa, lookup.space.version(), innermost.copy);
        // Each load below depends on the one before. This way they wait for memory together.
        prefetch(&copy[..self.extent.min(copy.len())]);
        let start = innermost.get(isa.stack_pointer()).ok()?;
        let (mut pc, mut stack, mut frame) =
            (innermost.pc, start, innermost.get(isa.frame_pointer()).ok()?);
        let signature_free = u64::MAX >> (64 - isa.address_bits()[0]);
        for depth in 0..frames {
            let key = RuleKey { address: pc, version: version << 1 | u64::from(depth > 0) };
            if self.slots.get(index(key)).is_none_or(|slot| slot.key != key) {
                let site = lookup.at(pc, depth > 0).ok();
                let site =
                    site.filter(|site| !site.is_generated && site.follows_call != Some(false))?;
                self.learn(isa, key, &site.rule);
            }
            let slot = self.slots.get(index(key)).filter(|slot| slot.key == key)?;
            let address = match slot.base {
                FrameBase::StackPointer => stack.wrapping_add_signed(slot.offset.into()),
                FrameBase::FramePointer => frame.wrapping_add_signed(slot.offset.into()),
                FrameBase::Outermost => {
                    self.extent = (stack - start) as usize;
                    return Some(());
                }
                FrameBase::Unknown => return None,
            };
            let saved =
                |offset: i16| innermost.word_at(address.wrapping_add_signed(offset.into())).ok();
            pc = signature_free
                & match slot.return_address {
                    NOT_SAVED if depth == 0 => innermost.get(isa.return_address()).ok()?,
                    NOT_SAVED => return None,
                    offset => saved(offset)?,
                };
            if slot.frame_pointer != NOT_SAVED {
                frame = saved(slot.frame_pointer)?;
            }
            if address < stack || address == stack && depth > 0 {
                return None;
            }
            stack = address;
            chain.push(pc.wrapping_sub(1).into());
        }
        None
    }
}
