//! A selection added up into rows.

use std::ops::Range;
use std::sync::Arc;

use rayon::prelude::*;

use super::model::{Model, hash};
use super::samples::{Amount, Thread};
use super::search::Search;
use super::selection::{Selection, Zoom};
use super::tree::{Chain, Tree};
use crate::analysis::call_tree::Direction;
use crate::analysis::keys::{Cell, SortKey};
use crate::profile::{Frame, Origin};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Column {
    Own,
    Total,
    Key(SortKey),
}

/// Which rows a table has, and their order.
#[derive(Clone, Debug)]
pub(crate) struct Layout {
    /// Those that are about code are the model's.
    pub keys: Vec<SortKey>,
    /// Each thread has its own rows, whatever the keys.
    pub by_thread: bool,
    /// Rows are weighed by their totals, so code that only calls has rows too.
    pub children: bool,
    /// Without one, the heaviest row is first.
    pub sorted_by: Option<SortKey>,
    pub is_reversed: bool,
    /// Rows below this percentage are left out.
    pub limit: f64,
    pub entries: usize,
}

impl Layout {
    pub fn new(keys: &[SortKey]) -> Self {
        Self {
            keys: keys.to_vec(),
            by_thread: false,
            children: false,
            sorted_by: None,
            is_reversed: false,
            limit: 0.0,
            entries: usize::MAX,
        }
    }

    /// The keys of the columns.
    pub fn shown_keys(&self) -> Vec<SortKey> {
        let added = [SortKey::Tid, SortKey::Comm].into_iter();
        let added = added.filter(|key| self.by_thread && !self.keys.contains(key));
        added.chain(self.keys.iter().copied()).collect()
    }

    pub fn order(&self) -> Column {
        self.sorted_by.map_or(if self.children { Column::Total } else { Column::Own }, Column::Key)
    }

    pub fn sort_by(&mut self, column: Column) {
        (self.sorted_by, self.is_reversed) = (None, false);
        match column {
            Column::Key(key) => self.sorted_by = Some(key),
            _ => self.children = column == Column::Total,
        }
    }
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Row {
    /// The samples that were taken in it.
    pub own: Amount,
    /// Those that have it anywhere in their stack.
    pub total: Amount,
    group: u32,
    code: u32,
}

/// Threads that have the same cells.
struct Group {
    origin: Arc<Origin>,
    id: u64,
    /// A range of [`Table::threads`].
    threads: Range<usize>,
}

pub(crate) struct Table {
    pub keys: Vec<SortKey>,
    pub rows: Vec<Row>,
    children: bool,
    groups: Vec<Group>,
    /// Indices into the selection's threads, in the order of their cells.
    threads: Vec<usize>,
}

impl Table {
    /// `whole` is the period that is 100%.
    pub fn new(
        model: &Model,
        selection: &Selection,
        layout: &Layout,
        whole: f64,
        search: Option<Search>,
    ) -> Self {
        let keys = layout.shown_keys();
        let (groups, threads) = group(&selection.threads, &keys);
        let mut this = Self { keys, rows: Vec::new(), children: layout.children, groups, threads };
        this.add_up(model, selection);
        let weight = |row: &Row| if layout.children { row.total } else { row.own };
        this.rows.retain(|row| {
            weight(row).samples > 0.0 && weight(row).percent_of(whole) >= layout.limit
        });
        search.into_iter().for_each(|search| this.keep_matches(model, search));
        // A caller comes before a callee that has the same total.
        let second = |row: &Row| if layout.children { row.own.period } else { 0.0 };
        // The bits of numbers that are not negative sort as the numbers do.
        this.rows.sort_unstable_by_key(|row| {
            (!weight(row).period.to_bits(), second(row).to_bits(), row.group, row.code)
        });
        this.rows.truncate(layout.entries);
        layout.sorted_by.into_iter().for_each(|key| this.sort_by(model, key));
        if layout.is_reversed {
            this.rows.reverse();
        }
        this
    }

    fn add_up(&mut self, model: &Model, selection: &Selection) {
        /// A code's row in the current group, and the last stack that counted for it.
        #[derive(Clone, Copy, Default)]
        struct Slot {
            own: Amount,
            total: Amount,
            last: usize,
        }
        // One slot past the codes takes what is hidden, which spares the loop a second lookup.
        let spare = model.codes.len() as u32;
        let visible = |codes: &[u32]| -> Vec<u32> {
            codes
                .iter()
                .zip(&selection.hidden)
                .map(|(&it, &no)| if no { spare } else { it })
                .collect()
        };
        let (running, calling) = (visible(&model.running), visible(&model.calling));
        let (mut slots, mut used) = (vec![Slot::default(); model.codes.len() + 1], Vec::new());
        for (index, group) in (0..).zip(&self.groups) {
            let threads = self.threads[group.threads.clone()].iter();
            for stack in threads.flat_map(|&thread| &selection.threads[thread].stacks) {
                let steps = model.steps_of(stack);
                let innermost = running[steps[0] as usize];
                slots[innermost as usize].own += stack.amount;
                let mut count = |code: u32| {
                    let slot = &mut slots[code as usize];
                    if slot.last != stack.end {
                        if slot.last == 0 {
                            used.push(code);
                        }
                        slot.last = stack.end;
                        slot.total += stack.amount;
                    }
                };
                count(innermost);
                steps.iter().for_each(|&frame| count(calling[frame as usize]));
            }
            for code in used.drain(..) {
                let Slot { own, total, .. } = std::mem::take(&mut slots[code as usize]);
                self.rows.extend((code != spare).then_some(Row { own, total, group: index, code }));
            }
        }
    }

