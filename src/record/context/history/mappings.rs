//! The mapping records of one process that still say something.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

/// Parts of the address space that do not overlap, by their start. So a new mapping looks only at
/// what it replaces, and a record is forgotten once later ones cover all of it.
#[derive(Clone, Debug, Default)]
pub(super) struct MappingRecords {
    parts: BTreeMap<u64, VisiblePart>,
    added: u64,
}

#[derive(Clone, Debug)]
struct VisiblePart {
    end: u64,
    /// How many records came before this one.
    serial: u64,
    record: Arc<[u8]>,
}

impl MappingRecords {
    pub fn add(&mut self, Range { start, end }: Range<u64>, record: Arc<[u8]>) {
        if start >= end {
            return;
        }
        while let Some((&at, part)) = self.parts.range_mut(..end).next_back()
            && part.end > start
        {
            let behind = (part.end > end).then(|| part.clone());
            if at < start {
                part.end = start;
            } else {
                self.parts.remove(&at);
            }
            self.parts.extend(behind.map(|part| (end, part)));
        }
        self.parts.insert(start, VisiblePart { end, serial: self.added, record });
        self.added += 1;
    }

    /// Oldest first.
    pub fn records(&self) -> impl Iterator<Item = &[u8]> {
        let mut parts: Vec<_> = self.parts.values().collect();
        parts.sort_unstable_by_key(|part| part.serial);
        parts.dedup_by_key(|part| part.serial);
        parts.into_iter().map(|part| &*part.record)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(0x6d61_7073),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn exactly_the_records_that_own_a_page_are_kept(
            ranges in prop::collection::vec((0..40usize, 0..12usize), 0..60),
        ) {
            let (mut mappings, mut owners) = (MappingRecords::default(), [None; 52]);
            for (serial, (start, length)) in (0u8..).zip(ranges) {
                mappings.add(start as u64..(start + length) as u64, [serial].into());
                owners[start..][..length].fill(Some(serial));
            }
            let expected = std::collections::BTreeSet::from_iter(owners.into_iter().flatten());
            prop_assert!(mappings.records().map(|record| record[0]).eq(expected));
        }
    }
}
