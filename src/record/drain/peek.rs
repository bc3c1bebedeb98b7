//! The little that drain threads read of the records that pass through them.

use prec_kernel_abi::attr::SampleType;
use prec_kernel_abi::record::{Record, Records, record_type};
use prec_kernel_abi::sample::SampleId;
use prec_kernel_abi::side_band::SideBand;

/// Every sample that prec records starts with these.
pub(super) const LEADING_FIELDS: SampleType =
    SampleType::IDENTIFIER.union(SampleType::IP).union(SampleType::TID).union(SampleType::TIME);

/// Whose the samples are, and their times.
pub(in crate::record) fn samples_in(runs: &[&[u8]]) -> impl Iterator<Item = SampleId> {
    let records = runs.iter().flat_map(|run| Records::new(run));
    let samples = records.filter(|record| record.header.record_type == record_type::SAMPLE);
    samples.filter_map(|sample| SampleId::from_sample(sample.body(), LEADING_FIELDS).ok())
}

/// The number that a `LOST` record gives; zero for any other.
pub(super) fn lost_in(record: Record) -> u64 {
    match (record.header.record_type == record_type::LOST).then(|| SideBand::decode(record)) {
        Some(Ok(Some(SideBand::Lost { count, .. }))) => count,
        _ => 0,
    }
}

/// Cuts the unwanted records out of `runs`.
pub(super) fn without<'a>(
    runs: &[&'a [u8]],
    mut is_unwanted: impl FnMut(Record) -> bool,
) -> Vec<&'a [u8]> {
    let mut kept = Vec::new();
    for run in runs {
        let (mut start, mut end) = (0, 0);
        for record in Records::new(run) {
            let next = end + record.bytes().len();
            if is_unwanted(record) {
                kept.push(&run[start..end]);
                start = next;
            }
            end = next;
        }
        kept.push(&run[start..end]);
    }
    kept.retain(|run| !run.is_empty());
    kept
}
