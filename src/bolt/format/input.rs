//! What a profile is rendered from: counts by offset, and the binary that gives them addresses.

use crate::binary::layout::Layout;
use crate::bolt::functions::{Function, Functions};
use crate::bolt::{Branch, Counts, OUTSIDE, Subject, Taken};

pub(super) struct Input<'a> {
    pub subject: &'a Subject,
    pub layout: Layout,
    pub functions: Functions<'a>,
    pub counts: &'a Counts,
}

impl Input<'_> {
    /// [`OUTSIDE`] for an offset that is in no segment.
    pub fn address(&self, offset: u64) -> u64 {
        self.layout.address_at(offset).unwrap_or(OUTSIDE)
    }

    /// The sampled addresses in order, with their counts.
    pub fn addresses(&self) -> Vec<(u64, u64)> {
        let mut all: Vec<_> =
            self.counts.addresses.iter().map(|(&at, &count)| (self.address(at), count)).collect();
        all.retain(|&(address, _)| address != OUTSIDE);
        all.sort_unstable_by_key(|&(address, _)| address);
        all
    }

    /// Those of them that are in a function, as offsets in it.
    pub fn places(&self) -> Vec<((Function, u64), u64)> {
        let (mut places, mut function) = (Vec::with_capacity(self.counts.addresses.len()), None);
        for (address, count) in self.addresses() {
            function = function
                .filter(|it: &Function| address < it.end)
                .or_else(|| self.function(address));
            places.extend(function.map(|function| ((function, address - function.start), count)));
        }
        places
    }

    /// The branches, with addresses in place of offsets.
    pub fn branches(&self) -> impl Iterator<Item = (Branch, Taken)> {
        self.counts.branches.iter().filter_map(|(branch, &taken)| {
            let [from, to, until] =
                [branch.from, branch.to, branch.until].map(|it| self.address(it));
            (from != OUTSIDE || to != OUTSIDE).then_some((Branch { from, to, until }, taken))
        })
    }

    /// Whether code can have run straight on after a branch. Hardware drops and repeats entries.
    pub fn falls_through(&self, branch: Branch) -> bool {
        branch.to <= branch.until
            && branch.until != OUTSIDE
            && self.function(branch.to) == self.function(branch.until)
    }

    pub fn function(&self, address: u64) -> Option<Function> {
        self.functions.at(address)
    }

    pub fn share_of_samples(&self, known: u64) -> f64 {
        known as f64
            / self.counts.addresses.values().map(|&count| u128::from(count)).sum::<u128>().max(1)
                as f64
    }

    pub fn share_of_branches(&self) -> f64 {
        let is_known = |offset| self.function(self.address(offset)).is_some();
        let (mut known, mut all) = (0, 0);
        for (branch, taken) in &self.counts.branches {
            all += u128::from(taken.count);
            if is_known(branch.from) || is_known(branch.to) {
                known += u128::from(taken.count);
            }
        }
        known as f64 / all.max(1) as f64
    }
}

/// Sorts by key, and adds up the counts of equal keys.
pub(super) fn summed<K: Ord + Copy>(counts: impl Iterator<Item = (K, u64)>) -> Vec<(K, u64)> {
    let mut all: Vec<_> = counts.collect();
    all.sort_unstable_by_key(|&(key, _)| key);
    all.dedup_by(|(key, count), (kept, sum)| {
        *sum = sum.saturating_add(if key == kept { *count } else { 0 });
        key == kept
    });
    all
}
