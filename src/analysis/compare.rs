//! Changes of share, and whether chance explains them.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::keys::Cell;
use super::rows::{Grouping, percent};
use crate::error::{Error, ErrorKind, Result};
use crate::escape::printable;
use crate::profile::{Event, Frame, Profile, Rebuilt, Weight};
use crate::sample::UNKNOWN;
use crate::sample::plain_name;

/// The most chance that two recordings of the same behaviour show any change at all.
pub(super) const FALSE_ALARM: f64 = 0.01;

/// Something of the old recording, and the same of the new one.
#[derive(Clone, Copy, Default)]
pub(crate) struct Sides<T> {
    pub old: T,
    pub new: T,
}

impl<T> Sides<T> {
    pub fn map<'a, U>(&'a self, of: impl Fn(&'a T) -> U) -> Sides<U> {
        Sides { old: of(&self.old), new: of(&self.new) }
    }
}

/// One event in both recordings.
pub(crate) struct Comparison<'a> {
    pub name: &'a str,
    /// Whether its periods are nanoseconds.
    pub is_time: bool,
    pub totals: Sides<Weight>,
    /// If it is set, each weight and percentage is a mean over this many recordings.
    pub recordings: Option<Sides<usize>>,
    /// If it is set, all percentages are of the old total.
    pub total: Option<ShareChange<'a>>,
    /// The largest comes first.
    pub changes: Vec<ShareChange<'a>>,
}

pub(crate) struct ShareChange<'a> {
    pub cells: Vec<Cell<'a>>,
    pub weights: Sides<Weight>,
    pub percents: Sides<f64>,
    /// The change that chance alone could cause, in percentage points.
    pub margin: f64,
}

impl ShareChange<'_> {
    /// In percentage points.
    pub fn growth(&self) -> f64 {
        self.percents.new - self.percents.old
    }

    pub fn is_significant(&self) -> bool {
        self.growth().abs() > self.margin
    }
}

impl<'a> Comparison<'a> {
    /// Joins every row of the old or the new event. The groupings are of [`comparable_frames`].
    pub fn new(events: Sides<&'a Event>, groupings: &Sides<Grouping<'a>>) -> Self {
        let mut joined = BTreeMap::<_, Sides<Weight>>::new();
        for row in groupings.old.rows(events.old) {
            joined.entry(row.cells).or_default().old += row.total;
        }
        for row in groupings.new.rows(events.new) {
            joined.entry(row.cells).or_default().new += row.total;
        }
        let (tests, sizes) = (joined.len(), events.map(|event| effective_samples(event)));
        let change = |(cells, weights): (_, Sides<Weight>)| {
            let old = percent(weights.old.period, events.old.period());
            let percents = Sides { old, new: percent(weights.new.period, events.new.period()) };
            ShareChange { cells, weights, percents, margin: margin(percents, sizes, tests) }
        };
        let mut changes: Vec<_> = joined.into_iter().map(change).collect();
        changes.sort_by(|a, b| b.growth().abs().total_cmp(&a.growth().abs()));
        let (name, is_time) = (events.new.name(), events.new.is_time());
        let totals = events.map(|event| event.weight);
        Self { name, is_time, totals, recordings: None, total: None, changes }
    }
}

/// The frames of each profile. Offsets differ between builds, so code without a symbol gets one
/// name, unless it is a known function of a binary that all the profiles share.
pub(crate) fn comparable_frames(profiles: &[Profile]) -> Vec<Vec<Frame>> {
    let (unknown, rebuilt) = (Arc::<str>::from(UNKNOWN), Rebuilt::among(profiles));
    let named = |frame: &Frame| {
        let fallback = || (frame.start.is_none() || rebuilt.holds(frame)).then(|| unknown.clone());
        Frame { function: frame.function.clone().or_else(fallback), ..frame.clone() }
    };
    profiles.iter().map(|profile| profile.frames().iter().map(named).collect()).collect()
}

/// Events go together by name, or else by their name without modifiers such as `:ppp`.
pub(crate) fn pair_events(
    profiles: Sides<&Profile>,
    warn: impl Fn(String),
) -> Result<Vec<Sides<&Event>>> {
    let Sides { mut old, mut new } =
        Sides { old: profiles.old.events(), new: profiles.new.events() }
            .map(|&events| events.iter().filter(|event| event.samples() > 0).collect::<Vec<_>>());
    let mut pairs = Vec::new();
    let forms: [fn(&str) -> &str; 2] = [|name| name, plain_name];
    for form in forms {
        new.retain(|&event| {
            let partner = old.iter().position(|old| form(old.name()) == form(event.name()));
            pairs.extend(partner.map(|index| Sides { old: old.remove(index), new: event }));
            partner.is_none()
        });
    }
    let [old, new] = [old, new].map(|events| {
        events.iter().map(|event| printable(event.name())).collect::<Vec<_>>().join(", ")
    });
    if pairs.is_empty() {
        let cause =
            format!("the recordings have no event in common: the old has {old}, the new has {new}");
        return Err(
            Error::new(ErrorKind::InvalidData, cause).remedy("record both with the same -e")
        );
    }
    for (side, names) in [("old", old), ("new", new)].iter().filter(|(_, names)| !names.is_empty())
    {
        warn(format!("only the {side} recording has samples of {names}"));
    }
    Ok(pairs)
}

/// How many samples of one period would measure a share as well (Kish's formula).
fn effective_samples(event: &Event) -> f64 {
    ((event.period() as f64).powi(2) / event.squared_periods.max(1) as f64).max(1.0)
}

/// Bernstein's bound on the difference of two proportions, with a pooled variance. Unlike a
/// z-test it holds for a handful of samples. The risk is shared by both tails of all `tests`.
fn margin(Sides { old, new }: Sides<f64>, sizes: Sides<f64>, tests: usize) -> f64 {
    let Sides { old: old_size, new: new_size } = sizes;
    let pooled = ((old * old_size + new * new_size) / (old_size + new_size)).min(100.0);
    let variance = pooled * (100.0 - pooled) * (1.0 / old_size + 1.0 / new_size);
    bernstein(variance, 100.0 / old_size.min(new_size), tests as f64)
}

/// How far a sum of samples strays from its mean, either way, no more often than
/// `FALSE_ALARM / rarity`.
pub(super) fn bernstein(variance: f64, one_sample: f64, rarity: f64) -> f64 {
    let surprise = (2.0 * rarity / FALSE_ALARM).ln();
    let skew = one_sample * surprise / 3.0;
    skew + (skew * skew + 2.0 * variance * surprise).sqrt()
}

#[cfg(test)]
mod tests {
    use super::Sides;

    fn margin(percents: [f64; 2], sizes: [f64; 2], tests: usize) -> f64 {
        let sides = |[old, new]: [f64; 2]| Sides { old, new };
        super::margin(sides(percents), sides(sizes), tests)
    }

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
