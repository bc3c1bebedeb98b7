//! What is known of each sample, with every text made once.

use prec_kernel_abi::attr::SampleType;
use rustc_hash::FxHashMap;

use crate::export::code::name_of;
use crate::profile::{Event, Frame, Profile, Stack, Tick};

pub(super) struct Table<'a> {
    pub profile: &'a Profile,
    /// By the index of a frame.
    pub code: Vec<Code<'a>>,
}

pub(super) struct Code<'a> {
    pub frame: &'a Frame,
    pub function: std::borrow::Cow<'a, str>,
    pub build_id: Option<String>,
}

pub(super) struct Process {
    pub name: String,
    pub build_id: Option<String>,
}

/// Some samples of one event.
pub(super) struct Rows<'a> {
    event: &'a Event,
    ticks: &'a [Tick],
    processes: Vec<Process>,
    process_of: Vec<usize>,
}

#[derive(Clone, Copy)]
pub(super) struct Row<'a> {
    pub table: &'a Table<'a>,
    pub event: &'a Event,
    pub tick: &'a Tick,
    pub stack: &'a Stack,
    pub process: &'a Process,
}

impl<'a> Table<'a> {
    pub fn of(profile: &'a Profile) -> Self {
        let code = profile.frames().iter().map(|frame| {
            let build_id = frame.object.as_deref().and_then(|object| object.build_id);
            Code { frame, function: name_of(frame), build_id: build_id.map(|id| id.to_string()) }
        });
        Self { profile, code: code.collect() }
    }

    pub fn rows<'r>(&self, event: &'r Event, ticks: &'r [Tick]) -> Rows<'r> {
        let (mut processes, mut known) = (Vec::new(), FxHashMap::default());
        let process_of = ticks.iter().map(|tick| {
            let pid = event.stacks[tick.stack as usize].origin.pid;
            let life = self.profile.lives.at(pid, tick.real_time());
            *known.entry((pid, life.start)).or_insert_with(|| {
                let build_id = life.program.flatten();
                let name = life.name.clone();
                processes.push(Process { name, build_id: build_id.map(|id| id.to_string()) });
                processes.len() - 1
            })
        });
        let process_of = process_of.collect();
        Rows { event, ticks, processes, process_of }
    }
}

impl<'a> Rows<'a> {
    pub fn iter(&'a self, table: &'a Table) -> impl Iterator<Item = Row<'a>> {
        let event = self.event;
        self.ticks.iter().zip(&self.process_of).map(move |(tick, &process)| {
            let stack = &event.stacks[tick.stack as usize];
            Row { table, event, tick, stack, process: &self.processes[process] }
        })
    }
}

impl<'a> Row<'a> {
    pub fn innermost(self) -> &'a Code<'a> {
        &self.table.code[self.stack.frames[0] as usize]
    }

    pub fn has(self, field: SampleType) -> bool {
        self.event.attr.sample_type.contains(field)
    }
}
