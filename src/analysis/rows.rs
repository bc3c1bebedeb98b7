//! Adding stacks up into rows.

use rayon::prelude::*;
use regex_lite::Regex;
use rustc_hash::FxHashMap;

use super::keys::{Cell, FunctionName, SortKey};
use super::zoom::matching;
use crate::profile::{Event, Frame, Interner, Stack, Weight};
use crate::sample::{Filter, UNKNOWN};

#[derive(Default)]
pub(crate) struct Row<'a> {
    /// One for each sort key; fewer in a sum of other rows.
    pub cells: Vec<Cell<'a>>,
    /// The samples that were taken in it.
    pub own: Weight,
    /// Those, and with children the samples that were taken in anything that it called.
    pub total: Weight,
    /// `own` and `total` for each other event of a group.
    pub members: Vec<[Weight; 2]>,
    /// The number of distinct stacks in `total`.
    pub(super) stacks: usize,
    pub(super) key: RowKey,
}

impl<'a> Row<'a> {
    /// `own` and `total`, for its event and then for each member.
    pub fn weights(&self) -> impl Iterator<Item = [Weight; 2]> + Clone {
        [[self.own, self.total]].into_iter().chain(self.members.iter().copied())
    }

    /// A row with no weight yet, which no stack belongs to.
    pub(super) fn without_stacks(cells: Vec<Cell<'a>>, members: usize) -> Self {
        let key = RowKey { thread: u32::MAX, ..RowKey::default() };
        Self { cells, members: vec![Default::default(); members], key, ..Self::default() }
    }
}

/// The numbers of a row's cells that are about its thread, its code and its partner.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(super) struct RowKey {
    thread: u32,
    code: u32,
    partner: u32,
}

/// Which row each frame of a profile belongs to.
pub(crate) struct Grouping<'a> {
    keys: &'a [SortKey],
    children: bool,
    codes: Vec<Vec<Cell<'a>>>,
    /// For each frame, its code as a caller; `None` if its binary is not chosen.
    calling: Vec<Option<u32>>,
    /// For each frame, its code as the innermost: the function that it was inlined into.
    running: Vec<Option<u32>>,
    /// The first is for a stack that has none.
    partners: Vec<Vec<Cell<'a>>>,
    /// For each frame that can be a partner, its cells. It is empty if no key needs partners.
    partner_of: Vec<Option<u32>>,
}

impl<'a> Grouping<'a> {
    /// If there are `objects`, only frames in the binaries of those names or paths are in a row.
    pub fn new(
        frames: &'a [Frame],
        keys: &'a [SortKey],
        children: bool,
        objects: &[String],
    ) -> Self {
        let mut codes = Interner::default();
        let mut code = |frame, source| {
            let cells = keys.iter().filter_map(|key| key.of_code(frame, source));
            let is_chosen = objects.is_empty() || objects.iter().any(|name| is_in(frame, name));
            is_chosen.then(|| codes.id(cells.collect::<Vec<_>>()))
        };
        let (mut calling, mut running) = (Vec::new(), Vec::new());
        for address in frames.split_inclusive(|frame| !frame.inlined) {
            let outer = &address[address.len() - 1];
            running.extend(address.iter().map(|frame| code(outer, frame)));
            if children {
                let inlined = &address[..address.len() - 1];
                calling.extend(inlined.iter().map(|frame| code(frame, frame)));
                calling.push(code(outer, outer));
            }
        }
        let (partners, partner_of) =
            (vec![vec![Cell::Text("[other]".into()); keys.len()]], Vec::new());
        Self { keys, children, codes: codes.into_values(), calling, running, partners, partner_of }
    }

    /// If there are `names`, only frames of those functions stay in a row.
    pub(super) fn only_functions(mut self, frames: &[Frame], names: &[String]) -> Self {
        let mut holder_is_named = false;
        for (index, frame) in frames.iter().enumerate().rev().take_while(|_| !names.is_empty()) {
            let name = FunctionName::of(frame).bare_name();
            let is_named = names.iter().any(|it| *it == name);
            holder_is_named = if frame.inlined { holder_is_named } else { is_named };
            self.running[index].take_if(|_| !holder_is_named);
            if self.children && !is_named {
                self.calling[index] = None;
            }
        }
        self
    }

