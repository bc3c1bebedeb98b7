//! The samples of one event that are left after zooming.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::model::Model;
use super::samples::{Amount, Stack, Thread};
use crate::analysis::keys::SortKey;
use crate::profile::{Frame, Origin};
use crate::sample::UNKNOWN;

#[derive(Clone)]
pub(crate) enum Zoom {
    /// The threads that are like this one in these keys.
    Threads(Vec<SortKey>, Arc<Origin>),
    /// The stacks through the binaries of these names or paths. Only their code has rows.
    Objects(Vec<String>),
    Kernel,
    /// The stacks through the function of this id. Trees start at it.
    Function(u64),
}

pub(crate) struct Selection {
    pub(super) threads: Vec<Thread>,
    /// For each frame, whether it has no row.
    pub(super) hidden: Vec<bool>,
    /// The function that was last zoomed to.
    pub root: Option<u32>,
}

impl Selection {
    pub fn new<'a>(model: &Model, event: usize, zooms: impl IntoIterator<Item = &'a Zoom>) -> Self {
        let threads = model.events[event].threads.clone();
        let mut this = Self { threads, hidden: vec![false; model.frames.len()], root: None };
        zooms.into_iter().for_each(|zoom| this.zoom(model, zoom));
        this
    }

    pub fn zoom(&mut self, model: &Model, zoom: &Zoom) {
        match zoom {
            Zoom::Threads(keys, like) => self.threads.retain(|thread| {
                keys.iter().all(|key| key.of_origin(&thread.origin) == key.of_origin(like))
            }),
            Zoom::Objects(names) => self.keep_code(model, |frame| {
                let own = frame.object.as_ref().map_or([UNKNOWN; 2], |it| [&it.path, &it.short]);
                names.iter().any(|name| own.contains(&name.as_str()))
            }),
            Zoom::Kernel => self.keep_code(model, Frame::is_kernel),
            Zoom::Function(id) => {
                let root = model.find(*id);
                self.keep(|stack| model.functions_of(stack).any(|it| Some(it) == root));
                self.root = root;
            }
        }
    }

    fn keep_code(&mut self, model: &Model, test: impl FnMut(&Frame) -> bool) {
        let chosen = model.mark(test);
        self.keep(|stack| model.functions_of(stack).any(|function| chosen[function as usize]));
        for (hidden, &function) in self.hidden.iter_mut().zip(&model.function_of) {
            *hidden |= !chosen[function as usize];
        }
    }

    fn keep(&mut self, test: impl Fn(&Stack) -> bool) {
        self.threads.iter_mut().for_each(|thread| thread.stacks.retain(&test));
    }

    pub(super) fn stacks(&self) -> impl Iterator<Item = &Stack> {
        self.threads.iter().flat_map(|thread| &thread.stacks)
    }

    pub fn period(&self) -> f64 {
        self.stacks().map(|stack| stack.amount.period).sum()
    }

    /// The period of the samples that were taken in code that has rows.
    pub fn period_in_rows(&self, model: &Model) -> f64 {
        let shown = self.stacks().filter(|it| !self.hidden[model.steps[it.start] as usize]);
        shown.map(|stack| stack.amount.period).sum()
    }

    /// The samples that were taken in a function, by the frame of their instruction.
    pub fn hits<'a>(&self, model: &'a Model, function: u32) -> Vec<(&'a Frame, Amount)> {
        let hits = self.by_frame(model, function).into_iter();
        hits.map(|(frame, amount)| (&model.frames[frame as usize], amount)).collect()
    }

    /// The id and the hottest frame of the function whose code holds a function: another one, if
    /// it was inlined.
    pub fn hottest<'a>(&self, model: &'a Model, function: u32) -> (u64, &'a Frame) {
        let hits = self.by_frame(model, function).into_iter();
        let hottest = hits.max_by_key(|(frame, amount)| (amount.period.to_bits(), *frame));
        let first = hottest.map(|it| it.0 as usize);
        let first = first.or_else(|| model.function_of.iter().position(|&it| it == function));
        let outer = (first.unwrap_or(0)..model.frames.len()).find(|&it| !model.frames[it].inlined);
        let outer = outer.unwrap_or(0);
        (model.id(model.function_of[outer]), &model.frames[outer])
    }

    fn by_frame(&self, model: &Model, function: u32) -> FxHashMap<u32, Amount> {
        let mut hits = FxHashMap::<u32, Amount>::default();
        for stack in self.stacks() {
            let running = model.depth_of_running(stack);
            if model.functions_of(stack).take(running + 1).any(|it| it == function) {
                *hits.entry(model.steps_of(stack)[running]).or_default() += stack.amount;
            }
        }
        hits
    }
}
