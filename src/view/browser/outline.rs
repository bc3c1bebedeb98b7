//! A list whose lines open into call trees: the table, the calls of a function, or the tree.
//!
//! Only the heads that are near the cursor are unfolded, however many are open.

use rustc_hash::FxHashMap;

use super::place::{Choice, Cursor, Fold, Page, Place};
use super::scene::Scene;
use crate::analysis::browse::{Amount, Node, Search, Table, Tree, hash};
use crate::analysis::call_tree::Direction;

/// More callers than this are folded, so that the callees stay on the screen.
const MAX_CALLERS: usize = 7;
/// A line that was opened by hand shows so many of its branches, however light they are.
const MIN_BRANCHES: usize = 5;
/// The tree starts open along the branches that have this percentage of it.
const HOT_BRANCH: f64 = 20.0;

/// The lines above a function that the tree opens at.
const CONTEXT: usize = 12;

/// The lines that are not inside another.
pub(super) enum Heads {
    Rows(Table),
    /// The callers and the callees; or nothing, if the function has faded.
    Calls,
    Root,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Line {
    pub id: u64,
    pub head: usize,
    /// It is 0 for a head.
    pub depth: u32,
    /// A run of calls with no fork in it is indented once.
    pub indent: u32,
    is_alone: bool,
    pub function: Option<u32>,
    /// If it stands for branches that are too light to show, their number.
    pub folded: usize,
    pub own: Amount,
    pub total: Amount,
    pub parent_period: f64,
    /// `None` if there is nothing in it.
    pub fold: Option<Fold>,
}

/// A head, and one of its lines.
pub(super) type Position = (usize, usize);

pub(super) struct Outline {
    pub scene: Scene,
    pub heads: Heads,
    pub cursor: Cursor,
    pub trees: FxHashMap<usize, Tree>,
    pub lines: FxHashMap<usize, Vec<Line>>,
    pub at: Position,
}

impl Outline {
    pub fn new(scene: Scene, place: &Place) -> Self {
        let Scene { model, selection, settings, whole, matches, .. } = &scene;
        let mut cursor = place.cursor.clone();
        let (heads, trees) = match &place.page {
            Page::Calls(subject) => {
                let ways = [Direction::Callee, Direction::Caller];
                let around = |it| ways.map(|way| Tree::around(model, selection, it, way));
                (Heads::Calls, model.find(subject.id).into_iter().flat_map(around).collect())
            }
            Page::Tree => {
                let tree = Tree::top_down(model, selection, matches);
                let mut tree = if matches.is_empty() { tree } else { tree.only_matches() };
                if let Some(function) = cursor.function.take().and_then(|id| model.find(id)) {
                    let path = tree.path_to(model, function);
                    let (last, above) = path.split_last().unzip();
                    cursor.folds.extend(above.into_iter().flatten().map(|&id| (id, Fold::Open)));
                    cursor.path.extend(last.into_iter().flat_map(|&id| [tree.nodes[0].id, id]));
                    cursor.y = path.len().min(CONTEXT);
                }
                (Heads::Root, Vec::from_iter(Some(tree).filter(|it| it.nodes[0].has_children)))
            }
            _ => {
                let search = Search::new(&place.search);
                let table = Table::new(model, selection, &settings.layout, *whole, search);
                (Heads::Rows(table), Vec::new())
            }
        };
        let trees = trees.into_iter().enumerate().collect();
        let mut this =
            Self { scene, heads, cursor, trees, lines: FxHashMap::default(), at: (0, 0) };
        this.find_cursor();
        this
    }

    pub fn len(&self) -> usize {
        if let Heads::Rows(table) = &self.heads { table.rows.len() } else { self.trees.len() }
    }

    /// The index of the chosen head.
    pub fn index(&self) -> usize {
        self.at.0
    }

    pub fn direction(&self, head: usize) -> Direction {
        let settings = &self.scene.settings;
        let usual = if settings.layout.children { Direction::Caller } else { Direction::Callee };
        self.trees.get(&head).map_or(settings.direction.unwrap_or(usual), |tree| tree.direction)
    }

    pub fn head(&self, head: usize) -> Line {
        let Scene { model, settings, whole, .. } = &self.scene;
        let Heads::Rows(table) = &self.heads else {
            let Node { id, own, total, has_children, .. } = self.trees[&head].nodes[0];
            let usual = self.cursor.all.filter(|&it| it == Fold::Deep).unwrap_or(Fold::Open);
            let fold = has_children.then(|| self.fold_of(id, usual));
            return Line { id, head, own, total, fold, ..Line::default() };
        };
        let row = &table.rows[head];
        let (id, function) = (table.id(model, row), table.function(model, row));
        let weight = if settings.layout.children { row.total } else { row.own };
        let is_heavy = weight.percent_of(*whole) >= settings.threshold;
        let usual = self.cursor.all.filter(|_| is_heavy).unwrap_or(Fold::Closed);
        let has_chains = settings.has_chains && self.scene.event().has_callers;
        let fold = has_chains.then(|| self.fold_of(id, usual));
        Line { id, head, function, own: row.own, total: row.total, fold, ..Line::default() }
    }

    fn fold_of(&self, id: u64, usual: Fold) -> Fold {
        self.cursor.folds.get(&id).copied().unwrap_or(usual)
    }

    pub fn lines(&mut self, head: usize) -> &[Line] {
        if !self.lines.contains_key(&head) {
            let lines = self.unfold(head);
            self.lines.insert(head, lines);
        }
        &self.lines[&head]
    }

