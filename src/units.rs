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
    (1.0..=MAX).contains(&value).then_some(value as u64)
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
