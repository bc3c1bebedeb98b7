//! Parsers for the values of flags that several subcommands take.

use std::time::Duration;

use crate::error::{Error, Result};
pub(super) use crate::units::{items, percentage};

/// The level of a bare `-z`. Unwound samples are so small that a slower one costs little, and it
/// makes them a quarter smaller.
pub(super) fn default_compression(is_unwound: bool) -> i32 {
    if is_unwound { 5 } else { 1 }
}

/// A list of process or thread ids.
#[derive(Clone, Debug)]
pub(super) struct Ids(pub Vec<u32>);

pub(super) fn ids(list: &str) -> Result<Ids> {
    let id = |item: &str| match item.parse::<i32>() {
        Ok(id @ 1..) => Ok(id as u32),
        _ => Err(Error::usage(format!("`{item}` is not a process or thread id"))
            .remedy("write a list such as 21483,21485")),
    };
    let ids = items(list).map(id).collect::<Result<Vec<_>>>()?;
    if ids.is_empty() {
        return Err(Error::usage("the list is empty")
            .remedy("if it came from pgrep or pidof, check that the program runs"));
    }
    Ok(Ids(ids))
}

/// A number above zero, with or without a fraction.
pub(super) fn seconds(text: &str) -> Result<Duration> {
    let duration =
        text.trim().parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    // The bound keeps deadlines within what a clock can hold.
    duration
        .filter(|duration| !duration.is_zero() && duration.as_secs() <= u32::MAX.into())
        .ok_or_else(|| {
            Error::usage("it is not a number of seconds above zero")
                .remedy("write one such as 10 or 0.5")
        })
}
