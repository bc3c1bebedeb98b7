//! The state at one refresh, and the tables that can be made of it.

use std::collections::BTreeSet;
use std::time::Duration;

use super::names::{Function, Labels, Thread};
use super::weights::{Id, Key, Weights};

/// Its counts are since the start.
pub(crate) struct Snapshot {
    pub elapsed: Duration,
    /// There is at least one.
    pub events: Vec<Event>,
    pub lost_samples: u64,
    pub lost_side_band: u64,
    pub throttles: u64,
    pub warnings: BTreeSet<String>,
    pub(super) weights: Weights,
    pub(super) labels: Labels,
}

#[derive(Clone)]
pub(crate) struct Event {
    pub name: String,
    pub has_callers: bool,
    pub samples: u64,
}

/// Which functions to list.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Query {
    pub event: usize,
    pub by_thread: bool,
    /// Sort by [`Row::total`], and so include the functions that only call others.
    pub by_total: bool,
}

/// Finds a row again in a later snapshot.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct RowId(Key);

pub(crate) struct Row<'a> {
    pub id: RowId,
    pub function: &'a Function,
    pub thread: Option<&'a Thread>,
    /// The percentage of the event in the function itself.
    pub own: f64,
    /// The percentage in it and its callees. For a caller, its percentage of the callee's total.
    pub total: f64,
}

impl Snapshot {
    /// The hottest first.
    pub fn functions(&self, query: Query) -> Vec<Row<'_>> {
        let whole = self.weights.totals.get(&query.event).copied().unwrap_or(0.0);
        self.rows(whole, query.by_total, |key| {
            (key.event, key.thread.is_some(), key.callee) == (query.event, query.by_thread, None)
        })
    }

    /// The direct callers of a row's function, in that row's thread if it has one.
    pub fn callers(&self, RowId(callee): RowId) -> Vec<Row<'_>> {
        let whole = self.weights.entries.get(&callee).map_or(0.0, |weight| weight.total);
        let wanted: (_, _, Option<Id>) = (callee.event, callee.thread, Some(callee.function));
        self.rows(whole, true, |key| (key.event, key.thread, key.callee) == wanted)
    }

    fn rows(&self, whole: f64, by_total: bool, is_wanted: impl Fn(&Key) -> bool) -> Vec<Row<'_>> {
        let entries = self.weights.entries.iter().filter(|(key, _)| whole > 0.0 && is_wanted(key));
        let rows = entries.map(|(&key, weight)| Row {
            id: RowId(Key { callee: None, ..key }),
            function: &self.labels.functions[&key.function],
            thread: key.thread.map(|id| &*self.labels.threads[&id]),
            own: 100.0 * weight.own / whole,
            // A call can outlast its callee's entry when the table is cut down.
            total: (100.0 * weight.total / whole).min(100.0),
        });
        let share = |row: &Row| if by_total { row.total } else { row.own };
        let mut rows: Vec<_> = rows.filter(|row| share(row) > 0.0).collect();
        rows.sort_unstable_by(|a, b| {
            let by_name = || (a.function, a.thread).cmp(&(b.function, b.thread));
            share(b).total_cmp(&share(a)).then_with(by_name)
        });
        rows
    }
}
