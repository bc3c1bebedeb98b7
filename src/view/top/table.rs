//! Rows as lines of text that are safe for a terminal.

use ratatui::text::Span;

use crate::escape::printable;
use crate::live::{Event, Row, Snapshot};

/// Longer names of objects and threads are cut, to leave room for the function's.
const MAX_WIDTH: usize = 24;

/// Which percentages a table has.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Shares {
    Own,
    OwnAndTotal,
    OfCallee,
}

impl Shares {
    pub fn of(event: &Event) -> Self {
        if event.has_callers { Self::OwnAndTotal } else { Self::Own }
    }
}

/// Columns that fit some rows.
pub(super) struct TopTable {
    shares: Shares,
    thread_width: Option<usize>,
    object_width: usize,
}

impl TopTable {
    pub fn new(rows: &[Row], shares: Shares) -> Self {
        let fit = |name: &[u8]| width(&printable(name)).clamp("Object".len(), MAX_WIDTH);
        Self {
            shares,
            thread_width: rows.iter().filter_map(|row| Some(fit(&row.thread?.name))).max(),
            object_width: rows.iter().map(|row| fit(&row.function.object)).max().unwrap_or(0),
        }
    }

    pub fn heading(&self) -> String {
        let total = if self.shares == Shares::OfCallee { "Share" } else { "Total" };
        self.join(["Self", total, "TID", "Thread", "Object", "Function"])
    }

    pub fn line(&self, row: &Row) -> String {
        let [own, total] = [row.own, row.total].map(|share| format!("{share:.2}%"));
        let tid = row.thread.map(|thread| thread.tid.to_string()).unwrap_or_default();
        let thread = row.thread.map(|thread| printable(&thread.name)).unwrap_or_default();
        self.join([&own, &total, &tid, &thread, &printable(&row.function.object), &function(row)])
    }

    fn join(&self, [own, total, tid, thread, object, function]: [&str; 6]) -> String {
        let shares = match self.shares {
            Shares::Own => format!("{own:>7}"),
            Shares::OwnAndTotal => format!("{own:>7}  {total:>7}"),
            Shares::OfCallee => format!("{total:>7}"),
        };
        let thread = self.thread_width.map(|to| format!("{tid:>7}  {}", fitted(thread, to)));
        let object = fitted(object, self.object_width);
        format!("{shares}  {}{object}{function}", thread.unwrap_or_default())
    }
}

/// Exactly `columns` wide, and then a gap.
fn fitted(text: &str, columns: usize) -> String {
    let mut text = text.to_owned();
    if width(&text) > columns {
        while width(&text) >= columns && text.pop().is_some() {}
        text.push('~');
    }
    format!("{text}{:1$}  ", "", columns.saturating_sub(width(&text)))
}

fn width(text: &str) -> usize {
    Span::raw(text).width()
}

/// With perf's mark for kernel or user code.
pub(super) fn function(row: &Row) -> String {
    let level = if row.function.in_kernel { 'k' } else { '.' };
    format!("[{level}] {}", printable(&row.function.name))
}

pub(super) fn status(snapshot: &Snapshot, event: &Event) -> String {
    let seconds = snapshot.elapsed.as_secs();
    let mut text = format!(
        "{}:{:02}  {}  {} samples, {} lost",
        seconds / 60,
        seconds % 60,
        printable(&event.name),
        event.samples,
        snapshot.lost_samples
    );
    if snapshot.lost_side_band > 0 {
        text += &format!(", {} mappings or names lost", snapshot.lost_side_band);
    }
    if snapshot.throttles > 0 {
        text += &format!(", throttled {} times", snapshot.throttles);
    }
    text
}
