//! Counting a thread once when it holds two copies of an event.
//!
//! A thread that is born during an attach may have inherited the events already, and nothing
//! tells whether it has. It gets its own too. Two copies fire in turn, so two samples in a row
//! from one thread with different ids prove the newer copy redundant: whoever inherits it from
//! that thread inherits the older one as well.

use std::sync::Arc;

use prec_kernel_abi::record::{Record, record_type};
use prec_kernel_abi::sample::SampleId;
use rustc_hash::{FxHashMap, FxHashSet};

/// What an id stands for.
#[derive(Clone, Copy, Debug)]
pub(in crate::record) struct OpenedAs {
    pub event: usize,
    /// It was opened on a thread that was born during the attach.
    pub late: bool,
}

/// The filter of one ring.
#[derive(Debug)]
pub(in crate::record) struct Duplicates {
    origins: Arc<FxHashMap<u64, OpenedAs>>,
    /// The thread and id of each event's last sample.
    last: FxHashMap<usize, (i32, u64)>,
    redundant: FxHashSet<u64>,
}

impl Duplicates {
    pub fn new(origins: Arc<FxHashMap<u64, OpenedAs>>) -> Self {
        Self { origins, last: FxHashMap::default(), redundant: FxHashSet::default() }
    }

    /// The ids that have proved redundant.
    pub fn redundant(&self) -> impl Iterator<Item = u64> {
        self.redundant.iter().copied()
    }

    /// Cuts the duplicate samples out of `runs`.
    pub fn filter<'a>(&mut self, runs: &[&'a [u8]]) -> Vec<&'a [u8]> {
        super::peek::without(runs, |record| self.is_duplicate(record))
    }

    fn is_duplicate(&mut self, record: Record) -> bool {
        if record.header.record_type != record_type::SAMPLE {
            return false;
        }
        let Ok(SampleId { id, tid, .. }) =
            SampleId::from_sample(record.body(), super::peek::LEADING_FIELDS)
        else {
            return false;
        };
        let Some(origin) = self.origins.get(&id) else { return false };
        if self.redundant.contains(&id) {
            return true;
        }
        let Some((last_tid, last_id)) = self.last.insert(origin.event, (tid, id)) else {
            return false;
        };
        // The kernel hands out ids in rising order.
        let newer = id.max(last_id);
        // Of the pair that gives the proof, the first has been kept, so the second goes.
        last_tid == tid
            && last_id != id
            && self.origins[&newer].late
            && self.redundant.insert(newer)
    }
}

#[cfg(test)]
mod tests {
    use prec_kernel_abi::attr::SampleType;
    use prec_kernel_abi::record::{self, Records};

    use super::*;

    /// Filters samples given as (id, thread). Ids 1 and 2 are one event's, and 2 is late.
    fn kept(samples: &[(u64, u64)]) -> Vec<(u64, u64)> {
        let origin = |event, late| OpenedAs { event, late };
        let origins = [(1, origin(0, false)), (2, origin(0, true)), (3, origin(1, true))];
        let mut bytes = Vec::new();
        for &(id, tid) in samples {
            let words = [id, 0, tid << 32, 0];
            record::encode(record_type::SAMPLE, 0, &mut bytes, |out| {
                out.extend(words.iter().flat_map(|word| word.to_le_bytes()))
            });
        }
        let kept =
            Duplicates::new(Arc::new(origins.into_iter().collect())).filter(&[&bytes]).concat();
        let fields = SampleType::IDENTIFIER | SampleType::IP | SampleType::TID;
        let identities =
            Records::new(&kept).map(|record| SampleId::from_sample(record.body(), fields).unwrap());
        identities.map(|identity| (identity.id, identity.tid as u64)).collect()
    }

    #[test]
    fn a_thread_with_two_copies_counts_once() {
        assert_eq!(kept(&[(1, 7), (2, 7), (1, 7), (2, 7), (1, 7), (2, 7)]), [(1, 7); 3]);
        assert_eq!(
            kept(&[(2, 7), (1, 7), (2, 7), (1, 7), (2, 7), (1, 7)]),
            [(2, 7), (1, 7), (1, 7)]
        );
    }

    #[test]
    fn a_late_thread_with_one_copy_of_each_event_keeps_everything() {
        let samples = [(2, 7), (3, 7), (1, 8), (2, 7), (3, 7), (1, 8)];
        assert_eq!(kept(&samples), samples);
    }
}
