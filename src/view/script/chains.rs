//! The text of call chains. Samples land all over a function, but its callers come again.

use prec_kernel_abi::sample::context;
use zerocopy::IntoBytes;

use super::frames::{Context, Frames, Role};
use crate::sample::{Address, Memo, Mode};

/// Longer texts are not kept, which bounds the cache's size.
const MAX_TEXT: usize = 4 << 10;

/// All that the callers' text depends on, besides their addresses.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Setting {
    /// Those of the address spaces.
    versions: (u64, u64),
    marker: u64,
    /// The event that decides the fields, and the one that wrote the chain.
    events: (usize, usize),
    mode: Mode,
}

#[derive(Default)]
struct Callers {
    setting: Option<Setting>,
    /// Their part of the chain, and then their text.
    bytes: Vec<u8>,
    chain_size: usize,
}

pub(super) struct Chains {
    /// The most addresses that are printed of one.
    depth: usize,
    recent: Memo<Callers>,
}

impl Chains {
    pub fn new(depth: usize) -> Self {
        Self { depth, recent: Memo::new(9) }
    }

    #[inline]
    pub fn write(&mut self, frames: &mut Frames, at: &Context, out: &mut Vec<u8>) {
        let sample = at.sample;
        let mut write = |address: Address, out: &mut Vec<u8>| {
            let is_unwound = sample.is_unwound && address.mode == Mode::User;
            frames.write(address, if is_unwound { Role::Unwound } else { Role::Stored }, at, out)
        };
        let mut addresses = sample.call_chain().take(self.depth);
        if let Some(innermost) = addresses.next() {
            write(innermost, out);
        }
        let (marker, callers) = match sample.chain {
            [marker, innermost, callers @ ..]
                if sample.is_all_in_chain()
                    && marker.get() >= context::MAX
                    && innermost.get() < context::MAX =>
            {
                (marker.get(), callers.as_bytes())
            }
            _ => return addresses.for_each(|address| _ = write(address, out)),
        };
        let versions = (sample.task.user.version(), sample.task.kernel.version());
        let events = (sample.event, sample.leader);
        let setting = Setting { versions, marker, events, mode: sample.mode };
        let known = self.recent.slot((setting, callers));
        let (chain, text) = known.bytes.split_at(known.chain_size);
        if known.setting == Some(setting) && chain == callers {
            return out.extend_from_slice(text);
        }
        let start = out.len();
        let is_lasting = addresses.fold(true, |all, address| write(address, out) & all);
        if is_lasting && callers.len() + out.len() - start <= MAX_TEXT {
            let slot = self.recent.slot_to_fill((setting, callers));
            (slot.setting, slot.chain_size) = (Some(setting), callers.len());
            slot.bytes.clear();
            slot.bytes.extend_from_slice(callers);
            slot.bytes.extend_from_slice(&out[start..]);
        }
    }
}
