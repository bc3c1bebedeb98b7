//! Columns of text.

use std::io::{self, Write};

use crate::escape::printable;

/// The first `numbers` columns are aligned to the right. The last is as wide as it needs to be.
pub(crate) fn write<const N: usize>(
    out: &mut impl Write,
    headings: [&str; N],
    numbers: usize,
    rows: impl Iterator<Item = [String; N]>,
) -> io::Result<()> {
    let rows = rows.map(|row| row.map(|cell| printable(&cell).into_owned()));
    let rows: Vec<_> = [headings.map(str::to_owned)].into_iter().chain(rows).collect();
    let widths: [_; N] =
        std::array::from_fn(|at| rows.iter().map(|row| row[at].chars().count()).max().unwrap_or(0));
    for row in &rows {
        for (at, (cell, width)) in row.iter().zip(widths).enumerate() {
            match at {
                _ if at + 1 == N => writeln!(out, "{cell}")?,
                _ if at < numbers => write!(out, "{cell:>width$}  ")?,
                _ => write!(out, "{cell:width$}  ")?,
            }
        }
    }
    Ok(())
}
