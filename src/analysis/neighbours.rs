//! The direct callers and callees of some functions.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use regex_lite::Regex;

use super::keys::FunctionName;
use super::zoom::matching;
use crate::profile::{Event, Frame, Interner, Weight};

pub(crate) struct Neighbours<'a> {
    pub function: FunctionName<'a>,
    /// The stacks that end in it.
    pub own: Weight,
    /// The stacks that have it.
    pub total: Weight,
    /// Heaviest first. A function's calls to itself are left out.
    pub callers: Vec<(FunctionName<'a>, Weight)>,
    pub callees: Vec<(FunctionName<'a>, Weight)>,
}

/// What a stack says of a function.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Link {
    Present,
    Running,
    CalledBy(u32),
    Calls(u32),
}

pub(super) struct Focus<'a> {
    functions: Vec<FunctionName<'a>>,
    /// For each frame, an index into `functions`.
    function_of: Vec<u32>,
    is_chosen: Vec<bool>,
}

impl<'a> Focus<'a> {
    pub fn new(frames: &'a [Frame], patterns: &[Regex]) -> Self {
        let mut functions = Interner::default();
        let function_of = frames.iter().map(|it| functions.id(FunctionName::of(it))).collect();
        let is_chosen = matching(frames, patterns);
        Self { functions: functions.into_values(), function_of, is_chosen }
    }

    /// Those of each chosen function, heaviest first. A stack counts once for each link.
    pub fn neighbours(&self, event: &Event) -> Vec<Neighbours<'a>> {
        let (mut weights, mut links) = (BTreeMap::<_, Weight>::new(), Vec::new());
        for stack in event.stacks() {
            let function = |at: usize| Some(self.function_of[*stack.frames.get(at)? as usize]);
            for (at, &frame) in stack.frames.iter().enumerate() {
                if self.is_chosen[frame as usize] {
                    let own = self.function_of[frame as usize];
                    let other = |at| function(at).filter(|&it| it != own);
                    let inner =
                        if at == 0 { Some(Link::Running) } else { other(at - 1).map(Link::Calls) };
                    let found = [Some(Link::Present), inner, other(at + 1).map(Link::CalledBy)];
                    links.extend(found.into_iter().flatten().map(|link| (own, link)));
                }
            }
            links.sort_unstable();
            links.dedup();
            links.drain(..).for_each(|link| *weights.entry(link).or_default() += stack.weight);
        }
        let (named, mut all) = (|it: u32| self.functions[it as usize], Vec::new());
        for ((function, link), weight) in weights {
            if link == Link::Present {
                let (own, callers, callees) = Default::default();
                all.push(Neighbours {
                    function: named(function),
                    own,
                    total: weight,
                    callers,
                    callees,
                });
            }
            match (link, all.last_mut()) {
                (Link::Running, Some(it)) => it.own = weight,
                (Link::CalledBy(other), Some(it)) => it.callers.push((named(other), weight)),
                (Link::Calls(other), Some(it)) => it.callees.push((named(other), weight)),
                _ => {}
            }
        }
        for list in all.iter_mut().flat_map(|it| [&mut it.callers, &mut it.callees]) {
            list.sort_by_key(|&(function, weight)| (Reverse(weight), function));
        }
        all.sort_by_key(|it| (Reverse(it.total), it.function));
        all
    }
}