    /// There is no recursion, since a stack can have thousands of frames.
    fn unfold(&mut self, head: usize) -> Vec<Line> {
        let (mut lines, mut pending) = (Vec::new(), vec![(self.head(head), Some(0))]);
        while let Some((line, node)) = pending.pop() {
            lines.push(line);
            if let Some(node) = node.filter(|_| line.is_open()) {
                pending.extend(self.branches(&line, node).into_iter().rev());
            }
        }
        lines
    }

    /// The lines directly inside an open one, each with its node.
    fn branches(&mut self, line: &Line, node: usize) -> Vec<(Line, Option<usize>)> {
        let (head, direction) = (line.head, self.direction(line.head));
        let Scene { model, selection, settings, whole, .. } = &self.scene;
        if let Heads::Rows(table) = &self.heads {
            let grow = || table.tree(model, selection, &table.rows[head], direction);
            self.trees.entry(head).or_insert_with(grow);
        }
        let Some(tree) = self.trees.get_mut(&head) else { return Vec::new() };
        let range = tree.children(model, node);
        let nodes = &self.trees[&head].nodes;
        let (children, parent_period) = (&nodes[range.clone()], nodes[node].total.period);
        let base = match self.heads {
            Heads::Rows(_) if settings.is_fractal => parent_period,
            Heads::Rows(_) => *whole,
            _ => nodes[0].total.period,
        };
        let heavy = children.partition_point(|it| it.total.percent_of(base) >= settings.threshold);
        let is_first_calls = matches!(self.heads, Heads::Calls) && node == 0;
        let shown = match self.cursor.folds.get(&line.id) {
            _ if is_first_calls && direction == Direction::Callee => MAX_CALLERS,
            Some(Fold::Open) => heavy.max(MIN_BRANCHES),
            _ if is_first_calls || node == 0 && heavy == 0 => heavy.max(MIN_BRANCHES),
            _ => heavy,
        };
        let (depth, is_alone) = (line.depth + 1, children.len() == 1);
        let indent = line.indent + u32::from(!(is_alone && line.is_alone));
        let inside = Line { head, depth, indent, is_alone, parent_period, ..Line::default() };
        let branch = |index: usize| {
            let Node { id, function, own, total, has_children, leads_to_match, .. } =
                children[index];
            let is_hot = matches!(self.heads, Heads::Root) && total.percent_of(base) >= HOT_BRANCH;
            let is_followed = match self.scene.matches.is_empty() {
                true => is_hot || is_alone && !is_first_calls,
                false => leads_to_match,
            };
            let usual = match line.fold {
                Some(Fold::Deep) if index < heavy => Fold::Deep,
                _ if self.cursor.all == Some(Fold::Closed) => Fold::Closed,
                _ if is_followed && index <= shown => Fold::Open,
                _ => Fold::Closed,
            };
            let fold = has_children.then(|| self.fold_of(id, usual));
            (Line { id, function, own, total, fold, ..inside }, Some(range.start + index))
        };
        // A line that stands for one other would save nothing.
        if shown + 1 >= children.len() {
            return (0..children.len()).map(branch).collect();
        }
        let (id, folded) = (hash((line.id, "rest")), children.len() - shown);
        let mut rest = Line { id, folded, fold: Some(self.fold_of(id, Fold::Closed)), ..inside };
        for child in &children[shown..] {
            rest.own += child.own;
            rest.total += child.total;
        }
        let light = (shown..if rest.is_open() { children.len() } else { shown }).map(branch);
        (0..shown).map(branch).chain([(rest, None)]).chain(light).collect()
    }

    pub fn find_cursor(&mut self) {
        let Some(last) = self.len().checked_sub(1) else { return };
        let model = &self.scene.model;
        let (wanted, function) = (self.cursor.path.clone(), self.cursor.function);
        let is_wanted = |line: &Line| line.function.map(|it| model.id(it)) == function;
        let head = match (wanted.first(), &self.heads) {
            (Some(&id), Heads::Rows(table)) => {
                table.rows.iter().position(|row| table.id(model, row) == id)
            }
            (Some(&id), _) => (0..=last).find(|&head| self.head(head).id == id),
            (None, _) => function.and_then(|_| (0..=last).find(|&it| is_wanted(&self.head(it)))),
        };
        let head = head.unwrap_or(self.cursor.index.min(last));
        let is_table = matches!(self.heads, Heads::Rows(_));
        self.lines(head);
        let lines = &self.lines[&head];
        let line = match wanted.last() {
            Some(&id) => lines.iter().position(|line| line.id == id),
            None if is_table => None,
            None => {
                let found = lines.iter().position(|it| self.scene.is_match(it.function));
                found.or((lines.len() > 1).then_some(1))
            }
        };
        self.at = (head, line.unwrap_or(0));
        if wanted.is_empty() {
            self.cursor.y = head + self.at.1;
        }
    }

    pub fn chosen(&mut self) -> Option<Line> {
        let (head, line) = self.at;
        (head < self.len()).then(|| self.lines(head)[line])
    }

    pub fn choice(&mut self) -> Choice {
        let Some(line) = self.chosen() else { return Choice::default() };
        let Heads::Rows(table) = &self.heads else { return self.scene.choice(line.function, None) };
        let row = &table.rows[line.head];
        let choice = self.scene.choice(line.function, table.threads(row));
        let frame = choice.frame.or_else(|| table.frame(&self.scene.model, row).cloned());
        Choice { frame, ..choice }
    }
}

impl Line {
    pub fn is_open(&self) -> bool {
        matches!(self.fold, Some(Fold::Open | Fold::Deep))
    }
}
