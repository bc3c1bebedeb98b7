//! Choosing between a binary's own samples and those of its optimised copy.

use super::{Counts, Recorded, SampledBinary, Subject};
use crate::error::Result;

/// The binary's own samples, or those of its optimised copy if that has more. In that case, the
/// copy comes with them.
pub(crate) fn best_counts(
    recorded: &Recorded,
    binary: &Subject,
) -> Result<(Counts, Option<Subject>)> {
    let (own, copy) = (recorded.of(binary.clone()), recorded.of_optimized_copy(binary));
    match copy.filter(|copy| copy.counts.samples > own.counts.samples) {
        Some(SampledBinary { counts, subject: Ok(copy), .. })
            if copy.inspection.translatable || own.subject.is_err() =>
        {
            Ok((counts, Some(copy)))
        }
        Some(SampledBinary { subject: Err(error), .. }) if own.subject.is_err() => Err(error),
        _ => own.subject.map(|_| (own.counts, None)),
    }
}
