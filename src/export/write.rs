//! The writer of each format, and what it needs of a profile.

use std::io::{self, Write};

use super::format::Format;
use super::job::Job;
use super::{firefox, folded, gzip, parquet, pprof, svg};
use crate::error::Result;
use crate::profile::{Detail, Retention};

/// The least that a profile must keep for these formats.
pub(crate) fn retention(formats: &[Format]) -> Retention {
    let detail = |format: &Format| match format {
        Format::Firefox | Format::FirefoxPlain => Detail::Traces,
        Format::Parquet => Detail::Fields,
        Format::Pprof | Format::Svg => Detail::Times,
        Format::Folded => Detail::Sums,
    };
    let has_details = formats.iter().any(|format| !format.has_names_only());
    Retention {
        by_process: true,
        by_thread: has_details,
        callers: true,
        functions: true,
        lines: has_details,
        detail: formats.iter().map(detail).max().unwrap_or_default(),
        ..Retention::default()
    }
}

impl Job<'_> {
    /// Refuses what a format cannot hold, and gives a warning if it leaves something out.
    pub fn check(&self, format: Format) -> Result<Option<String>> {
        match format {
            Format::Folded => folded::check(self.selection),
            Format::Svg => svg::check(self),
            _ => Ok(None),
        }
    }

    /// Works on rayon's current pool, and writes in large pieces.
    pub fn write(&self, format: Format, out: &mut (dyn Write + Send)) -> io::Result<()> {
        match format {
            Format::Firefox => gzip::compress(out, |out| firefox::write(self, out)),
            Format::FirefoxPlain => firefox::write(self, out),
            Format::Pprof => gzip::compress(out, |out| pprof::write(self.selection, out)),
            Format::Folded => folded::write(self, out),
            Format::Svg => svg::write(self, out),
            Format::Parquet => parquet::write(self.selection, out),
        }
    }
}
