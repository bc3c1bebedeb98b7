//! Weights of stacks, which fade.
//!
//! A stack that is too light to keep is not dropped, which would wrong the functions that have
//! many paths. It hands its weight to another that ends in the same function, chosen by lot and by
//! weight. Each function keeps its own share, and every other share stays right on average.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use rustc_hash::FxHashMap;

use crate::analysis::browse::Amount;

/// The part of its weight that a stack keeps at each refresh.
const DECAY: f64 = 0.75;
/// A stack that is worth fewer samples is too light.
const MIN_SAMPLES: f64 = 0.1;
/// The memory of all stacks, in ids.
const MAX_SIZE: usize = 2_000_000;
/// What a stack takes beside its ids.
const OVERHEAD: usize = 8;

/// A frame or an origin. No id is used twice.
pub(super) type Id = u64;

#[derive(Clone, Copy)]
pub(super) struct Fading {
    pub amount: Amount,
    /// It stands for the event and the innermost function.
    kind: u64,
}

#[derive(Default)]
pub(super) struct Weights {
    /// By an origin, and then the frames from the innermost.
    pub stacks: FxHashMap<Box<[Id]>, Fading>,
    size: usize,
    lots: u64,
}

impl Weights {
    pub fn add(&mut self, stack: &[Id], kind: u64, period: u64) {
        let amount = Amount { period: period as f64, samples: 1.0 };
        match self.stacks.get_mut(stack) {
            Some(known) => known.amount += amount,
            None => self.insert(stack.into(), Fading { amount, kind }),
        }
        // Each round doubles the weight that a stack needs.
        let mut enough = 2.0 * MIN_SAMPLES;
        if self.size > MAX_SIZE {
            while self.size > MAX_SIZE / 2 {
                self.merge_below(enough, MIN_SAMPLES.max(enough / 16.0));
                enough *= 2.0;
            }
        }
    }

    fn insert(&mut self, stack: Box<[Id]>, weight: Fading) {
        self.size += stack.len() + OVERHEAD;
        self.stacks.insert(stack, weight);
    }

    /// `wholes` fade at the same rate.
    pub fn decay<'a>(&mut self, wholes: impl Iterator<Item = &'a mut f64>) {
        wholes.for_each(|whole| *whole *= DECAY);
        for Fading { amount, .. } in self.stacks.values_mut() {
            *amount = Amount { period: amount.period * DECAY, samples: amount.samples * DECAY };
        }
        self.merge_below(MIN_SAMPLES, MIN_SAMPLES);
    }

    /// Merges stacks until they have `enough` samples. What is left of a function goes if it has
    /// fewer than `least`.
    fn merge_below(&mut self, enough: f64, least: f64) {
        let mut light: Vec<_> =
            self.stacks.extract_if(|_, it| it.amount.samples < enough).collect();
        self.size -= light.iter().map(|(stack, _)| stack.len() + OVERHEAD).sum::<usize>();
        // Neighbours then mostly have the same thread and the same callers.
        light.sort_unstable_by(|a, b| (a.1.kind, &a.0).cmp(&(b.1.kind, &b.0)));
        let mut light = light.into_iter().peekable();
        while let Some((mut stack, mut sum)) = light.next() {
            while let Some((other, weight)) =
                light.next_if(|(_, it)| it.kind == sum.kind && sum.amount.samples < enough)
            {
                sum.amount += weight.amount;
                if self.draw_lot() * sum.amount.period < weight.amount.period {
                    stack = other;
                }
            }
            if sum.amount.samples >= least {
                self.insert(stack, sum);
            }
        }
    }

    /// From 0 to 1.
    fn draw_lot(&mut self) -> f64 {
        self.lots += 1;
        BuildHasherDefault::<DefaultHasher>::new().hash_one(self.lots) as f64 / u64::MAX as f64
    }

    /// The ids in use, with repeats.
    pub fn ids(&self) -> impl Iterator<Item = Id> {
        self.stacks.keys().flatten().copied()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The period of the stacks that have an id at an index.
    fn period(weights: &Weights, index: usize, id: Id) -> f64 {
        let stacks = weights.stacks.iter().filter(|(stack, _)| stack[index] == id);
        stacks.map(|(_, weight)| weight.amount.period).sum()
    }

    #[test]
    fn a_function_with_many_paths_fades_like_one_with_one() {
        let (mut weights, mut whole) = (Weights::default(), [2000.0]);
        for path in 0..1000 {
            weights.add(&[9, 1, 100], 1, 1);
            weights.add(&[9, 2, 100 + path], 2, 1);
        }
        (0..12).for_each(|_| weights.decay(whole.iter_mut()));
        for function in [1, 2] {
            assert!((period(&weights, 1, function) / whole[0] - 0.5).abs() < 0.01);
        }
        (0..25).for_each(|_| weights.decay(whole.iter_mut()));
        assert_eq!((weights.stacks.len(), weights.size), (0, 0));
    }

    #[test]
    fn a_flood_of_stacks_leaves_the_shares_alone() {
        let (mut weights, mut stack, count) = (Weights::default(), [0; 100], 40_000);
        for thread in 0..count {
            stack[..3].copy_from_slice(&[100 + thread, 1, 2 + u64::from(thread % 4 == 0)]);
            weights.add(&stack, 1, 1);
            assert!(weights.size <= MAX_SIZE);
        }
        assert!(weights.stacks.len() < count as usize / 2);
        assert_eq!(period(&weights, 1, 1), count as f64);
        assert!((period(&weights, 2, 3) / count as f64 - 0.25).abs() < 0.02);
    }
}
