//! The samples of the last moments, from batches to a model.

use prec_kernel_abi::feature::EventDesc;
use rustc_hash::FxHashMap;

use super::names::Names;
use super::weights::Weights;
use crate::analysis::browse::{Event, Model, Samples, Status, hash};
use crate::analysis::keys::{SortKey, retention_for};
use crate::analysis::zoom::{Zoom, matching};
use crate::profile::stripped_warning;
use crate::sample::{
    Batch, Filter, Machine, Mode, Pass, Sample, Symbols, are_twins, has_call_chains,
};

/// Which samples are kept, and what of them.
pub(crate) struct Wanted {
    pub keys: Vec<SortKey>,
    /// The threads that it leaves out still count towards 100%.
    pub threads: Filter,
    /// So do the stacks that this leaves out.
    pub zoom: Zoom,
    /// Samples that are taken in these modes do not count at all.
    pub hidden: Vec<Mode>,
}

pub(super) struct Seen {
    wanted: Wanted,
    names: Names,
    weights: Weights,
    events: Vec<Event>,
    /// For each event of the source, its place in `events`.
    places: Vec<usize>,
    /// For the functions that were met lately, whether they are in focus, and whether ignored.
    marks: FxHashMap<u64, [bool; 2]>,
    has_warned: bool,
}

impl Seen {
    /// The last event only tracks processes.
    pub fn new(all: &[EventDesc], wanted: Wanted) -> Self {
        let (mut events, mut places) = (Vec::<Event>::new(), Vec::<usize>::new());
        for event in &all[..all.len() - 1] {
            let is_twin =
                |it: &EventDesc| are_twins((&it.name, &it.attr), (&event.name, &event.attr));
            let place = all[..places.len()].iter().position(is_twin).map(|it| places[it]);
            places.push(place.unwrap_or(events.len()));
            match place {
                Some(place) => events[place].name_twin(&event.name),
                None => events.push(Event::new(&event.name, has_call_chains(event))),
            }
        }
        let mut names = Names::default();
        names.needs_lines = retention_for(&wanted.keys).lines;
        Self {
            wanted,
            names,
            weights: Weights::default(),
            events,
            places,
            marks: FxHashMap::default(),
            has_warned: false,
        }
    }

    pub fn add<'m>(&mut self, batch: Batch<'m>) {
        let (Self { wanted, names, weights, events, places, marks, .. }, machine) =
            (self, batch.machine);
        let (mut symbols, mut addresses, mut ids) = (Symbols::new(machine), Vec::new(), Vec::new());
        let by_cpu = wanted.keys.contains(&SortKey::Cpu);
        let pass = Pass { callers: true, periods: true, ..Pass::new(machine) };
        batch.visit(pass, &mut |sample: &Sample<'_, 'm>| {
            let (Some(&event), who) = (places.get(sample.event), &sample.fields.identity) else {
                return;
            };
            if wanted.hidden.contains(&sample.mode) {
                return;
            }
            events[event].samples += 1;
            events[event].whole += sample.period as f64;
            if !wanted.threads.accepts_thread(who, sample.task) {
                return;
            }
            symbols.stack(sample, &mut addresses);
            let (cpu, name) = (by_cpu.then_some(who.cpu), sample.task.name.clone());
            ids.clear();
            ids.push(names.origin((event, who.pid, who.tid, cpu, name)));
            let (mut innermost, Zoom { focus, ignore }) = (None, &wanted.zoom);
            let mut is_in_focus = focus.is_empty();
            for &address in &addresses {
                let (frame, time) = (sample.frame(address), sample.time());
                let named = names.frame(frame, innermost.is_none(), time, machine, &mut symbols);
                innermost.get_or_insert(named.function);
                ids.push(named.id);
                if !wanted.zoom.is_empty() {
                    let frame = || std::slice::from_ref(&names.frames[&named.id]);
                    let test = || [focus, ignore].map(|patterns| matching(frame(), patterns)[0]);
                    match *marks.entry(named.function).or_insert_with(test) {
                        [_, true] => return,
                        [is_focus, _] => is_in_focus |= is_focus,
                    }
                }
            }
            if let Some(function) = innermost.filter(|_| is_in_focus) {
                weights.add(&ids, hash((event, function)), sample.period);
            }
        });
    }

    pub fn decay(&mut self) {
        self.weights.decay(self.events.iter_mut().map(|event| &mut event.whole));
    }

    pub fn forget_unused(&mut self) {
        self.names.forget_unused(&self.weights);
        self.marks.clear();
    }

    /// It is given once, when stripped code first has a share that matters.
    pub fn stripped_warning(&mut self, machine: &Machine) -> Option<String> {
        if self.has_warned {
            return None;
        }
        let stacks = self.weights.stacks.iter();
        let sampled = stacks.map(|(ids, it)| (&self.names.frames[&ids[1]], it.amount.samples));
        let warning = stripped_warning(sampled, machine);
        self.has_warned = warning.is_some();
        warning
    }

    pub fn model(&self, status: Status) -> Model {
        let mut samples = Samples::new(Vec::new(), self.events.clone(), status);
        let mut stacks: Vec<_> = self.weights.stacks.iter().collect();
        stacks.sort_unstable_by_key(|(ids, _)| ids[0]);
        let (mut indices, mut frames) = (FxHashMap::default(), Vec::new());
        for (ids, weight) in stacks {
            let index = |id| {
                *indices.entry(id).or_insert_with(|| {
                    frames.push(self.names.frames[id].clone());
                    frames.len() as u32 - 1
                })
            };
            let origin = &self.names.origins[&ids[0]];
            samples.add(origin.event, origin, ids[1..].iter().map(index), weight.amount);
        }
        samples.frames = frames;
        Model::new(samples, &self.wanted.keys)
    }
}