    fn keep_matches(&mut self, model: &Model, mut search: Search) {
        let (mut groups, mut codes) =
            (vec![None; self.groups.len()], vec![None; model.codes.len()]);
        let mut rows = std::mem::take(&mut self.rows);
        rows.retain(|row| {
            let mut matches = |is_code: bool| {
                let keys = self.keys.iter().filter(|key| key.is_about_code() == is_code);
                keys.map(|&key| self.cell(model, row, key)).any(|cell| search.is_in_cell(&cell))
            };
            *groups[row.group as usize].get_or_insert_with(|| matches(false))
                || *codes[row.code as usize].get_or_insert_with(|| matches(true))
        });
        self.rows = rows;
    }

    /// Rows with the same cell keep their order.
    fn sort_by(&mut self, model: &Model, key: SortKey) {
        let number = |row: &Row| if key.is_about_code() { row.code } else { row.group } as usize;
        let mut cells = vec![None; model.codes.len().max(self.groups.len())];
        for row in &self.rows {
            cells[number(row)].get_or_insert_with(|| self.cell(model, row, key));
        }
        // Numbers follow the order of all cells together, so these are long sorted runs.
        let mut order: Vec<_> = (0..cells.len()).filter(|&it| cells[it].is_some()).collect();
        order.par_sort_by(|&a, &b| cells[a].cmp(&cells[b]));
        let mut ranks = vec![0; cells.len()];
        for (rank, same) in (0u32..).zip(order.chunk_by(|&a, &b| cells[a] == cells[b])) {
            same.iter().for_each(|&it| ranks[it] = rank);
        }
        self.rows.sort_by_cached_key(|row| ranks[number(row)]);
    }

    pub fn cell<'a>(&'a self, model: &'a Model, row: &Row, key: SortKey) -> Cell<'a> {
        let of_thread = || key.of_origin(&self.groups[row.group as usize].origin);
        model.cell(row.code, key).or_else(of_thread).unwrap_or(Cell::Number(None))
    }

    pub fn id(&self, model: &Model, row: &Row) -> u64 {
        hash((self.groups[row.group as usize].id, model.codes[row.code as usize].id))
    }

    /// Gives `None` if a row is more than one function.
    pub fn function(&self, model: &Model, row: &Row) -> Option<u32> {
        let is_function =
            self.keys.iter().any(|key| matches!(key, SortKey::Sym | SortKey::Srcline));
        is_function.then(|| model.function_of[model.codes[row.code as usize].frame as usize])
    }

    /// One of a row's frames, unless rows are only about threads.
    pub fn frame<'a>(&self, model: &'a Model, row: &Row) -> Option<&'a Frame> {
        let frame = &model.frames[model.codes[row.code as usize].frame as usize];
        self.keys.iter().any(|key| key.is_about_code()).then_some(frame)
    }

    /// The zoom to a row's threads, unless it has all of them.
    pub fn threads(&self, row: &Row) -> Option<Zoom> {
        let keys: Vec<_> = self.keys.iter().copied().filter(|key| !key.is_about_code()).collect();
        let origin = &self.groups[row.group as usize].origin;
        (!keys.is_empty()).then(|| Zoom::Threads(keys, origin.clone()))
    }

    /// The stacks that weigh for a row, from it to its callers or to its callees. A row that is
    /// weighed without its callees has none, and gets the paths from the roots to itself.
    pub fn tree(&self, model: &Model, selection: &Selection, row: &Row, way: Direction) -> Tree {
        // A function's row stands for its own frame.
        let skipped = usize::from(self.function(model, row).is_some());
        let threads = self.threads[self.groups[row.group as usize].threads.clone()].iter();
        let stacks = threads.flat_map(|&thread| &selection.threads[thread].stacks);
        let chains = stacks.filter_map(|stack| {
            let steps = model.steps_of(stack);
            let is_running = model.running[steps[0] as usize] == row.code;
            let running = || is_running.then(|| model.depth_of_running(stack));
            let is_row = |&frame: &u32| model.calling[frame as usize] == row.code;
            Some(match (way, self.children) {
                (Direction::Callee, false) => Chain::up(stack, running()? + skipped),
                (Direction::Callee, true) => {
                    Chain::up(stack, running().or_else(|| steps.iter().position(is_row))? + skipped)
                }
                (Direction::Caller, false) => running().map(|_| Chain::down(stack, steps.len()))?,
                (Direction::Caller, true) => Chain::down(
                    stack,
                    steps.iter().rposition(is_row).or_else(running)? + 1 - skipped,
                ),
            })
        });
        Tree::new(self.id(model, row), way, chains.collect())
    }
}

fn group(threads: &[Thread], keys: &[SortKey]) -> (Vec<Group>, Vec<usize>) {
    let cells_of = |index: usize| keys.iter().map(move |key| key.of_origin(&threads[index].origin));
    let mut order: Vec<_> = (0..threads.len()).collect();
    order.sort_by(|&a, &b| cells_of(a).cmp(cells_of(b)));
    let mut end = 0;
    let groups = order.chunk_by(|&a, &b| cells_of(a).eq(cells_of(b))).map(|same| {
        let (first, id) = (&threads[same[0]], hash(cells_of(same[0]).collect::<Vec<_>>()));
        end += same.len();
        Group { origin: first.origin.clone(), id, threads: end - same.len()..end }
    });
    (groups.collect(), order)
}
