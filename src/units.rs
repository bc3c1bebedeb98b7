//! Sizes, times and lists as people write them, in flags and in configuration files.

use std::time::Duration;

use crate::error::{Error, Result};

/// In bytes: `512B`, `64k`, `1.5 GiB`. Every unit is a power of 1024.
pub(crate) fn size(text: &str) -> Option<u64> {
    quantity(text, |unit| {
        let unit = unit.to_ascii_uppercase();
        let prefix = unit.strip_suffix("IB").or(unit.strip_suffix('B')).unwrap_or(&unit);
        let power = ["K", "M", "G", "T"].iter().position(|it| *it == prefix);
        power.map(|power| 1024 << (10 * power)).or((unit == "B").then_some(1))
    })
}

/// In whole milliseconds: `250ms`, `10s`, `1.5h`.
pub(crate) fn time(text: &str) -> Option<Duration> {
    let milliseconds = |unit: &str| match unit {
        "ms" => Some(1),
        "s" => Some(1000),
        "m" | "min" => Some(60_000),
        "h" => Some(3_600_000),
        "d" => Some(86_400_000),
        _ => None,
    };
    quantity(text, milliseconds).map(Duration::from_millis)
}

/// A number times the factor of the unit that follows it, if that gives at least one.
fn quantity(text: &str, factor: impl Fn(&str) -> Option<u64>) -> Option<u64> {
    /// Keeps sums of sizes, and deadlines, from overflowing.
    const MAX: f64 = (1u64 << 50) as f64;
    let text = text.trim();
    let unit = text.trim_start_matches(|c: char| c.is_ascii_digit() || c == '.');
    let number: f64 = text[..text.len() - unit.len()].parse().ok()?;
    let value = number * factor(unit.trim_start())? as f64;
    (1.0..=MAX).contains(&value).then_some(value.round() as u64)
}

/// A size in the largest binary unit that keeps it above one.
pub(crate) fn size_text(bytes: u64) -> String {
    let power = (bytes.max(1).ilog2() / 10).min(4);
    let unit = ["B", "KiB", "MiB", "GiB", "TiB"][power as usize];
    let decimals = usize::from(power > 0);
    format!("{:.decimals$} {unit}", bytes as f64 / 1024f64.powi(power as i32))
}

/// The items of a list that is separated by commas or spaces.
pub(crate) fn items(list: &str) -> impl Iterator<Item = &str> {
    list.split(|c: char| c == ',' || c.is_whitespace()).filter(|item| !item.is_empty())
}

pub(crate) fn percentage(text: &str) -> Result<f64> {
    let number = text.strip_suffix('%').unwrap_or(text).parse().ok();
    number.filter(|number| (0.0..=100.0).contains(number)).ok_or_else(|| {
        Error::usage(format!("`{text}` is not a percentage")).remedy("write one from 0 to 100")
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn a_number_is_multiplied_by_its_unit(number in 1..1000u64, power in 0..4usize, tail in "(B|b|iB)?") {
            let unit = ["K", "m", " G", "T"][power];
            prop_assert_eq!(size(&format!("{number}{unit}{tail}")), Some(number << (10 * power + 10)));
            let text = format!("{}.{:03}s", number / 7, number);
            prop_assert_eq!(time(&text), Some(Duration::from_millis(number / 7 * 1000 + number)));
        }

        #[test]
        fn any_text_is_refused_or_within_bounds(text in "[-+ ]?[0-9.e]{0,20} ?[KTdsé]?(i?B)?") {
            prop_assert!(size(&text).is_none_or(|size| (1..=1 << 50).contains(&size)));
            prop_assert!(time(&text).is_none_or(|time| (1..=1 << 50).contains(&time.as_millis())));
        }
    }
}
