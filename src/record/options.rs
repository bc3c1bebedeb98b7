//! What a recording should be.

use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use prec_kernel_abi::attr::{BranchSampleType, Flags, ReadFormat, SampleType};

use super::drain::DrainLayout;
use super::stage::Stage;
use super::target::Target;
use crate::error::Result;
use crate::event::{self, CallGraph, Group, Rate};

/// The settings of a recording.
#[derive(Clone, Debug)]
pub struct Options {
    pub(crate) capture: Capture,
    pub(crate) storage: Storage,
    /// How long to record, counted from the start.
    pub(crate) duration: Option<Duration>,
    /// When to enable and disable the events, in order.
    pub(crate) schedule: Vec<Switch>,
    /// Events that are not recorded, and end a piece when they happen.
    pub(crate) triggers: Vec<Group>,
    /// The `SCHED_FIFO` priority of the recorder's threads.
    pub(crate) real_time: Option<u8>,
    /// Makes [`Capture::stage`], of which each recording needs its own.
    pub(crate) stage_maker: Option<StageMaker>,
}

pub(crate) type StageMaker = fn(&Capture) -> Arc<dyn Stage>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Switch {
    /// Counted from the start.
    pub after: Duration,
    pub enabled: bool,
}

/// What to ask of the kernel.
#[derive(Clone, Debug)]
pub(crate) struct Capture {
    pub target: Target,
    /// The running descendants of the target's processes belong to it too.
    pub with_children: bool,
    /// `cycles` if there are none.
    pub groups: Vec<Group>,
    /// The cgroup of each event in turn. A single one applies to all.
    pub cgroups: Vec<String>,
    /// Without it, each event has its own default.
    pub rate: Option<Rate>,
    /// Refuse a frequency above the kernel's limit, instead of lowering it.
    pub strict_frequency: bool,
    pub call_graph: CallGraph,
    /// Sample fields beyond those that the other settings imply.
    pub fields: SampleType,
    /// Sample fields to leave out, although other settings imply them.
    pub omitted_fields: SampleType,
    /// The events only count.
    pub no_samples: bool,
    /// Whether to record mappings that hold no code. By default, data addresses decide.
    pub data_mappings: Option<bool>,
    /// Each record is drained as soon as it is in its ring.
    pub unbuffered: bool,
    /// A ring's records are held back until there are this many bytes.
    pub least_write: usize,
    pub layout: DrainLayout,
    pub synthesis: Synthesis,
    /// Attribute flags to add to every event.
    pub flags: Flags,
    pub read_format: ReadFormat,
    pub branches: BranchSampleType,
    pub user_registers: u64,
    pub intr_registers: u64,
    pub only: Option<Level>,
    pub clock: Option<i32>,
    pub namespaces: bool,
    pub context_switches: bool,
    /// A ring for each thread, not for each CPU.
    pub per_thread: bool,
    /// Bytes in each sample ring: a power of two. Without it, the size follows the data rate.
    pub ring_size: Option<usize>,
    /// The same for each side-band ring.
    pub tracking_ring_size: Option<usize>,
    /// Rings keep only their newest samples, until they are dumped.
    pub overwrite: bool,
    pub start_disabled: bool,
    /// Also record where threads block.
    pub off_cpu: bool,
    /// Account for every moment of each thread.
    pub wall: bool,
    /// With `wall`, it overrides `call_graph` for the stacks of waits.
    pub wait_call_graph: Option<CallGraph>,
    /// What unwinds copies of the stack before they reach the sink.
    pub stage: Option<Arc<dyn Stage>>,
    /// Gets a copy of side-band records as soon as the kernel writes them, unless it is full.
    pub side_band_listener: Option<crossbeam_channel::Sender<Vec<u8>>>,
}

/// What to describe of the things that were there before the recording.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Synthesis {
    pub threads: bool,
    /// Only together with threads.
    pub mappings: bool,
    pub cgroups: bool,
    pub bpf_programs: bool,
    /// Processes and cgroups are described as they are when a piece ends, and not at the start.
    pub at_end: bool,
}

impl Synthesis {
    pub const ALL: Self =
        Self { threads: true, mappings: true, cgroups: true, bpf_programs: true, at_end: false };
    pub const NOTHING: Self = Self {
        threads: false,
        mappings: false,
        cgroups: false,
        bpf_programs: false,
        at_end: false,
    };
}

