//! The call chains under a row, as a tree or as a list.

use std::cmp::Reverse;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::keys::FunctionName;
use super::rows::{Grouping, Part, Row, percent};
use crate::profile::{Event, Frame, Interner, Stack, Weight};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Shape {
    None,
    /// A tree with shares of the whole event.
    #[default]
    Graph,
    /// A tree with shares of the parent.
    Fractal,
    /// Whole call chains, a frame to a line.
    Flat,
    /// Whole call chains, each on one line.
    Folded,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Direction {
    /// From callers down to what they call.
    Caller,
    /// From a function up to its callers.
    Callee,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct TreeOptions {
    pub shape: Shape,
    pub direction: Direction,
    /// Branches below this percentage are left out.
    pub threshold: f64,
}

/// A run of frames with no fork in it. In a list, it is a whole chain.
#[derive(Default)]
pub(crate) struct CallBranch<'a> {
    pub functions: Vec<FunctionName<'a>>,
    pub weight: Weight,
    pub percent: f64,
    /// The number of branches between it and the row.
    pub depth: usize,
    pub is_last_sibling: bool,
}

/// The part of a stack that is shown under a row.
#[derive(Clone, Copy)]
struct Chain<'a> {
    frames: &'a [u32],
    weight: &'a Weight,
}

/// A branch whose functions are not known yet, with the chains that take it from step `start`.
struct Fork<'a, 'c, 's> {
    branch: CallBranch<'a>,
    chains: &'c mut [Chain<'s>],
    start: usize,
}

pub(crate) struct CallTrees<'a> {
    options: TreeOptions,
    functions: Vec<FunctionName<'a>>,
    /// For each frame, an index into `functions`.
    function_of: Vec<u32>,
}

impl<'a> CallTrees<'a> {
    pub fn new(frames: &'a [Frame], options: TreeOptions) -> Self {
        let mut functions = Interner::default();
        let function_of =
            frames.iter().map(|frame| functions.id(FunctionName::of(frame))).collect();
        Self { options, functions: functions.into_values(), function_of }
    }

