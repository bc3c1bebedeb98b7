//! Call trees that grow a level at a time, so that only what is looked at costs anything.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::model::{Model, hash};
use super::samples::{Amount, Stack};
use super::selection::Selection;
use crate::analysis::call_tree::Direction;

/// The part of a stack that is in a tree.
#[derive(Clone, Copy)]
pub(super) struct Chain {
    /// The edge among the model's steps from which it leads up or down.
    from: usize,
    length: u32,
    /// The depth of its first function that matches the search, or 0.
    goal: u32,
    amount: Amount,
}

impl Chain {
    /// Through the callers, past so many of the innermost frames.
    pub fn up(stack: &Stack, skipped: usize) -> Self {
        let from = stack.start + skipped;
        Self { from, length: (stack.end - from) as u32, goal: 0, amount: stack.amount }
    }

    /// Through so many of the innermost frames, to where the sample was taken.
    pub fn down(stack: &Stack, length: usize) -> Self {
        Self { from: stack.start + length, length: length as u32, goal: 0, amount: stack.amount }
    }
}

#[derive(Clone, Default)]
pub(crate) struct Node {
    /// The root has none.
    pub function: Option<u32>,
    /// It stands for the whole path from the root.
    pub id: u64,
    pub depth: u32,
    pub total: Amount,
    /// The chains that end here.
    pub own: Amount,
    pub has_children: bool,
    pub leads_to_match: bool,
    chains: Range<usize>,
    children: Option<Range<usize>>,
}

impl Node {
    #[inline]
    fn count(&mut self, chain: &Chain) {
        self.total += chain.amount;
        if chain.length == self.depth {
            self.own += chain.amount;
        }
        self.has_children |= chain.length > self.depth;
        self.leads_to_match |= chain.goal > self.depth;
        self.chains.end += 1;
    }
}

pub(crate) struct Tree {
    /// The first is the root.
    pub nodes: Vec<Node>,
    pub direction: Direction,
    chains: Vec<Chain>,
}

impl Tree {
    pub(super) fn new(id: u64, direction: Direction, chains: Vec<Chain>) -> Self {
        let mut root = Node { id, ..Node::default() };
        chains.iter().for_each(|chain| root.count(chain));
        Self { nodes: vec![root], direction, chains }
    }

    /// From the outermost callers, or from the function that is zoomed to. `matches` has an entry
    /// for each function, or none at all.
    pub fn top_down(model: &Model, selection: &Selection, matches: &[bool]) -> Self {
        let chains = selection.stacks().map(|stack| {
            let functions = || model.functions_of(stack);
            let root = selection.root.and_then(|root| functions().rposition(|it| it == root));
            let length = root.map_or(functions().len(), |index| index + 1);
            let find = || functions().take(length).rposition(|it| matches[it as usize]);
            let found = if matches.is_empty() { None } else { find() };
            Chain { goal: found.map_or(0, |at| (length - at) as u32), ..Chain::down(stack, length) }
        });
        Self::new(0, Direction::Caller, chains.collect())
    }

    /// The period of the stacks that have a match.
    pub fn matched(&self) -> f64 {
        self.chains.iter().filter(|it| it.goal > 0).map(|it| it.amount.period).sum()
    }

    pub fn only_matches(mut self) -> Self {
        self.chains.retain(|chain| chain.goal > 0);
        Self::new(self.nodes[0].id, self.direction, self.chains)
    }

    /// The callers or the callees of a function. A stack counts once for each of them that it has,
    /// so with recursion they add up to more than the root, which is the function itself.
    pub fn around(model: &Model, selection: &Selection, function: u32, way: Direction) -> Self {
        let (mut chains, mut own, mut total) = (Vec::new(), Amount::default(), Amount::default());
        let mut last_counted_in = vec![0; model.frames.len()];
        for stack in selection.stacks() {
            let steps = model.steps_of(stack);
            let at = |index: usize| steps.get(index).map(|&it| model.function_of[it as usize]);
            let mut innermost = usize::MAX;
            // Of equal calls, the first on the way has the longest chain behind it.
            for step in 0..steps.len() {
                let index = if way == Direction::Callee { step } else { steps.len() - 1 - step };
                if at(index) != Some(function) {
                    continue;
                }
                innermost = innermost.min(index);
                let (next, chain) = match way {
                    Direction::Callee => (at(index + 1), Chain::up(stack, index + 1)),
                    Direction::Caller => (at(index.wrapping_sub(1)), Chain::down(stack, index)),
                };
                let last = next.map(|next| &mut last_counted_in[next as usize]);
                if last.is_some_and(|last| std::mem::replace(last, stack.end) != stack.end) {
                    chains.push(chain);
                }
            }
            if innermost < steps.len() {
                total += stack.amount;
                if at(model.depth_of_running(stack)) == Some(function) {
                    own += stack.amount;
                }
            }
        }
        let mut this = Self::new(hash((model.id(function), way == Direction::Callee)), way, chains);
        (this.nodes[0].own, this.nodes[0].total) = (own, total);
        this
    }