/// A privilege level that every event is confined to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Level {
    User,
    Kernel,
}

/// Where and how to write.
#[derive(Clone, Debug, Default)]
pub(crate) struct Storage {
    pub path: PathBuf,
    pub directory: bool,
    pub compression: Option<i32>,
    /// Stop when the recording, or its current piece, has this many bytes.
    pub max_size: Option<u64>,
    /// The most memory for samples that wait for a stalled file, if not the default.
    pub max_backlog: Option<usize>,
    pub rotation: Option<Rotation>,
    /// The finished recording has the time added to its name, as a piece has.
    pub timestamped: bool,
    /// Keep only this many finished pieces.
    pub max_pieces: Option<usize>,
    /// What the header gives as the recorder's command line.
    pub command_line: Vec<OsString>,
}

/// When to finish a piece and start the next. Each kind also does so on request.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Rotation {
    OnRequest,
    AtSize(u64),
    Every(Duration),
}

impl Capture {
    pub fn new(target: Target) -> Self {
        Self {
            target,
            with_children: false,
            groups: Vec::new(),
            cgroups: Vec::new(),
            rate: None,
            strict_frequency: false,
            call_graph: CallGraph::None,
            fields: SampleType::empty(),
            omitted_fields: SampleType::empty(),
            no_samples: false,
            data_mappings: None,
            unbuffered: false,
            least_write: 0,
            layout: DrainLayout::default(),
            synthesis: Synthesis::ALL,
            flags: Flags::empty(),
            read_format: ReadFormat::empty(),
            branches: BranchSampleType::empty(),
            user_registers: 0,
            intr_registers: 0,
            only: None,
            clock: None,
            namespaces: false,
            context_switches: false,
            per_thread: false,
            ring_size: None,
            tracking_ring_size: None,
            overwrite: false,
            start_disabled: false,
            off_cpu: false,
            wall: false,
            wait_call_graph: None,
            stage: None,
            side_band_listener: None,
        }
    }

    /// Puts all events into one group; with several core types, into one group for each.
    pub fn merge_groups(&mut self) {
        let mut merged: Vec<Group> = Vec::new();
        for event in self.groups.drain(..).flat_map(|group| group.events) {
            let fits = |group: &&mut Group| {
                let mut confined = group.events.iter().filter_map(|it| it.cpus.as_ref());
                event.cpus.as_ref().is_none_or(|cpus| confined.all(|it| it == cpus))
            };
            match merged.iter_mut().find(fits) {
                Some(group) => group.events.push(event),
                None => merged.push(event.into()),
            }
        }
        self.groups = merged;
    }
}

impl Options {
    /// Records `target` to `output`, which is a directory if it ends in a slash. The default
    /// event is `cycles`, or `cpu-clock` without a PMU, at 4,000 samples a second.
    pub fn new(target: Target, output: impl Into<PathBuf>) -> Self {
        let command_line = std::env::args_os().collect();
        let storage = Storage { path: output.into(), command_line, ..Storage::default() };
        Self {
            capture: Capture::new(target),
            storage,
            duration: None,
            schedule: Vec::new(),
            triggers: Vec::new(),
            real_time: None,
            stage_maker: None,
        }
    }

    /// Adds events, in the syntax of `prec -e`.
    pub fn events(mut self, events: &str) -> Result<Self> {
        self.capture.groups.extend(event::parse(events)?);
        Ok(self)
    }

    /// Sets how often to sample.
    #[must_use]
    pub fn rate(mut self, rate: Rate) -> Self {
        self.capture.rate = Some(rate);
        self
    }

    /// Sets how samples record the stack.
    #[must_use]
    pub fn call_graph(mut self, call_graph: CallGraph) -> Self {
        self.capture.call_graph = call_graph;
        self
    }

    /// Compresses samples with zstd, at a level from 1 to 22.
    #[must_use]
    pub fn compression(mut self, level: i32) -> Self {
        self.storage.compression = Some(level);
        self
    }

    /// Stops the recording after this long.
    #[must_use]
    pub fn duration(mut self, duration: Duration) -> Self {
        self.duration = Some(duration);
        self
    }
}
