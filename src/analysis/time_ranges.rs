//! The parts of a recording's time that `--time` chooses.

use std::ops::RangeInclusive;

use crate::data::read::Recording;
use crate::error::{Error, Result};
use crate::units;

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum TimeRanges {
    Nanoseconds(Vec<RangeInclusive<u64>>),
    /// Of the time from the first sample to the last.
    Percent(Vec<(f64, f64)>),
}

impl TimeRanges {
    pub fn parse(text: &str) -> Result<Self> {
        let times = if text.contains('%') {
            units::items(text).map(percent_range).collect::<Option<_>>().map(Self::Percent)
        } else {
            text.split_whitespace().map(time_range).collect::<Option<_>>().map(Self::Nanoseconds)
        };
        times.filter(|_| !text.trim().is_empty()).ok_or_else(|| {
            Error::usage("it is not a rising range of time").remedy(
                "write seconds as `prec script` shows them, such as 812.5,813, or 0%-50%, or 10%/2",
            )
        })
    }

    pub fn nanoseconds_in(&self, recording: &Recording) -> Result<Vec<RangeInclusive<u64>>> {
        Ok(match self {
            Self::Nanoseconds(ranges) => ranges.clone(),
            Self::Percent(parts) => {
                let span = recording.tally(|_| ())?.span.unwrap_or_default();
                parts.iter().map(|&part| part_of(span, part)).collect()
            }
        })
    }
}

/// Only the last part includes its end, so that adjacent parts share no sample.
fn part_of((first, last): (u64, u64), (from, to): (f64, f64)) -> RangeInclusive<u64> {
    let at = |percent: f64| first.saturating_add(((last - first) as f64 * percent / 100.0) as u64);
    at(from)..=if to >= 100.0 { last } else { at(to).saturating_sub(1) }
}

fn time_range(text: &str) -> Option<RangeInclusive<u64>> {
    let (start, stop) = text.split_once(',').unwrap_or((text, ""));
    let bound = |text: &str, open| if text.is_empty() { Some(open) } else { nanoseconds(text) };
    Some(bound(start, 0)?..=bound(stop, u64::MAX)?).filter(|range| !range.is_empty())
}

/// A float would round away the last digits of a long uptime.
fn nanoseconds(text: &str) -> Option<u64> {
    let (seconds, fraction) = text.split_once('.').unwrap_or((text, ""));
    (fraction.len() <= 9).then(|| format!("{seconds}{fraction:0<9}").parse().ok())?
}

fn percent_range(text: &str) -> Option<(f64, f64)> {
    let percent = |text: &str| units::percentage(text).ok();
    let (from, to) = if let Some((from, to)) = text.split_once('-') {
        (percent(from)?, percent(to)?)
    } else {
        let (size, number) = text.split_once('/').unwrap_or((text, "1"));
        let (size, number) = (percent(size)?, f64::from(number.parse::<u32>().ok()?));
        (size * (number - 1.0), size * number)
    };
    (0.0 <= from && from < to && to <= 100.0).then_some((from, to))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn times_are_exact_and_may_be_open() {
        let ranges = vec![0..=1_500_000_000, 17_000_000_000_000_001..=u64::MAX];
        assert_eq!(
            TimeRanges::parse(",1.5 17000000.000000001,").unwrap(),
            TimeRanges::Nanoseconds(ranges)
        );
        assert_eq!(
            TimeRanges::parse("10%/2,50%-100%").unwrap(),
            TimeRanges::Percent(vec![(10., 20.), (50., 100.)])
        );
        assert_eq!([(0., 50.), (50., 100.)].map(|it| part_of((10, 20), it)), [10..=14, 15..=20]);
        for bad in ["", "2,1", "a,b", "1.0000000001,", "10%/0", "10%/11", "60%-50%", "1,2,3"] {
            assert!(TimeRanges::parse(bad).is_err(), "{bad}");
        }
    }
}
