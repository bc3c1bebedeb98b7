//! The stacks of a recording that has frames of languages, as readers show them.

use prec_kernel_abi::sample::{Sample, context};
use zerocopy::little_endian::U64;

use super::address::Mode;
use crate::process::{Language, ObjectKind, Snapshot};

/// A copy of `sample` in which a runtime's generated code is its language's frame. With `folds`,
/// a stack that has such frames loses the interpreter's own. `chain` is the room for the result.
pub(super) fn in_languages<'a>(
    sample: &Sample<'a>,
    mode: Mode,
    task: &Snapshot,
    folds: bool,
    chain: &'a mut Vec<U64>,
) -> Sample<'a> {
    let user = sample.callchain.iter().position(|word| word.get() == context::USER);
    let Some(first) = user.map(|marker| marker + 1) else { return *sample };
    let object_at = |address| task.user.find(address).map(|mapping| &*mapping.object);
    let in_language = |word: &U64| {
        let generated = object_at(word.get()).filter(|it| it.kind == ObjectKind::Anonymous);
        let site = generated.and_then(|it| task.names.site(it, word.get(), sample.identity.time));
        let frame = site.map(|site| site.frame);
        frame.filter(|&it| Language::at(it) > Some(Language::Unknown)).map_or(*word, U64::new)
    };
    chain.clear();
    chain.extend_from_slice(&sample.callchain[..first]);
    chain.extend(sample.callchain[first..].iter().map(in_language));
    let is_made_up = |word: &U64| Language::at(word.get()).is_some();
    if !chain[first..].iter().any(is_made_up) {
        return *sample;
    }
    if folds {
        let is_folded =
            |it: &mut U64| object_at(it.get()).is_some_and(|it| task.names.is_folded(it));
        chain.extract_if(first.., is_folded).for_each(drop);
    }
    // The sample itself counts for its innermost frame.
    let innermost = chain[first..].iter().map(|word| word.get()).find(|&it| it < context::MAX);
    let is_other = |it: &u64| Language::at(*it).is_some() || *it != sample.callchain[first].get();
    let ip = innermost.filter(|it| mode == Mode::User && is_other(it)).unwrap_or(sample.ip);
    Sample { ip, callchain: chain, ..*sample }
}