    /// The branches of each row, in the order of printing. `whole` is the period that is 100%.
    pub fn of_rows(
        &self,
        rows: &[Row],
        grouping: &Grouping<'a>,
        event: &'a Event,
        whole: u64,
    ) -> Vec<Vec<CallBranch<'a>>> {
        let has_graph = |row: &&Row| {
            self.options.shape == Shape::Fractal
                || percent(row.total.period, whole) >= self.options.threshold
        };
        let room = |row: &Row| (row.key, Vec::with_capacity(row.stacks));
        let mut chains: FxHashMap<_, Vec<Chain>> =
            rows.iter().filter(has_graph).map(room).collect();
        grouping.visit(event, self.options.direction == Direction::Caller, |key, stack, part| {
            if let Some(chains) = chains.get_mut(&key) {
                chains.push(self.chain(stack, part));
            }
        });
        let chains: Vec<_> = rows.iter().map(|row| (chains.remove(&row.key), row.total)).collect();
        let graph = |(chains, total): (Option<Vec<Chain>>, Weight)| {
            let chains = &mut chains.unwrap_or_default();
            match self.options.shape {
                Shape::Flat | Shape::Folded => self.list(chains, whole),
                Shape::Fractal => self.tree(chains, total.period),
                Shape::Graph | Shape::None => self.tree(chains, whole),
            }
        };
        chains.into_par_iter().with_max_len(1).map(graph).collect()
    }

    fn chain(&self, stack: &'a Stack, part: Part) -> Chain<'a> {
        let frames = match (part, self.options.direction) {
            (Part::Running, _) => &stack.frames[..],
            (Part::Calling(index), Direction::Caller) => &stack.frames[..=index],
            (Part::Calling(index), Direction::Callee) => &stack.frames[index..],
        };
        Chain { frames, weight: &stack.weight }
    }

    /// The function that is `step` frames into a chain.
    #[inline]
    fn step(&self, chain: &Chain, step: usize) -> Option<u32> {
        let from_end = chain.frames.len().checked_sub(step + 1)?;
        let index = if self.options.direction == Direction::Caller { from_end } else { step };
        Some(self.function_of[chain.frames[index] as usize])
    }

    fn steps(&self, chain: &Chain, from: usize) -> impl Iterator<Item = u32> {
        (from..).map_while(move |step| self.step(chain, step))
    }

    fn named(&self, steps: impl Iterator<Item = u32>) -> Vec<FunctionName<'a>> {
        steps.map(|function| self.functions[function as usize]).collect()
    }

    fn list(&self, chains: &mut [Chain], whole: u64) -> Vec<CallBranch<'a>> {
        chains.sort_unstable_by(|a, b| self.steps(a, 0).cmp(self.steps(b, 0)));
        let groups = chains.chunk_by(|a, b| self.steps(a, 0).eq(self.steps(b, 0)));
        let branches = groups.filter_map(|same| {
            let (weight, percent) = self.weigh(same, whole)?;
            let functions = self.named(self.steps(&same[0], 0));
            Some(CallBranch { functions, weight, percent, ..CallBranch::default() })
        });
        let mut branches: Vec<_> = branches.collect();
        branches.sort_by_key(|branch| Reverse(branch.weight));
        branches
    }

    /// Chains are sorted into place one level at a time, so a branch that is too light to show
    /// is never built. There is no recursion, since a stack can have thousands of frames.
    fn tree(&self, chains: &mut [Chain], whole: u64) -> Vec<CallBranch<'a>> {
        let mut branches = Vec::new();
        let mut pending = self.forks(chains, 0, 0, whole);
        while let Some(Fork { mut branch, chains, start }) = pending.pop() {
            let mut run: Vec<_> = self.steps(&chains[0], start).collect();
            for chain in &*chains {
                // All have the first step in common.
                let rest = self.steps(chain, start + 1).zip(&run[1..]);
                run.truncate(1 + rest.take_while(|(own, shared)| own == *shared).count());
            }
            branch.functions = self.named(run.into_iter());
            let whole =
                if self.options.shape == Shape::Fractal { branch.weight.period } else { whole };
            let end = start + branch.functions.len();
            pending.extend(self.forks(chains, end, branch.depth + 1, whole));
            branches.push(branch);
        }
        branches
    }

    /// The ways in which chains go on at `step`, lightest first.
    fn forks<'c, 's>(
        &self,
        chains: &'c mut [Chain<'s>],
        step: usize,
        depth: usize,
        whole: u64,
    ) -> Vec<Fork<'a, 'c, 's>> {
        // A step costs a miss in the cache, so each is looked up once.
        let mut keyed: Vec<_> = chains.iter().map(|&it| (self.step(&it, step), it)).collect();
        keyed.sort_unstable_by_key(|&(function, _)| function);
        chains.iter_mut().zip(&keyed).for_each(|(slot, &(_, chain))| *slot = chain);
        let mut rest = chains;
        let forks = keyed.chunk_by(|a, b| a.0 == b.0).filter_map(|group| {
            let same = rest.split_off_mut(..group.len())?;
            group[0].0?;
            let (weight, percent) = self.weigh(same, whole)?;
            let branch = CallBranch { weight, percent, depth, ..CallBranch::default() };
            Some(Fork { branch, chains: same, start: step })
        });
        let mut forks: Vec<_> = forks.collect();
        forks.sort_by_key(|fork| fork.branch.weight);
        if let Some(lightest) = forks.first_mut() {
            lightest.branch.is_last_sibling = true;
        }
        forks
    }

    /// The weight and share of some chains, if they reach the threshold.
    fn weigh(&self, chains: &[Chain], whole: u64) -> Option<(Weight, f64)> {
        let mut weight = Weight::default();
        chains.iter().for_each(|chain| weight += *chain.weight);
        Some((weight, percent(weight.period, whole)))
            .filter(|(_, share)| *share >= self.options.threshold)
    }
}
