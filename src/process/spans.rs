//! Disjoint address ranges, in a tree whose copies share all that they have in common.
//!
//! It is a treap with copy-on-write nodes: a clone is one pointer, and an insertion copies one
//! path. That makes a version for each mapping, and a copy for each fork, cheap. In a large tree
//! a path is long, so new spans first pile up on top of it, and then go in together.

use std::hash::{BuildHasher, RandomState};
use std::sync::Arc;

use super::mapping::Mapping;

/// So many spans go straight into the tree, where they are quicker to find.
const SMALL: u32 = 512;
const PILE_HEIGHT: u32 = 32;

/// The part of a mapping that no later one has covered.
#[derive(Clone, Copy)]
pub(super) struct Span<M = Arc<Mapping>> {
    pub start: u64,
    pub end: u64,
    pub mapping: M,
}

pub(super) type SpanRef<'a> = Span<&'a Arc<Mapping>>;

impl Span {
    fn borrowed(&self) -> SpanRef<'_> {
        Span { start: self.start, end: self.end, mapping: &self.mapping }
    }
}

impl SpanRef<'_> {
    pub fn owned(self) -> Span {
        Span { start: self.start, end: self.end, mapping: Arc::clone(self.mapping) }
    }
}

#[derive(Clone, Default)]
pub(super) struct Spans {
    tree: Tree,
    /// The spans that are not in the tree yet, newest first.
    pile: Option<Arc<Piled>>,
    inserted: u32,
    /// The spans that started where there was none, counted until the tree is large.
    added: u32,
}

struct Piled {
    span: Span,
    older: Option<Arc<Piled>>,
}

impl Spans {
    pub fn is_empty(&self) -> bool {
        self.tree.0.is_none()
    }

    pub fn find(&self, address: u64) -> Option<SpanRef<'_>> {
        self.first_ending_after(address).filter(|span| span.start <= address)
    }

    pub fn overlapping(&self, start: u64, end: u64) -> impl Iterator<Item = SpanRef<'_>> {
        let next = |span: &SpanRef| self.first_ending_after(span.end);
        std::iter::successors(self.first_ending_after(start), next)
            .take_while(move |span| span.start < end)
    }

    /// Adds `span`, cutting away whatever it covers.
    pub fn insert(&mut self, span: Span) {
        self.inserted = self.inserted.wrapping_add(1);
        if self.added <= SMALL && self.find(span.start).is_none() {
            self.added += 1;
        }
        let older = self.pile.take();
        if self.added > SMALL && !self.inserted.is_multiple_of(PILE_HEIGHT) {
            return self.pile = Some(Arc::new(Piled { span, older }));
        }
        let piled: Vec<_> = newest_first(&older).collect();
        piled.into_iter().rev().cloned().chain([span]).for_each(|span| self.tree.insert(span));
    }

    fn first_ending_after(&self, address: u64) -> Option<SpanRef<'_>> {
        // Newer spans leave this range, around `address`, to the older ones.
        let (mut low, mut high) = (0, u64::MAX);
        let mut next_above = None;
        let in_tree = std::iter::once_with(|| self.tree.first_ending_after(address)).flatten();
        for span in newest_first(&self.pile).chain(in_tree) {
            let visible =
                Span { start: span.start.max(low), end: span.end.min(high), ..span.borrowed() };
            if span.end <= address {
                low = low.max(span.end);
            } else if span.start <= address {
                return Some(visible);
            } else if span.start < high {
                (high, next_above) = (span.start, Some(visible));
            }
        }
        next_above
    }
}

fn newest_first(pile: &Option<Arc<Piled>>) -> impl Iterator<Item = &Span> {
    std::iter::successors(pile.as_deref(), |piled| piled.older.as_deref()).map(|piled| &piled.span)
}

#[derive(Clone)]
struct Node {
    span: Span,
    /// Random, so that no input can make the tree deep.
    priority: u32,
    below: Tree,
    above: Tree,
}

