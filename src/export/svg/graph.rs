//! One event's tree, cut down to a size that a browser can hold.

use super::labels::{amount, counted, grouped};
use super::palette::{self, Colour};
use crate::escape::printable;
use crate::export::job::Job;
use crate::export::paths::Paths;
use crate::export::selection::Selection;
use crate::export::tree::{BASELINE, CURRENT, Node, Tree};
use crate::profile::{Event, Measure};

/// In all graphs of a file together.
const MAX_FRAMES: usize = 80_000;
/// A change of this many percentage points or less never gets the strongest colour, so that
/// noise stays pale when nothing else changed.
const LEAST_FULL_CHANGE: f64 = 5.0;

pub(super) struct Graph {
    pub heading: String,
    pub is_time: bool,
    /// The field of a tracepoint that it is weighed by.
    pub unit: Option<String>,
    pub is_off_cpu: bool,
    /// Whether the narrowest frames were left out. Their callers' totals still count them.
    pub is_pruned: bool,
    pub tree: Tree,
    /// With a baseline, the change in percentage points that has the strongest colour.
    pub full_change: Option<f64>,
}

impl Graph {
    pub fn of(
        job: &Job,
        event: &Event,
        baseline: Option<(&Selection, &Event)>,
        graphs: usize,
    ) -> Self {
        let sides: Vec<_> = [(job.selection, event)].into_iter().chain(baseline).collect();
        let mut tree = Tree::of(Paths::of(&sides, job.options, printable));
        let (root, is_time) = (tree.nodes[0], event.is_time());
        let unit = event.weight_field.as_ref().map(|it| printable(it).into_owned());
        let total = |side: usize| match &unit {
            Some(unit) => format!("{} {unit}", grouped(root.total[side].period)),
            None => amount(root.total[side].period, is_time),
        };
        let samples = counted(root.total[CURRENT].samples, "sample");
        let title = if unit.is_some() { event.label.clone() } else { event.title() };
        let mut heading = format!("{}: {} in {samples}", printable(&title), total(CURRENT));
        if baseline.is_some() {
            heading += &format!(", against {} in the baseline", total(BASELINE));
            let gone = tree.nodes.iter().filter(|node| node.total[CURRENT].samples == 0);
            let gone: f64 =
                gone.map(|it| percent(it.own[BASELINE].period, root.total[BASELINE].period)).sum();
            if gone >= 0.05 {
                heading += &format!(", of which {gone:.1}% is in stacks that are gone");
            }
        }
        tree.nodes.retain(|node| node.total[CURRENT].samples > 0);
        let (count, limit) = (tree.nodes.len(), MAX_FRAMES / graphs);
        if let Some(least) = least_weight(&tree.nodes, limit) {
            // A caller is never lighter than its callee, so what is left is still a tree.
            let heavier = tree.nodes.iter().filter(|it| it.total[CURRENT].period > least).count();
            let mut room = limit - heavier;
            tree.nodes.retain(|node| match node.total[CURRENT].period {
                period if period == least && room > 0 => {
                    room -= 1;
                    true
                }
                period => period > least,
            });
        }
        let changes = tree.nodes.iter().map(|node| change(node, &root).abs());
        let full_change = baseline.map(|_| changes.fold(LEAST_FULL_CHANGE, f64::max));
        let (is_off_cpu, is_pruned) = (event.measure == Measure::OffCpu, tree.nodes.len() < count);
        Self { heading, is_time, unit, is_off_cpu, is_pruned, tree, full_change }
    }

    pub fn colour(&self, node: &Node) -> Colour {
        match self.full_change {
            Some(full) => palette::of_change(change(node, &self.tree.nodes[0]) / full),
            None => palette::of_code(node, self.tree.name(node), self.is_off_cpu),
        }
    }
}

/// The weight of the heaviest node that does not fit into `limit`.
pub(super) fn least_weight(nodes: &[Node], limit: usize) -> Option<u64> {
    let mut weights: Vec<_> = nodes.iter().map(|node| node.total[CURRENT].period).collect();
    (limit < weights.len()).then(|| *weights.select_nth_unstable_by(limit, |a, b| b.cmp(a)).1)
}

pub(super) fn percent(part: u64, whole: u64) -> f64 {
    100.0 * part as f64 / whole.max(1) as f64
}

/// Of its share of the whole, in percentage points.
pub(super) fn change(node: &Node, root: &Node) -> f64 {
    let share = |side: usize| percent(node.total[side].period, root.total[side].period);
    share(CURRENT) - share(BASELINE)
}
