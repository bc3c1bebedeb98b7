//! Messages on standard error. A closed standard error is no reason to stop, or to panic.

use std::fmt::Display;
use std::io::{self, Write};

pub(super) fn note(text: impl Display) {
    // One write, so that the command's own output cannot land inside the line.
    let _ = io::stderr().write_all(format!("prec: {text}\n").as_bytes());
}

pub(super) fn warning(text: impl Display) {
    note(format_args!("warning: {text}"));
}

pub(super) fn error(text: impl Display) {
    note(format_args!("error: {text}"));
}

/// A size in the largest binary unit that keeps it above one.
pub(super) fn size(bytes: u64) -> String {
    let power = (bytes.max(1).ilog2() / 10).min(4);
    let unit = ["B", "KiB", "MiB", "GiB", "TiB"][power as usize];
    let decimals = usize::from(power > 0);
    format!("{:.decimals$} {unit}", bytes as f64 / 1024f64.powi(power as i32))
}
