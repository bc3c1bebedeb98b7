//! Comparing any number of recordings a side, by shares or by amounts.

use std::collections::BTreeMap;
use std::f64::consts::FRAC_PI_2;

use super::compare::{Comparison, FALSE_ALARM, ShareChange, Sides, bernstein};
use super::keys::Cell;
use super::rows::Grouping;
use crate::error::{Error, ErrorKind, Result};
use crate::escape::printable;
use crate::profile::{Event, Profile, Weight};
use crate::sample::{plain_name, without_pmu};

/// One recording, with a grouping of its comparable frames.
pub(crate) type Run<'a> = (&'a Profile, Grouping<'a>);

/// The events of a recording that count one thing, on different kinds of core.
struct Twins<'a> {
    name: &'a str,
    events: Vec<&'a Event>,
}

impl<'a> Twins<'a> {
    fn all_in(profile: &'a Profile) -> Vec<Self> {
        let mut all = Vec::<Self>::new();
        for event in profile.events() {
            match all.iter_mut().find(|it| it.events.iter().all(|it| it.is_twin_of(event))) {
                Some(twins) => {
                    twins.name = without_pmu(twins.name);
                    twins.events.push(event);
                }
                None => all.push(Self { name: event.name(), events: vec![event] }),
            }
        }
        all
    }

    fn weight(&self) -> Weight {
        let mut sum = Weight::default();
        self.events.iter().for_each(|event| sum += event.weight);
        sum
    }

    /// The period of a typical sample.
    fn step(&self) -> f64 {
        let squares: f64 = self.events.iter().map(|event| event.squared_periods as f64).sum();
        squares / self.weight().period.max(1) as f64
    }
}

/// Compares each event that all recordings have. `runs` are the `old` ones, and then the new.
pub(crate) fn compare_runs<'a>(
    runs: &[Run<'a>],
    old: usize,
    is_absolute: bool,
    warn: impl Fn(String),
) -> Result<Vec<Comparison<'a>>> {
    let mut left: Vec<_> = runs.iter().map(|&(profile, _)| Twins::all_in(profile)).collect();
    let mut comparisons = Vec::new();
    let forms: [fn(&str) -> &str; 3] = [|name| name, plain_name, without_pmu];
    for form in forms {
        for name in left[old].iter().map(|it| form(it.name)).collect::<Vec<_>>() {
            let places = left.iter().map(|all| all.iter().position(|it| form(it.name) == name));
            let Some(places) = places.collect::<Option<Vec<_>>>() else { continue };
            let same: Vec<_> =
                left.iter_mut().zip(places).map(|(all, at)| all.remove(at)).collect();
            // A count can fall to zero, but nothing can be measured against zero.
            let has_samples = |it: &Twins| it.weight().samples > 0;
            if is_absolute && same[..old].iter().any(has_samples) || same.iter().all(has_samples) {
                comparisons.push(compare(runs, &same, old, is_absolute));
            } else if same.iter().any(has_samples) {
                warn(format!("only some recordings have samples of {}", printable(name)));
            }
        }
    }
    let left = left.iter().flatten().filter(|it| it.weight().samples > 0);
    let mut names: Vec<_> = left.map(|it| printable(it.name)).collect();
    names.sort();
    names.dedup();
    if !names.is_empty() {
        warn(format!("only some recordings have {}", names.join(", ")));
    }
    if comparisons.is_empty() {
        return Err(Error::new(ErrorKind::InvalidData, "the recordings have no event in common")
            .remedy("record all with the same -e"));
    }
    Ok(comparisons)
}

