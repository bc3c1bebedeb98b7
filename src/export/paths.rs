//! Stacks as lists of function names, from the outermost caller in, and in order.

use std::borrow::Cow;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::code::{Category, name_in_any_build, name_of, pool_name};
use super::job::Options;
use super::selection::Selection;
use crate::profile::{Event, Frame, Interner, Rebuilt, Stack, Weight};

/// Stacks that differ only in addresses mostly lie close together, and become one path.
const STACKS_PER_JOB: usize = 2048;

/// A name's index, and what else a frame has to say.
pub(super) type Step = (u32, Category, bool);

pub(super) struct Paths<'a> {
    /// In order.
    pub names: Vec<String>,
    /// It comes before every path, and is in none.
    pub root: Step,
    /// In the order of their names. Neighbours can be equal.
    pub list: Vec<Path<'a>>,
    /// For each frame of each side.
    steps: Vec<Vec<Step>>,
}

pub(super) struct Path<'a> {
    pub side: usize,
    pub names: Box<[u32]>,
    pub weight: Weight,
    thread: Option<Step>,
    /// The first with these names.
    stack: &'a Stack,
}

impl<'a> Paths<'a> {
    /// `sides` has the current event, and may have its baseline. `clean` gives each name its
    /// final form, which may make names equal.
    pub fn of<'s>(
        sides: &[(&'s Selection, &'a Event)],
        options: &Options,
        clean: fn(&str) -> Cow<str>,
    ) -> Self {
        let mut names = Interner::default();
        let mut known = FxHashMap::<Cow<str>, u32>::default();
        let mut id =
            |name| *known.entry(name).or_insert_with_key(|it| names.id(clean(it).into_owned()));
        let mut root = (id("all".into()), Category::Other, false);
        let (mut steps, mut threads) = (Vec::new(), FxHashMap::default());
        let rebuilt = Rebuilt::among(sides.iter().map(|side| side.0.profile));
        let name = |frame: &'s Frame| match rebuilt.holds(frame) {
            true => name_in_any_build(frame),
            false => name_of(frame),
        };
        for &(selection, event) in sides {
            let frames = selection.profile.frames().iter();
            steps.push(Vec::from_iter(
                frames.map(|it| (id(name(it)), Category::of(it), it.inlined)),
            ));
            for name in event.stacks().iter().filter(|_| options.by_thread).map(Stack::thread_name)
            {
                let shown = || if options.merge_threads { pool_name(name) } else { name.into() };
                threads.entry(name).or_insert_with(|| (id(shown()), Category::Other, false));
            }
        }
        let all_steps = steps.iter_mut().flatten().chain(threads.values_mut()).chain([&mut root]);
        let names = sort_names(names.into_values(), all_steps);
        let mut this = Self { names, root, list: Vec::new(), steps };
        let mut list = Vec::new();
        for (side, (_, event)) in sides.iter().enumerate() {
            let jobs = event.stacks().par_chunks(STACKS_PER_JOB);
            list.par_extend(jobs.flat_map_iter(|stacks| this.distinct(side, stacks, &threads)));
        }
        list.par_sort_by(|a, b| a.names.cmp(&b.names));
        this.list = list;
        this
    }

    pub fn steps(&self, path: &Path) -> impl Iterator<Item = Step> {
        let (steps, frames) = (&self.steps[path.side], path.stack.frames.iter().rev());
        path.thread.into_iter().chain(frames.map(|&frame| steps[frame as usize]))
    }

    fn distinct(
        &self,
        side: usize,
        stacks: &'a [Stack],
        threads: &FxHashMap<&str, Step>,
    ) -> Vec<Path<'a>> {
        let (mut paths, mut names) = (FxHashMap::<Box<[u32]>, Path>::default(), Vec::new());
        for stack in stacks {
            let thread = threads.get(stack.thread_name()).copied();
            let path = Path { side, names: Box::default(), weight: stack.weight, thread, stack };
            names.clear();
            names.extend(self.steps(&path).map(|step| step.0));
            match paths.get_mut(&names[..]) {
                Some(same) => same.weight += stack.weight,
                None => drop(paths.insert(names[..].into(), path)),
            }
        }
        paths.into_iter().map(|(names, path)| Path { names, ..path }).collect()
    }
}

/// Also renumbers the steps that refer to them.
fn sort_names<'s>(names: Vec<String>, steps: impl Iterator<Item = &'s mut Step>) -> Vec<String> {
    let mut numbered: Vec<_> = names.into_iter().zip(0..).collect();
    numbered.sort_unstable();
    let mut ranks = vec![0; numbered.len()];
    numbered.iter().zip(0..).for_each(|((_, id), rank)| ranks[*id] = rank);
    steps.for_each(|step| step.0 = ranks[step.0 as usize]);
    numbered.into_iter().map(|(name, _)| name).collect()
}
