//! The rows of each event, with their call trees.

use std::collections::BTreeMap;

use regex_lite::Regex;

use super::call_tree::{CallBranch, CallTrees, Shape, TreeOptions};
use super::keys::SortKey;
use super::latency;
use super::neighbours::{Focus, Neighbours};
use super::rows::{Grouping, Row, percent};
use crate::profile::{Event, Profile, Weight};

pub(crate) struct ReportOptions {
    pub keys: Vec<SortKey>,
    /// A sample also counts for each of its callers.
    pub children: bool,
    /// The binaries whose code gets rows; all, if there are none.
    pub objects: Vec<String>,
    /// Likewise, the functions.
    pub functions: Vec<String>,
    /// What the key `parent` looks for in each stack.
    pub parents: Vec<Regex>,
    /// The functions whose callers and callees are listed.
    pub focus: Vec<Regex>,
    pub trees: TreeOptions,
    /// Rows below this percentage are left out.
    pub limit: f64,
    /// Samples that a filter left out are no part of 100%.
    pub is_relative: bool,
    /// Each key is a level, and its rows are sums of those below them.
    pub is_nested: bool,
    /// The events of a group share a section; all events, if there are no groups.
    pub joins_events: bool,
    /// Rows, limits and call trees go by latency, where the profile has it.
    pub prefers_latency: bool,
}

pub(crate) struct Report<'a> {
    pub profile: &'a Profile,
    pub options: &'a ReportOptions,
    grouping: Grouping<'a>,
    trees: Option<CallTrees<'a>>,
    focus: Option<Focus<'a>>,
}

/// What is shown of one event, or of a group's leader.
pub(crate) struct Section<'a> {
    pub event: &'a Event,
    /// The samples that were taken in any row, even one below the limit.
    pub weight: Weight,
    /// The period that is 100%.
    pub whole: u64,
    pub rows: Vec<Row<'a>>,
    /// One for each row, or none at all.
    pub trees: Vec<Vec<CallBranch<'a>>>,
    pub focus: Vec<Neighbours<'a>>,
    /// The other events of the group, and the latencies. Their rows have been joined with the leader's.
    pub members: Vec<Section<'a>>,
}

impl<'a> Section<'a> {
    /// Itself and its members, in the order of [`Row::weights`].
    pub fn sides(&self) -> impl Iterator<Item = &Section<'a>> + Clone {
        [self].into_iter().chain(&self.members)
    }
}

impl<'a> Report<'a> {
    pub fn new(profile: &'a Profile, options: &'a ReportOptions) -> Self {
        let frames = profile.frames();
        let grouping = Grouping::new(frames, &options.keys, options.children, &options.objects)
            .only_functions(frames, &options.functions)
            .with_partners(frames, &options.parents);
        let trees =
            (options.trees.shape != Shape::None).then(|| CallTrees::new(frames, options.trees));
        let focus = (!options.focus.is_empty()).then(|| Focus::new(frames, &options.focus));
        Self { profile, options, grouping, trees, focus }
    }

    pub fn is_empty(&self) -> bool {
        self.grouping.is_empty() || self.profile.events().iter().all(|it| it.samples() == 0)
    }

    /// Each is worked out when it is asked for.
    pub fn sections(&self) -> impl Iterator<Item = Section<'a>> {
        let (events, latencies) = latency::split(self.profile);
        let has_groups = events.iter().any(|event| event.group.is_some());
        let together = move |a: &Event, b: &Event| {
            self.options.joins_events && a.group == b.group && a.group.is_some() == has_groups
        };
        events.chunk_by(together).map(|events| {
            let events = latency::with_latencies(events, latencies, self.options.prefers_latency);
            self.section(events[0], &events[1..])
        })
    }

    fn section(&self, event: &'a Event, members: &[&'a Event]) -> Section<'a> {
        let mut section = self.all_rows(event);
        section.members = members.iter().map(|member| self.all_rows(member)).collect();
        if !members.is_empty() {
            join(&mut section.rows, &mut section.members);
        }
        if self.options.is_nested {
            section.rows = nested(std::mem::take(&mut section.rows), 1);
        }
        let whole = section.whole;
        let is_shown = |weight: Weight| percent(weight.period, whole) >= self.options.limit;
        section.rows.retain(|row| is_shown(row.total));
        let has_callers =
            event.has_call_chains || event.stacks.iter().any(|it| it.frames.len() > 1);
        if let Some(trees) = self.trees.as_ref().filter(|_| has_callers) {
            section.trees = trees.of_rows(&section.rows, &self.grouping, event, whole);
        }
        section.focus = self.focus.as_ref().map(|it| it.neighbours(event)).unwrap_or_default();
        section.focus.retain_mut(|it| {
            it.callers.retain(|&(_, weight)| is_shown(weight));
            it.callees.retain(|&(_, weight)| is_shown(weight));
            is_shown(it.total)
        });
        section
    }

    fn all_rows(&self, event: &'a Event) -> Section<'a> {
        let (rows, mut weight) = (self.grouping.rows(event), Weight::default());
        rows.iter().for_each(|row| weight += row.own);
        // If the rows are only callers, there are no samples to be relative to.
        let whole = if self.options.is_relative && (weight.period > 0 || rows.is_empty()) {
            weight.period
        } else {
            event.period().saturating_add(event.filtered.period)
        };
        let (trees, focus, members) = Default::default();
        Section { event, weight, whole, rows, trees, focus, members }
    }
}

/// Moves the members' weights into `rows`. What only members have comes last.
fn join<'a>(rows: &mut Vec<Row<'a>>, members: &mut [Section<'a>]) {
    let nothing = vec![[Weight::default(); 2]; members.len()];
    rows.iter_mut().for_each(|row| row.members.clone_from(&nothing));
    let mut places: BTreeMap<_, _> = rows.iter().map(|row| row.cells.clone()).zip(0..).collect();
    for (index, member) in members.iter_mut().enumerate() {
        for Row { cells, own, total, .. } in member.rows.drain(..) {
            let place = *places.entry(cells).or_insert_with_key(|cells| {
                rows.push(Row::without_stacks(cells.clone(), nothing.len()));
                rows.len() - 1
            });
            rows[place].members[index] = [own, total];
        }
    }
}

/// Puts a sum before the rows that share their first `level` cells, and so on for each level.
fn nested(mut rows: Vec<Row>, level: usize) -> Vec<Row> {
    if rows.first().is_none_or(|row| row.cells.len() <= level) {
        return rows;
    }
    let mut families = BTreeMap::<_, Vec<Row>>::new();
    for row in rows.drain(..) {
        families.entry(row.cells[..level].to_vec()).or_default().push(row);
    }
    let mut sums = Vec::new();
    for (cells, family) in families {
        let mut sum = Row::without_stacks(cells, family[0].members.len());
        for row in &family {
            sum.own += row.own;
            sum.total += row.total;
            let members = sum.members.as_flattened_mut().iter_mut();
            members.zip(row.members.as_flattened()).for_each(|(sum, &more)| *sum += more);
        }
        sums.push((sum, family));
    }
    sums.sort_by_key(|(sum, _)| std::cmp::Reverse(sum.total.period));
    for (sum, family) in sums {
        rows.push(sum);
        rows.extend(nested(family, level + 1));
    }
    rows
}
