//! Weights of functions and of calls, which fade.

use std::num::NonZeroU64;

use rustc_hash::FxHashMap;

/// The part of its weight that an entry keeps at each refresh.
const DECAY: f32 = 0.75;
/// An entry that is worth fewer samples is dropped.
const MIN_SAMPLES: f32 = 0.1;
const MAX_ENTRIES: usize = 100_000;

/// A function or a thread. No id is used twice.
pub(super) type Id = NonZeroU64;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Key {
    pub event: usize,
    /// `None` is all threads together, which stays right when cold threads are dropped.
    pub thread: Option<Id>,
    pub function: Id,
    /// With one, the entry is for the calls from `function` to it.
    pub callee: Option<Id>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Fading {
    /// The periods of the samples in the function itself.
    pub own: f64,
    /// The periods of the samples that have the function, or the call, on their stack.
    pub total: f64,
    samples: f32,
    /// The last sample that counted, so that recursion counts once.
    last_sample: u32,
}

#[derive(Clone, Default)]
pub(super) struct Weights {
    pub entries: FxHashMap<Key, Fading>,
    /// The periods of all samples, by event.
    pub totals: FxHashMap<usize, f64>,
    sample: u32,
}

impl Weights {
    /// `stack` has the innermost function first.
    pub fn add(&mut self, event: usize, thread: Id, stack: &[Id], period: u64) {
        let period = period as f64;
        *self.totals.entry(event).or_default() += period;
        self.sample = self.sample.checked_add(1).unwrap_or(1);
        let mut count = |function, callee, own| {
            for thread in [None, Some(thread)] {
                let weight =
                    self.entries.entry(Key { event, thread, function, callee }).or_default();
                if std::mem::replace(&mut weight.last_sample, self.sample) != self.sample {
                    weight.own += own;
                    weight.total += period;
                    weight.samples += 1.0;
                }
            }
        };
        stack.first().into_iter().for_each(|&innermost| count(innermost, None, period));
        for (&callee, &caller) in stack.iter().zip(stack.iter().skip(1)) {
            count(caller, None, 0.0);
            count(caller, Some(callee), 0.0);
        }
    }

    pub fn decay(&mut self) {
        self.totals.values_mut().for_each(|total| *total *= f64::from(DECAY));
        self.entries.retain(|_, weight| {
            weight.own *= f64::from(DECAY);
            weight.total *= f64::from(DECAY);
            weight.samples *= DECAY;
            weight.samples >= MIN_SAMPLES
        });
    }

    /// Drops the colder half if there are too many entries.
    pub fn limit(&mut self) {
        if self.entries.len() > MAX_ENTRIES {
            let mut all: Vec<_> = std::mem::take(&mut self.entries).into_iter().collect();
            all.select_nth_unstable_by(MAX_ENTRIES / 2, |a, b| b.1.samples.total_cmp(&a.1.samples));
            self.entries.extend(all.drain(..MAX_ENTRIES / 2));
        }
    }

    /// The ids in use, with repeats.
    pub fn ids(&self) -> impl Iterator<Item = Id> {
        self.entries.keys().flat_map(|key| [key.thread, Some(key.function), key.callee]).flatten()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn id(number: u64) -> Id {
        Id::new(number).unwrap()
    }

    fn weight(weights: &Weights, function: u64, callee: Option<u64>) -> (f64, f64) {
        let key = Key { event: 0, thread: None, function: id(function), callee: callee.map(id) };
        (weights.entries[&key].own, weights.entries[&key].total)
    }

    #[test]
    fn recursion_counts_once_and_everything_fades() {
        let mut weights = Weights::default();
        weights.add(0, id(9), &[1, 2, 2, 2].map(id), 100);
        weights.add(0, id(9), &[2, 2].map(id), 20);
        assert_eq!(weight(&weights, 2, None), (20.0, 120.0));
        assert_eq!(weight(&weights, 2, Some(2)), (0.0, 120.0));
        weights.decay();
        assert_eq!((weight(&weights, 1, None), weights.totals[&0]), ((75.0, 75.0), 90.0));
        (0..10).for_each(|_| weights.decay());
        assert!(weights.entries.is_empty());
    }

    #[test]
    fn a_flood_of_threads_leaves_the_sums_alone() {
        let (mut weights, threads) = (Weights::default(), 2 * MAX_ENTRIES as u64);
        (0..threads).for_each(|thread| weights.add(0, id(2 + thread), &[id(1)], 1));
        weights.limit();
        assert!(weights.entries.len() <= MAX_ENTRIES);
        assert_eq!(weight(&weights, 1, None).0, threads as f64);
    }
}
