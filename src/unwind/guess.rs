//! Leaving code that no table describes.

use super::ends::ShortStack;
use super::frame::{FrameState, Step};
use super::isa::Isa;
use super::rule::{Rule, Site};
use super::rules::{Catalog, Lookup};

/// How far above a frame the outermost return address is looked for.
const MAX_STARTUP_WORDS: u64 = 12;

pub(super) fn leave_stub(frame: &mut FrameState, lookup: &mut Lookup<impl Catalog>) -> Step {
    if lookup.isa == Isa::Aarch64 {
        return frame.follow_link_register(false);
    }
    // Lazy binding pushes up to two words, and neither points to code.
    for pushed in 0..=2 {
        if lookup.at(frame.pushed_word(pushed)?, true)?.may_be_returned_to() {
            return frame.pop_return_address(pushed);
        }
    }
    Err(ShortStack::Broken)
}

/// Follows the frame pointer, unless the code looks like a leaf that has no frame, or like the
/// start-up code of a C library.
pub(super) fn leave_undescribed(frame: &mut FrameState, lookup: &mut Lookup<impl Catalog>) -> Step {
    let recorded = frame.frame_record().and_then(|record| frame.word_at(record.wrapping_add(8)));
    if lookup.isa == Isa::Aarch64 {
        if let Ok(link) = frame.get(Isa::Aarch64.return_address())
            && !frame.is_return
            && Ok(link) != recorded
        {
            // After a call has returned, the link register points into the function itself.
            let (link, site) = lookup.without_signature(link, true)?;
            let object_at = |address| lookup.space.find(address).map(|it| it.object.id);
            if site.may_be_returned_to() && object_at(link) != object_at(frame.pc) {
                return frame.follow_link_register(true);
            }
        }
        return frame.follow_frame_pointer();
    }
    let may_have_record = match recorded {
        Ok(address) => lookup.at(address, true)?.may_be_returned_to(),
        Err(end) => matches!(end, ShortStack::Cut | ShortStack::CutAtLimit),
    };
    if !may_have_record && let Some((pushed, site)) = nearest_caller(frame, lookup)? {
        // Any other return address inside a frame may be left over from an earlier call.
        let is_outermost = matches!(site.rule, Rule::Outermost | Rule::FiberEnd);
        if site.is_returned_to() && (is_outermost || pushed == 0 && !frame.is_return) {
            return frame.pop_return_address(pushed);
        }
    }
    frame.follow_frame_pointer()
}

/// The first word on the stack that may be a return address, and how many come before it.
fn nearest_caller(
    frame: &FrameState,
    lookup: &mut Lookup<impl Catalog>,
) -> Step<Option<(u64, Site)>> {
    for pushed in 0..MAX_STARTUP_WORDS {
        let Ok(word) = frame.pushed_word(pushed) else { break };
        let site = lookup.at(word, true)?;
        if site.may_be_returned_to() {
            return Ok(Some((pushed, site)));
        }
    }
    Ok(None)
}
