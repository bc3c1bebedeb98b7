//! Standard output, and progress.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::os::fd::AsFd;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use super::pager;
use crate::error::{Error, Result};
use crate::escape::printable_json;
use crate::view::stopped::Stopped;

/// Runs `print` with a buffered standard output, or with a reader's pager. Whoever reads the text
/// may go away, which is no failure.
pub(super) fn to_stdout(
    print: impl FnOnce(&mut BufWriter<File>) -> Result<(), Stopped>,
) -> Result<()> {
    write(pager::input()?, print)
}

fn write(
    pager: Option<File>,
    print: impl FnOnce(&mut BufWriter<File>) -> Result<(), Stopped>,
) -> Result<()> {
    let run = || {
        // `Stdout` would search everything for line ends.
        let own = || io::stdout().as_fd().try_clone_to_owned().map(File::from);
        let file = pager.map_or_else(own, Ok)?;
        let mut out = BufWriter::with_capacity(64 << 10, file);
        print(&mut out)?;
        Ok(out.flush()?)
    };
    match run() {
        Ok(()) => Ok(()),
        Err(Stopped::Output(error)) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        Err(Stopped::Output(error)) => Err(Error::io("write to standard output", error)),
        Err(Stopped::Failed(error)) => Err(error),
    }
}

/// A bar for `total` bytes on standard error. It shows only on a terminal, and clears itself
/// when dropped.
pub(super) fn progress_bar(what: &'static str, total: u64) -> ProgressBar {
    /// Less is read before a bar could be seen.
    const LONG_WORK: u64 = 16 << 20;
    if total < LONG_WORK {
        return ProgressBar::hidden();
    }
    let style = ProgressStyle::with_template("{msg} {wide_bar} {percent:>3}%");
    ProgressBar::new(total)
        .with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()))
        .with_message(what)
        .with_finish(ProgressFinish::AndClear)
}

/// JSON is for programs, so it is never paged.
pub(super) fn print_json(value: &serde_json::Value) -> Result<()> {
    write(None, |out| Ok(writeln!(out, "{}", printable_json(&format!("{value:#}")))?))
}
