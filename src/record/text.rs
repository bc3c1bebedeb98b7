//! What a recording holds, in words.

use super::summary::Counts;
use crate::units;

pub(crate) fn totals(counts: Counts, bytes: u64) -> String {
    let Counts { samples, lost_samples, throttles, .. } = counts;
    let if_any = |count, what| if count > 0 { format!(" {count} {what},") } else { String::new() };
    let discarded = if_any(counts.discarded_samples, "discarded by the kernel");
    let unwritten = if_any(counts.unwritten_samples, "not written");
    format!(
        "{samples} samples, {lost_samples} lost,{discarded}{unwritten} throttled {throttles} times, {}",
        units::size_text(bytes)
    )
}

/// A warning for each kind of record that is missing.
pub(crate) fn losses(counts: Counts) -> Vec<String> {
    let Counts { samples, lost_samples, unwritten_samples, lost_side_band, .. } = counts;
    let mut warnings = Vec::new();
    if lost_samples > 0 {
        let taken = samples + lost_samples + unwritten_samples;
        let share = 100.0 * lost_samples as f64 / taken as f64;
        warnings.push(format!(
                "the rings had no room for {share:.2}% of the samples ({lost_samples}); use a larger -m or a lower rate"
            ));
    }
    if unwritten_samples > 0 {
        warnings.push(format!("{unwritten_samples} samples could not be written"));
    }
    if lost_side_band > 0 {
        warnings.push(format!(
                "{lost_side_band} records of mappings and names were lost; those of processes that were still running were recovered from /proc, and samples of others may have no symbols"
            ));
    }
    warnings
}