#[derive(Clone, Default)]
struct Tree(Option<Arc<Node>>);

impl Tree {
    fn insert(&mut self, span: Span) {
        let around = |address| self.first_ending_after(address).filter(|old| old.start < address);
        let head = around(span.start).map(|old| Span { end: span.start, ..old.clone() });
        let tail = around(span.end).map(|old| Span { start: span.end, ..old.clone() });
        let (below, rest) = std::mem::take(self).split(head.as_ref().unwrap_or(&span).start);
        let (_covered, above) = rest.split(span.end);
        let middle = [head, Some(span), tail].into_iter().flatten().map(Self::single);
        *self = middle.fold(below, Self::join).join(above);
    }

    fn first_ending_after(&self, address: u64) -> Option<&Span> {
        let (mut tree, mut found) = (self, None);
        while let Some(node) = &tree.0 {
            if node.span.end > address {
                (tree, found) = (&node.below, Some(&node.span));
            } else {
                tree = &node.above;
            }
        }
        found
    }

    fn single(span: Span) -> Self {
        let priority = RandomState::new().hash_one(span.start) as u32;
        let (below, above) = Default::default();
        Self(Some(Arc::new(Node { span, priority, below, above })))
    }

    /// The spans that start below `address`, and the others.
    fn split(self, address: u64) -> (Self, Self) {
        let Some(mut root) = self.0 else { return Default::default() };
        let node = Arc::make_mut(&mut root);
        if node.span.start < address {
            let (below, above) = std::mem::take(&mut node.above).split(address);
            node.above = below;
            (Self(Some(root)), above)
        } else {
            let (below, above) = std::mem::take(&mut node.below).split(address);
            node.below = above;
            (below, Self(Some(root)))
        }
    }

    /// All of `above` must lie above all of `self`.
    fn join(self, above: Self) -> Self {
        Self(match (self.0, above.0) {
            (Some(mut low), Some(high)) if low.priority >= high.priority => {
                let node = Arc::make_mut(&mut low);
                node.above = std::mem::take(&mut node.above).join(Self(Some(high)));
                Some(low)
            }
            (Some(low), Some(mut high)) => {
                let node = Arc::make_mut(&mut high);
                node.below = Self(Some(low)).join(std::mem::take(&mut node.below));
                Some(high)
            }
            (low, high) => low.or(high),
        })
    }
}

#[cfg(test)]
mod tests {
    use prec_kernel_abi::side_band::FileId;
    use rustc_hash::FxHashSet;

    use super::*;
    use crate::process::mapping::{Object, ObjectKind, Use};

    #[test]
    fn a_version_for_each_mapping_takes_few_nodes() {
        const COUNT: u64 = 10_000;
        let first_use = Use { pid: 1, range: 0..1 };
        let object = Object {
            key: 0,
            id: 1,
            kind: ObjectKind::File,
            path: [].into(),
            file: FileId::None,
            first_use,
        };
        let mapping = Arc::new(Mapping {
            start: 0,
            end: 1,
            file_offset: 0,
            executable: true,
            object: object.into(),
        });
        let mut spans = Spans::default();
        let version = |start| {
            spans.insert(Span { start, end: start + 1, mapping: Arc::clone(&mapping) });
            spans.clone()
        };
        let versions: Vec<_> = (0..COUNT).map(|index| 2 * index).map(version).collect();
        let (mut trees, mut nodes) =
            (Vec::from_iter(versions.iter().map(|it| &it.tree)), FxHashSet::default());
        while let Some(tree) = trees.pop() {
            let new = tree.0.as_ref().filter(|node| nodes.insert(Arc::as_ptr(node)));
            trees.extend(new.iter().flat_map(|node| [&node.below, &node.above]));
        }
        // A path for each would take about ten.
        assert!(nodes.len() < 3 * COUNT as usize, "{}", nodes.len());
    }
}