    /// The ids of the nodes on the way down to a function, in the heaviest stack that has it.
    pub fn path_to(&mut self, model: &Model, function: u32) -> Vec<u64> {
        let functions = |chain: Chain| {
            let steps = model.steps[chain.from - chain.length as usize..chain.from].iter().rev();
            steps.map(|&frame| model.function_of[frame as usize])
        };
        let mut best = None::<Chain>;
        for &chain in &self.chains {
            let is_heavier = best.is_none_or(|it| chain.amount.period > it.amount.period);
            if is_heavier && functions(chain).any(|it| it == function) {
                best = Some(chain);
            }
        }
        let (mut path, mut node) = (Vec::new(), 0);
        for next in best.into_iter().flat_map(functions) {
            let mut children = self.children(model, node);
            node = children.find(|&it| self.nodes[it].function == Some(next)).unwrap_or(node);
            path.push(self.nodes[node].id);
            if next == function {
                break;
            }
        }
        path
    }

    /// The indices of a node's children, the heaviest first.
    pub fn children(&mut self, model: &Model, parent: usize) -> Range<usize> {
        let Node { id, depth, ref chains, ref children, .. } = self.nodes[parent];
        if let Some(children) = children {
            return children.clone();
        }
        let (start, first) = (chains.start, self.nodes.len());
        let chains = &mut self.chains[chains.clone()];
        let is_upward = self.direction == Direction::Callee;
        // Each step misses the cache. In a loop of their own, the misses overlap.
        let next = chains.iter().map(|chain| {
            let depth = depth as usize;
            let step = || if is_upward { chain.from + depth } else { chain.from - depth - 1 };
            let function = || model.function_of[model.steps[step()] as usize];
            if depth < chain.length as usize { function() } else { ENDED }
        });
        let mut groups: Vec<u32> = next.collect();
        let mut nodes = count(&mut groups, chains, depth + 1);
        let mut end = start;
        for node in &mut nodes {
            node.chains = end..end + node.chains.len();
            node.id = hash((id, node.function.map(|function| model.id(function))));
            end = node.chains.end;
        }
        if !groups.is_sorted() {
            let mut free: Vec<_> = nodes.iter().map(|node| node.chains.start - start).collect();
            let unsorted = chains.to_vec();
            for (chain, group) in unsorted.into_iter().zip(groups) {
                chains[free[group as usize]] = chain;
                free[group as usize] += 1;
            }
        }
        nodes.retain(|node| node.function.is_some());
        nodes.sort_unstable_by_key(|node| (!node.total.period.to_bits(), node.id));
        self.nodes.append(&mut nodes);
        self.nodes[parent].children = Some(first..self.nodes.len());
        first..self.nodes.len()
    }
}

/// It stands for the next function of a chain that has none.
const ENDED: u32 = u32::MAX;

/// Makes a node for each function in `groups`, and puts the node's index in the function's place.
fn count(groups: &mut [u32], chains: &[Chain], depth: u32) -> Vec<Node> {
    let (mut known, mut nodes) = (FxHashMap::default(), Vec::new());
    let mut done = 0;
    for same in groups.chunk_by_mut(|a, b| a == b) {
        let index = *known.entry(same[0]).or_insert_with(|| {
            let function = Some(same[0]).filter(|&it| it != ENDED);
            nodes.push(Node { function, depth, ..Node::default() });
            nodes.len() - 1
        });
        chains[done..done + same.len()].iter().for_each(|chain| nodes[index].count(chain));
        same.fill(index as u32);
        done += same.len();
    }
    nodes
}
