//! The texts that a history's lines take from samples: callers, and the names of other threads.
//! Each distinct one is made once on each thread.

use prec_kernel_abi::feature::EventDesc;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::history::Moment;
use super::trace::Trace;
use crate::error::Result;
use crate::process::Name;
use crate::sample::{Address, Machine, Pass, Sample, Symbols, UNKNOWN, Visitor};
use crate::tracepoint::{Formats, TraceField};

/// Every thread leaves a CPU through these, so perf does not show them.
const SCHEDULER: [&str; 3] = ["__schedule", "schedule", "preempt_schedule"];

#[derive(Clone, Copy)]
pub(crate) struct Wanted {
    /// How many functions of each stack.
    pub callers: usize,
    /// The name of the thread that each switch gives the CPU to.
    pub next_names: bool,
    /// The name of the thread that each wake-up is for.
    pub woken_names: bool,
}

/// Each list is in order.
#[derive(Default)]
pub(crate) struct Details {
    callers: Vec<(Moment, Name)>,
    names: Vec<(Moment, Name)>,
}

struct Collector<'m> {
    details: Details,
    /// The event whose samples have the stacks, and how many functions to show of them.
    stacks: Option<(usize, usize)>,
    /// By event.
    name_fields: &'m [Option<TraceField<'m>>],
    symbols: Symbols<'m>,
    names: FxHashSet<Name>,
    /// By the addresses, each with the version of its address space.
    texts: FxHashMap<Vec<(u64, u64)>, Name>,
    key: Vec<(u64, u64)>,
}

impl Details {
    /// Reads nothing, and asks for no machine, if the recording has nothing that is wanted.
    /// Also gives the warnings about symbols.
    pub fn of(
        trace: &Trace,
        wanted: Wanted,
        machine: impl FnOnce() -> Result<Machine>,
    ) -> Result<(Self, Vec<String>)> {
        let recording = trace.recording;
        let stacks = trace.known.stacks.filter(|_| wanted.callers > 0 && trace.has_call_chains());
        // Side-band records name every thread of the whole system.
        let woken_names = wanted.woken_names && trace.follows_threads;
        if stacks.is_none() && !wanted.next_names && !woken_names {
            return Ok(Default::default());
        }
        let formats = Formats::of(recording);
        let name_field = |event: &EventDesc| {
            let name = match event.name.strip_prefix("sched:sched_")? {
                it if it.starts_with("switch") && wanted.next_names => "next_comm",
                it if it.starts_with("wak") && woken_names => "comm",
                _ => return None,
            };
            formats.fields(event.attr.config).find(|field| field.name() == name)
        };
        let name_fields: Vec<_> = recording.events().iter().map(name_field).collect();
        let machine = &machine()?;
        let start = || Collector {
            details: Self::default(),
            stacks: stacks.map(|event| (event, wanted.callers)),
            name_fields: &name_fields,
            symbols: Symbols::new(machine),
            names: FxHashSet::default(),
            texts: FxHashMap::default(),
            key: Vec::new(),
        };
        let pass = Pass { callers: stacks.is_some(), ..Pass::new(machine) };
        let mut this = Self::default();
        for Collector { details, .. } in pass.in_parallel(recording, start, |_| ())?.visitors {
            this.callers.extend(details.callers);
            this.names.extend(details.names);
        }
        this.callers.par_sort_unstable();
        this.names.par_sort_unstable();
        Ok((this, machine.symbolizer.warnings().iter().map(ToString::to_string).collect()))
    }

    /// The functions through which a thread left its CPU, innermost first, as one line.
    pub fn callers(&self, sampled: Moment) -> Option<&[u8]> {
        find(&self.callers, sampled)
    }

    /// What a switch calls the next thread, or a wake-up the woken one.
    pub fn name(&self, sampled: Moment) -> Option<&[u8]> {
        find(&self.names, sampled)
    }
}

fn find(texts: &[(Moment, Name)], moment: Moment) -> Option<&[u8]> {
    Some(&texts[texts.binary_search_by_key(&moment, |it| it.0).ok()?].1)
}

impl<'m> Visitor<'m> for Collector<'m> {
    fn visit(&mut self, sample: &Sample<'_, 'm>) {
        let moment = (sample.time(), sample.fields.identity.cpu);
        if let Some(name) =
            self.name_fields[sample.event].and_then(|it| it.bytes(sample.fields.raw))
        {
            if !self.names.contains(name) {
                self.names.insert(name.into());
            }
            self.details.names.extend(self.names.get(name).map(|name| (moment, name.clone())));
        }
        if let Some((_, depth)) = self.stacks.filter(|&(event, _)| event == sample.event) {
            let callers = self.callers(sample, depth);
            self.details.callers.push((moment, callers));
        }
    }
}

impl<'m> Collector<'m> {
    fn callers(&mut self, sample: &Sample<'_, 'm>, depth: usize) -> Name {
        let addresses = || sample.call_chain().take(depth.saturating_add(SCHEDULER.len()));
        self.key.clear();
        self.key.extend(addresses().map(|it: Address| (it.value, sample.version_of(it))));
        if let Some(text) = self.texts.get(&self.key) {
            return text.clone();
        }
        let (mut names, mut is_lasting) = (Vec::new(), true);
        for frame in addresses().map(|address| sample.frame(address)) {
            is_lasting &= !self.symbols.changes_over_time(frame);
            let name = self.symbols.name(frame, sample.time()).unwrap_or(UNKNOWN);
            if names.len() < depth && !SCHEDULER.contains(&name) {
                names.push(name.to_owned());
            }
        }
        let text = Name::from(names.join(" <- ").as_bytes());
        if is_lasting {
            self.texts.insert(self.key.clone(), text.clone());
        }
        text
    }
}
