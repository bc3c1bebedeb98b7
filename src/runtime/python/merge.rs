//! Where a snapshot's frames go among the native ones.

use super::interpreter::Interpreter;
use super::snapshot::{Head, MAIN_THREAD, RawFrame, Snapshot};
use crate::process::Language;
use crate::runtime::frame::Frame;
use crate::runtime::hooks::Entry;

/// Python frames, innermost first, each with the place of the native frame that runs it.
type Placed = Vec<(usize, RawFrame)>;

struct Native {
    address: u64,
    stack_pointer: u64,
}

pub(super) struct NativeStack<'a> {
    interpreter: &'a Interpreter,
    frames: Vec<Native>,
    /// The places of the frames that are known to run bytecode.
    evaluators: Vec<usize>,
    is_whole: bool,
}

impl<'a> NativeStack<'a> {
    pub fn new(interpreter: &'a Interpreter, stack: &[Entry]) -> Self {
        let native = |entry: &Entry| match *entry {
            Entry::Native { address, stack_pointer, .. } => Some(Native { address, stack_pointer }),
            _ => None,
        };
        let frames: Vec<_> = stack.iter().filter_map(native).collect();
        let is_evaluator = |&place: &usize| interpreter.evaluator.contains(&frames[place].address);
        let evaluators = (0..frames.len()).filter(is_evaluator).collect();
        Self {
            interpreter,
            frames,
            evaluators,
            is_whole: !matches!(stack.last(), Some(Entry::End(_))),
        }
    }

    /// `copied` is the size of the sample's copy of the stack.
    pub fn place(&self, snapshot: Option<Snapshot>, copied: u64, is_main_thread: bool) -> Placed {
        let Some(snapshot) = snapshot.filter(|_| !self.frames.is_empty()) else {
            return self.unsure_at_innermost();
        };
        let frames: Vec<_> = snapshot.frames().collect();
        // A thread that Python does not know gets the snapshot of its neighbour in memory.
        let is_copied = |it: u64| it.wrapping_sub(snapshot.get(Head::StackPointer)) < copied;
        let is_own = !self.evaluators.is_empty()
            || frames.iter().any(|it| is_copied(it.anchor))
            || is_copied(snapshot.get(Head::Thread))
            || is_main_thread && snapshot.get(Head::Thread) == MAIN_THREAD;
        let is_exact = snapshot.get(Head::Time) != 0;
        let is_cut = snapshot.get(Head::Rest) != 0;
        let mut placed = match self.interpreter.layout.minor {
            _ if !is_own => return Vec::new(),
            11.. => self.by_anchors(&frames, is_exact),
            _ => self.by_count(&frames, is_exact, is_cut),
        };
        placed.extend(is_cut.then_some((self.frames.len() - 1, RawFrame::UNSURE)));
        placed
    }

    fn unsure_at_innermost(&self) -> Placed {
        self.evaluators.first().map(|&place| (place, RawFrame::UNSURE)).into_iter().collect()
    }

    /// Each entry into the interpreter leaves an address within its native frame.
    fn by_anchors(&self, frames: &[RawFrame], is_exact: bool) -> Placed {
        let (last, mut next) = (self.frames.len() - 1, 0);
        let (mut placed, mut first_owner) = (Placed::new(), None);
        for group in frames.split_inclusive(|it| it.anchor != 0) {
            let anchor = group[group.len() - 1].anchor;
            let holds_anchor = |&place: &usize| match &self.frames[place..] {
                [own, caller, ..] => {
                    (own.stack_pointer..caller.stack_pointer).contains(&anchor)
                        && self.interpreter.code.contains(&own.address)
                }
                rest => !self.is_whole && anchor >= rest[0].stack_pointer,
            };
            // A walk that was cut has not come to its last anchor.
            let unanchored =
                || self.evaluators.iter().copied().find(|&it| it >= next).or(Some(last));
            match if anchor == 0 && is_exact {
                unanchored()
            } else {
                (next..=last).find(holds_anchor)
            } {
                Some(owner) => {
                    placed.extend(group.iter().map(|&frame| (owner, frame)));
                    first_owner.get_or_insert(owner);
                    next = last.min(owner + 1);
                }
                None => placed.push((next, RawFrame::UNSURE)),
            }
        }
        // At the moment of a sample, one evaluator may be about to start, or to return.
        let idle = self.evaluators.iter().filter(|&&it| first_owner.is_none_or(|owner| it < owner));
        if idle.count() > usize::from(is_exact) {
            placed.splice(..0, self.unsure_at_innermost());
        }
        placed
    }

    /// Before 3.11, each Python frame has an evaluator of its own.
    fn by_count(&self, frames: &[RawFrame], is_exact: bool, is_cut: bool) -> Placed {
        let mut places = self.evaluators.clone();
        if places.len() < frames.len() {
            places = self.with_moved_evaluators();
        }
        let is_settled = !self.is_whole || is_cut || places.len() == frames.len();
        let has_idle = is_exact && places.len() == frames.len() + 1;
        if !is_exact && (!is_settled || places.len() > frames.len()) {
            return self.unsure_at_innermost();
        }
        let last = self.frames.len() - 1;
        let places = places.into_iter().skip(has_idle.into()).chain(std::iter::repeat(last));
        let mut placed: Placed = places.zip(frames.iter().copied()).collect();
        placed.extend((!is_settled && !has_idle).then_some((last, RawFrame::UNSURE)));
        placed
    }

    /// The evaluator's rarely run parts have no symbol, but its size of frame.
    fn with_moved_evaluators(&self) -> Vec<usize> {
        let size = |place: usize| {
            Some(
                self.frames
                    .get(place + 1)?
                    .stack_pointer
                    .wrapping_sub(self.frames[place].stack_pointer),
            )
        };
        let usual = self.evaluators.iter().rev().find_map(|&place| size(place));
        let is_evaluator = |&place: &usize| {
            let address = self.frames[place].address;
            self.interpreter.evaluator.contains(&address)
                || self.interpreter.code.contains(&address)
                    && usual.is_some()
                    && size(place) == usual
        };
        (0..self.frames.len()).filter(is_evaluator).collect()
    }
}

/// Makes each frame a caller of its native frame, so that a stack still starts where it was sampled.
pub(super) fn insert(
    stack: &mut Vec<Entry>,
    placed: Placed,
    mut name: impl FnMut(&RawFrame) -> Option<Frame>,
) {
    let (mut placed, mut natives) = (placed.into_iter().peekable(), 0);
    let mut was_unsure = false;
    for entry in std::mem::take(stack) {
        natives += usize::from(matches!(entry, Entry::Native { .. }));
        stack.push(entry);
        while let Some((_, raw)) = placed.next_if(|it| it.0 < natives) {
            let is_mark = raw == RawFrame::UNSURE;
            let frame = if is_mark { Some(Frame::unsure(Language::Python)) } else { name(&raw) };
            // One mark stands for any number of frames.
            let is_news =
                |it: &Frame| !(std::mem::replace(&mut was_unsure, it.is_unsure()) && was_unsure);
            stack.extend(frame.filter(is_news).map(Entry::Named));
        }
    }
}
