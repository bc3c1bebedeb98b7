//! A value that changes over time.

/// A stretch of time, both ends included.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct During {
    pub first: u64,
    last: u64,
}

impl During {
    pub const ALWAYS: Self = Self { first: 0, last: u64::MAX };

    #[inline]
    pub fn contains(&self, time: u64) -> bool {
        self.first <= time && time <= self.last
    }
}

/// Values with the times from which they hold, oldest first.
#[derive(Default)]
pub(super) struct Timeline<T>(Vec<(u64, T)>);

impl<T: Clone + Default> Timeline<T> {
    /// The value at `time`. `during` shrinks to the times that have the same answer.
    pub fn at(&self, time: u64, during: &mut During) -> Option<&T> {
        let (past, future) = self.0.split_at(self.count_until(time));
        if let Some((next, _)) = future.first() {
            during.last = during.last.min(next - 1);
        }
        let (since, value) = past.last()?;
        during.first = during.first.max(*since);
        Some(value)
    }

    pub fn latest(&self) -> Option<&T> {
        self.0.last().map(|(_, value)| value)
    }

    /// The value from `time` on, to be edited. It starts as a copy of the latest.
    pub fn change(&mut self, time: u64) -> &mut T {
        if self.0.last().is_none_or(|(since, _)| *since < time) {
            // Most timelines never get a second entry.
            self.0.reserve_exact(usize::from(self.0.is_empty()));
            self.0.push((time, self.latest().cloned().unwrap_or_default()));
        }
        let last = self.0.len() - 1;
        &mut self.0[last].1
    }

    pub fn forget_before(&mut self, time: u64) {
        self.0.drain(..self.count_until(time).saturating_sub(1));
    }

    fn count_until(&self, time: u64) -> usize {
        self.0.partition_point(|(since, _)| *since <= time)
    }
}