    /// Gives values to the keys that need a second frame. `parents` is empty for branches.
    pub(super) fn with_partners(mut self, frames: &'a [Frame], parents: &[Regex]) -> Self {
        let keys: Vec<_> = self.keys.iter().filter(|key| key.is_about_partner()).collect();
        if !keys.is_empty() {
            let mut partners = Interner::default();
            partners.id(self.partners.remove(0));
            let partner = |(frame, is_parent): (&'a Frame, bool)| {
                let cells = keys.iter().map(|key| key.of_frame(frame, frame));
                (is_parent || parents.is_empty()).then(|| partners.id(cells.collect()))
            };
            self.partner_of = frames.iter().zip(matching(frames, parents)).map(partner).collect();
            self.partners = partners.into_values();
        }
        self
    }

    /// Whether no frame is in any row.
    pub fn is_empty(&self) -> bool {
        self.running.iter().chain(&self.calling).all(Option::is_none)
    }

    /// The rows of an event, heaviest first.
    pub fn rows(&self, event: &'a Event) -> Vec<Row<'a>> {
        let mut rows = FxHashMap::<RowKey, Row>::default();
        let threads = self.visit(event, false, |key, stack, part| {
            let row = rows.entry(key).or_default();
            row.stacks += 1;
            row.total += stack.weight;
            if part == Part::Running {
                row.own += stack.weight;
            }
        });
        let named = |(key, row): (RowKey, Row<'a>)| {
            let mut thread = threads[key.thread as usize].iter();
            let mut code = self.codes[key.code as usize].iter();
            let mut partner = self.partners[key.partner as usize].iter();
            let cell = |it: &SortKey| match it {
                _ if it.is_about_code() => code.next(),
                _ if it.is_about_partner() => partner.next(),
                _ => thread.next(),
            };
            Row { cells: self.keys.iter().filter_map(cell).cloned().collect(), key, ..row }
        };
        let mut rows: Vec<_> = rows.into_iter().map(named).collect();
        rows.par_sort_unstable_by(|a, b| {
            let heavier = (b.total.period, a.own.period).cmp(&(a.total.period, b.own.period));
            heavier.then_with(|| a.cells.cmp(&b.cells))
        });
        rows
    }

    /// Calls `found` once for each stack and each row that it counts in. Of several frames in
    /// one row, it is given the innermost or the `outermost`. Returns the thread cells.
    pub(super) fn visit(
        &self,
        event: &'a Event,
        outermost: bool,
        mut found: impl FnMut(RowKey, &'a Stack, Part),
    ) -> Vec<Vec<Cell<'a>>> {
        let mut threads = Interner::default();
        // A branch's first frame is its source.
        let skipped = usize::from(!self.keys.contains(&SortKey::Parent));
        let mut last_counted_in = vec![None; self.codes.len()];
        for stacks in event.stacks.chunk_by(|a, b| std::sync::Arc::ptr_eq(&a.origin, &b.origin)) {
            let cells = self.keys.iter().filter_map(|key| key.of_origin(&stacks[0].origin));
            let thread = threads.id(cells.collect::<Vec<_>>());
            for stack in stacks {
                let others = stack.frames[skipped..].iter();
                let mut partners = others.map_while(|&it| self.partner_of.get(it as usize));
                let partner = partners.find_map(|it| *it).unwrap_or(0);
                let mut count = |code: Option<u32>, part| {
                    let Some(code) = code else { return };
                    let this = Some(std::ptr::from_ref(stack));
                    if std::mem::replace(&mut last_counted_in[code as usize], this) != this {
                        found(RowKey { thread, code, partner }, stack, part);
                    }
                };
                count(self.running[stack.frames[0] as usize], Part::Running);
                let depth = if self.children { stack.frames.len() } else { 0 };
                for step in 0..depth {
                    let index = if outermost { depth - 1 - step } else { step };
                    count(self.calling[stack.frames[index] as usize], Part::Calling(index));
                }
            }
        }
        threads.into_values()
    }
}

fn is_in(frame: &Frame, object: &str) -> bool {
    frame.object.as_ref().map_or(object == UNKNOWN, |it| [&*it.path, &*it.short].contains(&object))
}

/// Takes the binaries out of `filter` if they must be chosen by the [`Grouping`] instead: a
/// function's children include the samples that were taken in other binaries.
pub(crate) fn take_objects(filter: &mut Filter, children: bool) -> Vec<String> {
    if children { std::mem::take(&mut filter.objects) } else { Vec::new() }
}

/// The part that a row has in a stack.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Part {
    Running,
    /// It is the frame at this index.
    Calling(usize),
}

pub(crate) fn percent(part: u64, whole: u64) -> f64 {
    100.0 * part as f64 / whole.max(1) as f64
}
