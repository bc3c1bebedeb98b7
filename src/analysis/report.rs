//! The rows of each event, with their call trees.

use super::call_tree::{CallBranch, CallTrees, Shape, TreeOptions};
use super::keys::SortKey;
use super::rows::{Grouping, Row, percent};
use crate::profile::{Event, Profile, Weight};

pub(crate) struct ReportOptions {
    pub keys: Vec<SortKey>,
    /// A sample also counts for each of its callers.
    pub children: bool,
    /// The binaries whose code gets rows; all, if there are none.
    pub objects: Vec<String>,
    pub trees: TreeOptions,
    /// Rows below this percentage are left out.
    pub limit: f64,
    /// Samples that a filter left out are no part of 100%.
    pub is_relative: bool,
}

pub(crate) struct Report<'a> {
    pub profile: &'a Profile,
    pub options: &'a ReportOptions,
    grouping: Grouping<'a>,
    trees: Option<CallTrees<'a>>,
}

/// What is shown of one event.
pub(crate) struct Section<'a> {
    pub event: &'a Event,
    /// The samples that were taken in any row, even one below the limit.
    pub weight: Weight,
    /// The period that is 100%.
    pub whole: u64,
    pub rows: Vec<Row<'a>>,
    /// One for each row, or none at all.
    pub trees: Vec<Vec<CallBranch<'a>>>,
}

impl<'a> Report<'a> {
    pub fn new(profile: &'a Profile, options: &'a ReportOptions) -> Self {
        let frames = profile.frames();
        let grouping = Grouping::new(frames, &options.keys, options.children, &options.objects);
        let trees =
            (options.trees.shape != Shape::None).then(|| CallTrees::new(frames, options.trees));
        Self { profile, options, grouping, trees }
    }

    pub fn is_empty(&self) -> bool {
        self.grouping.is_empty() || self.profile.events().iter().all(|it| it.samples() == 0)
    }

    /// Each is worked out when it is asked for.
    pub fn sections(&self) -> impl Iterator<Item = Section<'a>> {
        self.profile.events().iter().map(|event| self.section(event))
    }

    fn section(&self, event: &'a Event) -> Section<'a> {
        let (mut rows, mut weight) = (self.grouping.rows(event), Weight::default());
        rows.iter().for_each(|row| weight += row.own);
        // If the rows are only callers, there are no samples to be relative to.
        let whole = if self.options.is_relative && (weight.period > 0 || rows.is_empty()) {
            weight.period
        } else {
            event.period().saturating_add(event.filtered.period)
        };
        rows.retain(|row| percent(row.total.period, whole) >= self.options.limit);
        let has_callers =
            event.has_call_chains || event.stacks.iter().any(|it| it.frames.len() > 1);
        let trees = self.trees.as_ref().filter(|_| has_callers);
        let trees = trees.map(|it| it.of_rows(&rows, &self.grouping, event, whole));
        Section { event, weight, whole, rows, trees: trees.unwrap_or_default() }
    }
}
