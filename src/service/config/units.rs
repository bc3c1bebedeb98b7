//! Times, sizes and other values that a configuration file must get right.

use std::fmt;
use std::path::{Component, PathBuf};
use std::time::Duration;

use serde::de::{Deserialize, Deserializer, Error, Visitor};

/// A number with one of several units.
struct Quantity<T> {
    expected: &'static str,
    parse: fn(&str) -> Option<T>,
}

impl<T> Visitor<'_> for Quantity<T> {
    type Value = T;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.expected)
    }

    fn visit_str<E: Error>(self, text: &str) -> Result<T, E> {
        (self.parse)(text).ok_or_else(|| E::custom(format!("`{text}` is not {}", self.expected)))
    }
}

pub(super) fn time<'a, D: Deserializer<'a>>(value: D) -> Result<Duration, D::Error> {
    let expected = "a time above zero with ms, s, m, h or d, such as \"10s\"";
    value.deserialize_str(Quantity { expected, parse: crate::units::time })
}

pub(super) fn size<'a, D: Deserializer<'a>>(value: D) -> Result<u64, D::Error> {
    /// Less would not hold the store's own files and one build.
    const MIN: u64 = 64 << 10;
    let expected = "a size with K, M, G or T, such as \"500M\"";
    let size = value.deserialize_str(Quantity { expected, parse: crate::units::size })?;
    if size < MIN { Err(Error::custom("the store needs at least 64K")) } else { Ok(size) }
}

/// In the first of `units` that gives a whole number, or else in the last.
pub(super) fn spell(value: u64, units: &[(&str, u64)]) -> String {
    let whole = units.iter().find(|(_, factor)| value.is_multiple_of(*factor));
    let (unit, factor) = whole.or(units.last()).unwrap_or(&("", 1));
    format!("{}{unit}", value as f64 / *factor as f64)
}

pub(super) fn positive<'a, D: Deserializer<'a>>(value: D) -> Result<u64, D::Error> {
    struct Positive;

    impl Visitor<'_> for Positive {
        type Value = u64;

        fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
            f.write_str("a whole number above zero, without quotes")
        }

        fn visit_i64<E: Error>(self, number: i64) -> Result<u64, E> {
            let positive = u64::try_from(number).ok().filter(|&it| it > 0);
            positive.ok_or_else(|| E::custom(format!("{number} is not above zero")))
        }
    }

    value.deserialize_i64(Positive)
}

/// A service has no working directory that its user would think of.
fn absolute<E: Error>(path: PathBuf) -> Result<PathBuf, E> {
    if path.is_absolute() {
        Ok(path)
    } else {
        Err(E::custom(format!("the path `{}` does not start with /", path.display())))
    }
}

pub(super) fn path<'a, D: Deserializer<'a>>(value: D) -> Result<Option<PathBuf>, D::Error> {
    absolute(PathBuf::deserialize(value)?).map(Some)
}

pub(super) fn paths<'a, D: Deserializer<'a>>(value: D) -> Result<Vec<PathBuf>, D::Error> {
    Vec::deserialize(value)?.into_iter().map(absolute).collect()
}

/// Leaves out a cgroup that is in another of the list, since it would be sampled twice.
pub(super) fn cgroups<'a, D: Deserializer<'a>>(value: D) -> Result<Vec<String>, D::Error> {
    let mut paths = Vec::new();
    for path in Vec::<PathBuf>::deserialize(value)? {
        if path.as_os_str().is_empty() || path.components().any(|it| it == Component::ParentDir) {
            return Err(Error::custom(format!("`{}` is not a cgroup's path", path.display())));
        }
        paths.push(PathBuf::from("/").join(path).components().collect::<PathBuf>());
    }
    paths.sort();
    paths.dedup_by(|inner, outer| inner.starts_with(outer));
    Ok(paths.iter().map(|path| path.display().to_string()).collect())
}