fn compare<'a>(
    runs: &[Run<'a>],
    same: &[Twins<'a>],
    old: usize,
    is_absolute: bool,
) -> Comparison<'a> {
    let mut rows = BTreeMap::<_, Vec<Weight>>::new();
    for (index, ((_, grouping), twins)) in runs.iter().zip(same).enumerate() {
        for row in twins.events.iter().flat_map(|event| grouping.rows(event)) {
            let weights =
                rows.entry(row.cells).or_insert_with(|| vec![Weight::default(); runs.len()]);
            weights[index] += row.total;
        }
    }
    let totals: Vec<_> = same.iter().map(Twins::weight).collect();
    let old_total = mean(totals[..old].iter().map(|it| it.period as f64));
    let scale =
        |total: &Weight| 100.0 / if is_absolute { old_total } else { total.period as f64 }.max(1.0);
    let scales: Vec<_> = totals.iter().map(scale).collect();
    let steps = same.iter().zip(&scales).map(|(twins, scale)| twins.step() * scale).collect();
    let whole = mean(totals.iter().zip(&scales).map(|(total, scale)| total.period as f64 * scale));
    let series = Series { old, scales, steps, whole };
    // The risk goes to the rows in proportion to their weight, since the heavy ones matter most.
    let risk = if is_absolute { FALSE_ALARM / 2.0 } else { FALSE_ALARM };
    let period = |weights: &[Weight]| weights.iter().map(|it| it.period as f64).sum::<f64>();
    let sum: f64 = rows.values().map(|weights| period(weights)).sum();
    let change = |(cells, weights): (_, Vec<Weight>)| {
        series.change(cells, &weights, risk * period(&weights).max(1.0) / sum.max(1.0))
    };
    let mut changes: Vec<_> = rows.into_iter().map(change).collect();
    changes.sort_by(|a, b| b.growth().abs().total_cmp(&a.growth().abs()));
    let total = series.change(Vec::new(), &totals, risk);
    Comparison {
        name: same[old].name,
        is_time: same[old].events[0].is_time(),
        totals: total.weights,
        recordings: Some(Sides { old, new: runs.len() - old }),
        total: is_absolute.then_some(total),
        changes,
    }
}

/// How one event's weights become percentages. Each list has the `old` recordings first.
struct Series {
    old: usize,
    scales: Vec<f64>,
    /// The percentage of a typical sample.
    steps: Vec<f64>,
    /// The mean percentage of a recording's total.
    whole: f64,
}

impl Series {
    fn sides<'s, T>(&self, list: &'s [T]) -> Sides<&'s [T]> {
        Sides { old: &list[..self.old], new: &list[self.old..] }
    }

    /// The margin is sampling error or the noise between runs, whichever is larger. Equal
    /// behaviour passes it with a chance of `risk`.
    fn change<'a>(&self, cells: Vec<Cell<'a>>, weights: &[Weight], risk: f64) -> ShareChange<'a> {
        let values: Vec<_> =
            weights.iter().zip(&self.scales).map(|(it, scale)| it.period as f64 * scale).collect();
        let (sides, pooled) = (self.sides(&values), mean(values.iter().copied()));
        let percents = sides.map(|side| mean(side.iter().copied()));
        // A recording's total is counted, not sampled, so only its division among rows is chance.
        let spread = pooled * (1.0 - pooled / self.whole.max(f64::MIN_POSITIVE)).max(0.0);
        let steps = self.sides(&self.steps).map(|it| mean(it.iter().copied()) / it.len() as f64);
        let sampling = bernstein(
            spread * (steps.old + steps.new),
            steps.old.max(steps.new),
            FALSE_ALARM / risk,
        );

        let squares =
            |side: &[f64], mean: f64| side.iter().map(|it| (it - mean).powi(2)).sum::<f64>();
        let squares = squares(sides.old, percents.old) + squares(sides.new, percents.new);
        let inverse = 1.0 / sides.old.len() as f64 + 1.0 / sides.new.len() as f64;
        let noise = match values.len() - 2 {
            0 => 0.0,
            freedom => student(freedom, risk) * (squares / freedom as f64 * inverse).sqrt(),
        };
        let weights = self.sides(weights).map(|side| Weight {
            period: mean(side.iter().map(|it| it.period as f64)).round() as u64,
            samples: mean(side.iter().map(|it| it.samples as f64)).round() as u64,
        });
        ShareChange { cells, weights, percents, margin: sampling.max(noise) }
    }
}

fn mean(values: impl ExactSizeIterator<Item = f64>) -> f64 {
    let count = values.len() as f64;
    values.sum::<f64>() / count
}

/// The size that Student's t passes with a chance of `risk`. For whole degrees of freedom, the
/// distribution is a finite series in the angle whose tangent is t over their root.
fn student(freedom: usize, risk: f64) -> f64 {
    let is_odd = freedom % 2 == 1;
    let within = |angle: f64| {
        let (sine, cosine) = angle.sin_cos();
        let (mut sum, mut term) = (0.0, if is_odd { cosine } else { 1.0 });
        for power in (freedom % 2..freedom - 1).step_by(2) {
            sum += term;
            term *= cosine * cosine * (power + 1) as f64 / (power + 2) as f64;
        }
        if is_odd { (angle + sine * sum) / FRAC_PI_2 } else { sine * sum }
    };
    let (mut low, mut high) = (0.0, FRAC_PI_2);
    for _ in 0..48 {
        let middle = (low + high) / 2.0;
        *(if within(middle) < 1.0 - risk { &mut low } else { &mut high }) = middle;
    }
    (freedom as f64).sqrt() * low.tan()
}
