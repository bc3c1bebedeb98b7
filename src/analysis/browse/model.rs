//! Samples, with the function and the row of each frame worked out once.

use std::hash::{BuildHasher, Hash};

use rayon::prelude::*;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::samples::{Event, Samples, Stack, Status};
use crate::analysis::keys::{Cell, FunctionName, SortKey};
use crate::profile::Frame;

pub(crate) struct Model {
    pub events: Vec<Event>,
    pub status: Status,
    pub(super) frames: Vec<Frame>,
    pub(super) steps: Vec<u32>,
    /// For each function, one of its frames and its id. Namesakes in two binaries stay apart.
    functions: Vec<(u32, u64)>,
    /// For each frame, an index into `functions`.
    pub(super) function_of: Vec<u32>,
    /// In the order of their cells.
    pub(super) codes: Vec<Code>,
    /// For each frame, an index into `codes` for when it is a caller.
    pub(super) calling: Vec<u32>,
    /// The same for when it is the innermost: that of the function that it was inlined into.
    pub(super) running: Vec<u32>,
}

/// The part of a row that is about code, as two frames that have its cells.
#[derive(Clone, Copy)]
pub(super) struct Code {
    pub frame: u32,
    source: u32,
    pub id: u64,
}

/// Ids are hashes of names, so that they find a thing again after a refresh.
pub(crate) fn hash(value: impl Hash) -> u64 {
    FxBuildHasher.hash_one(value)
}

impl Model {
    /// Rows will have those of `keys` that are about code.
    pub fn new(samples: Samples, keys: &[SortKey]) -> Self {
        let Samples { frames, mut events, status, steps } = samples;
        if events.is_empty() {
            events.push(Event::new("no event", false));
        }
        let (mut known, mut functions) = (FxHashMap::default(), Vec::new());
        let function_of = (0..).zip(&frames).map(|(index, frame)| {
            *known.entry((frame.object(), FunctionName::of(frame))).or_insert_with_key(|key| {
                functions.push((index, hash(key)));
                functions.len() as u32 - 1
            })
        });
        let function_of = function_of.collect();
        let (codes, calling, running) = codes_of(&frames, keys);
        Self { events, status, frames, steps, functions, function_of, codes, calling, running }
    }

    /// Puts the stacks that have the same outer callers side by side. No result depends on it, but
    /// a tree from the top down then reads memory in order, and has little to move.
    pub fn sort_stacks(&mut self) {
        let (mut events, mut steps) = (std::mem::take(&mut self.events), Vec::new());
        steps.reserve(self.steps.len());
        for thread in events.iter_mut().flat_map(|event| &mut event.threads) {
            let from_root = |stack: &Stack| self.functions_of(stack).rev();
            thread.stacks.par_sort_by(|a, b| from_root(a).cmp(from_root(b)));
            for stack in &mut thread.stacks {
                let start = steps.len();
                steps.extend_from_slice(self.steps_of(stack));
                (stack.start, stack.end) = (start, steps.len());
            }
        }
        (self.events, self.steps) = (events, steps);
    }

    /// One of a function's frames.
    pub fn frame(&self, function: u32) -> &Frame {
        &self.frames[self.functions[function as usize].0 as usize]
    }

    pub fn id(&self, function: u32) -> u64 {
        self.functions[function as usize].1
    }

    pub fn find(&self, id: u64) -> Option<u32> {
        self.functions.iter().position(|it| it.1 == id).map(|index| index as u32)
    }

    /// For each function, whether it passes a test.
    pub(super) fn mark(&self, mut test: impl FnMut(&Frame) -> bool) -> Vec<bool> {
        self.functions.iter().map(|&(frame, _)| test(&self.frames[frame as usize])).collect()
    }

    #[inline]
    pub(super) fn steps_of(&self, stack: &Stack) -> &[u32] {
        &self.steps[stack.start..stack.end]
    }

    /// The innermost first.
    #[inline]
    pub(super) fn functions_of(
        &self,
        stack: &Stack,
    ) -> impl DoubleEndedIterator<Item = u32> + ExactSizeIterator + use<'_> {
        self.steps_of(stack).iter().map(|&frame| self.function_of[frame as usize])
    }

    /// How far into a stack its first frame is that was not inlined.
    #[inline]
    pub(super) fn depth_of_running(&self, stack: &Stack) -> usize {
        let is_real = |&frame: &u32| !self.frames[frame as usize].inlined;
        self.steps_of(stack).iter().position(is_real).unwrap_or(0)
    }

    pub(super) fn cell(&self, code: u32, key: SortKey) -> Option<Cell<'_>> {
        let Code { frame, source, .. } = self.codes[code as usize];
        key.of_code(&self.frames[frame as usize], &self.frames[source as usize])
    }
}

/// The codes, and each frame's as a caller and as the innermost.
fn codes_of(frames: &[Frame], keys: &[SortKey]) -> (Vec<Code>, Vec<u32>, Vec<u32>) {
    let mut known = FxHashMap::<Vec<Cell>, (u32, Code)>::default();
    let mut code = |frame: usize, source: usize| {
        let cells = keys.iter().filter_map(|key| key.of_code(&frames[frame], &frames[source]));
        let (next, frame, source) = (known.len() as u32, frame as u32, source as u32);
        let new = |cells: &Vec<Cell>| (next, Code { frame, source, id: hash(cells) });
        known.entry(cells.collect()).or_insert_with_key(new).0
    };
    let (mut calling, mut running) = (vec![0; frames.len()], vec![0; frames.len()]);
    let mut outer = frames.len().saturating_sub(1);
    for (index, frame) in frames.iter().enumerate().rev() {
        outer = if frame.inlined { outer } else { index };
        calling[index] = code(index, index);
        running[index] = if outer == index { calling[index] } else { code(outer, index) };
    }
    let mut sorted: Vec<_> = known.into_iter().collect();
    sorted.sort_unstable_by(|a, b| a.0.cmp(&b.0));
    let mut rank = vec![0; sorted.len()];
    (0..).zip(&sorted).for_each(|(place, (_, (number, _)))| rank[*number as usize] = place);
    calling.iter_mut().chain(&mut running).for_each(|code| *code = rank[*code as usize]);
    (sorted.into_iter().map(|(_, (_, code))| code).collect(), calling, running)
}
