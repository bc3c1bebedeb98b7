//! Changes of share, and whether chance explains them.

use std::collections::BTreeMap;

use crate::cli::analyse::keys::Cell;
use crate::cli::analyse::rows::{Row, percent};
use crate::profile::{Event, Weight};

/// The most chance that two recordings of the same behaviour show any change at all.
const FALSE_ALARM: f64 = 0.01;

pub(super) struct Change<'a> {
    pub cells: Vec<Cell<'a>>,
    /// The old and the new.
    pub weights: [Weight; 2],
    pub percents: [f64; 2],
    /// The change that sampling alone could cause, in percentage points.
    pub margin: f64,
}

impl Change<'_> {
    /// In percentage points.
    pub fn growth(&self) -> f64 {
        self.percents[1] - self.percents[0]
    }

    pub fn is_significant(&self) -> bool {
        self.growth().abs() > self.margin
    }
}

/// Every row of the old or the new event, the largest change first.
pub(super) fn compare<'a>(events: [&Event; 2], rows: [Vec<Row<'a>>; 2]) -> Vec<Change<'a>> {
    let mut joined = BTreeMap::<_, [Weight; 2]>::new();
    for (side, rows) in rows.into_iter().enumerate() {
        rows.into_iter().for_each(|row| joined.entry(row.cells).or_default()[side] += row.total);
    }
    let (tests, sizes) = (joined.len(), events.map(effective_samples));
    let change = |(cells, weights): (_, [Weight; 2])| {
        let percents = [0, 1].map(|side| percent(weights[side].period, events[side].period()));
        Change { cells, weights, percents, margin: margin(percents, sizes, tests) }
    };
    let mut changes: Vec<_> = joined.into_iter().map(change).collect();
    changes.sort_by(|a, b| b.growth().abs().total_cmp(&a.growth().abs()));
    changes
}

/// How many samples of one period would measure a share as well (Kish's formula).
fn effective_samples(event: &Event) -> f64 {
    ((event.period() as f64).powi(2) / event.squared_periods.max(1) as f64).max(1.0)
}

/// Bernstein's bound on the difference of two proportions, with a pooled variance. Unlike a
/// z-test it holds for a handful of samples. The risk is shared by both tails of all `tests`.
fn margin([old, new]: [f64; 2], [old_size, new_size]: [f64; 2], tests: usize) -> f64 {
    let pooled = ((old * old_size + new * new_size) / (old_size + new_size)).min(100.0);
    let variance = pooled * (100.0 - pooled) * (1.0 / old_size + 1.0 / new_size);
    let surprise = (2.0 * tests as f64 / FALSE_ALARM).ln();
    let one_sample = 100.0 / old_size.min(new_size);
    let skew = one_sample * surprise / 3.0;
    skew + (skew * skew + 2.0 * variance * surprise).sqrt()
}

#[cfg(test)]
mod tests {
    use super::margin;

    #[test]
    fn the_margin_shrinks_with_samples_and_grows_with_tests() {
        // The standard error is 1 point, and the root of 2 ln 200 is 3.255.
        assert!((margin([45.0, 55.0], [5000.0; 2], 1) - 3.291).abs() < 1e-3);
        assert!((margin([45.0, 55.0], [500_000.0; 2], 1) - 0.3259).abs() < 1e-4);
        assert!((margin([45.0, 55.0], [5000.0; 2], 100) - 4.517).abs() < 1e-3);
    }

    #[test]
    fn a_stray_sample_in_a_short_recording_is_no_change() {
        assert!(margin([0.2, 0.0], [500.0, 400_000.0], 1) > 0.2);
    }
}
