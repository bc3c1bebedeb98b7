//! Disjoint address ranges, in a tree whose copies share all that they have in common.
//!
//! It is a treap with copy-on-write nodes: a clone is one pointer, and an insertion copies one
//! path. That makes a version for each mapping, and a copy for each fork, cheap.

use std::hash::{BuildHasher, RandomState};
use std::sync::Arc;

use super::mapping::Mapping;

/// The part of a mapping that no later one has covered.
#[derive(Clone)]
pub(super) struct Span {
    pub start: u64,
    pub end: u64,
    pub mapping: Arc<Mapping>,
}

#[derive(Clone)]
struct Node {
    span: Span,
    /// Random, so that no input can make the tree deep.
    priority: u32,
    below: Spans,
    above: Spans,
}

#[derive(Clone, Default)]
pub(super) struct Spans(Option<Arc<Node>>);

impl Spans {
    pub fn is_empty(&self) -> bool {
        self.0.is_none()
    }

    pub fn find(&self, address: u64) -> Option<&Span> {
        self.first_ending_after(address).filter(|span| span.start <= address)
    }

    pub fn overlapping(&self, start: u64, end: u64) -> impl Iterator<Item = &Span> {
        let next = |span: &&Span| self.first_ending_after(span.end);
        std::iter::successors(self.first_ending_after(start), next)
            .take_while(move |span| span.start < end)
    }

    /// Adds `span`, cutting away whatever it covers.
    pub fn insert(&mut self, span: Span) {
        let cut = self.find(span.start).filter(|old| old.start < span.start);
        let head = cut.map(|old| Span { end: span.start, ..old.clone() });
        let cut = self.find(span.end).filter(|old| old.start < span.end);
        let tail = cut.map(|old| Span { start: span.end, ..old.clone() });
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
