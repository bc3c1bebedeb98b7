//! A recording, seen as a trace of the scheduler: what it can tell, and in which order to read it.

use prec_kernel_abi::Cursor;
use prec_kernel_abi::attr::event_type::TRACEPOINT;
use prec_kernel_abi::attr::{Flags, SampleType};
use prec_kernel_abi::feature::bit;
use prec_kernel_abi::record::record_type;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::order::Turn;
use crate::data::read::{Chunk, ChunkBuffer, Events, Recording};
use crate::error::{Error, ErrorKind, Result};
use crate::escape::printable_path;
use crate::sample::has_call_chains;
use crate::sample::schedule::{ChangeKind, Decoder, Known};

/// No kernel has more, so a sample that names a higher one is damaged.
pub(super) const MAX_CPUS: u32 = 8192;

pub(crate) struct Trace<'r> {
    pub(super) recording: &'r Recording,
    pub(super) decoder: Decoder<'r>,
    pub(super) known: Known,
    pub(super) turns: Vec<Turn>,
    /// Events follow some threads, and say nothing of the others or of the idle task.
    pub(super) follows_threads: bool,
    /// The recorded command is watched from its `exec` on.
    pub(super) starts_at_exec: bool,
    /// If the recorder ran in a pid namespace: each id by the one that tracepoints use.
    pub(super) inner_tids: Option<FxHashMap<i32, i32>>,
    /// How many CPUs there are to show. It is `None` if switches do not say where they happened.
    pub cpus: Option<u32>,
}

/// What a first look at a chunk shows.
#[derive(Default)]
struct Survey {
    earliest: u64,
    /// At least this many exist.
    cpus: u32,
    follows_threads: bool,
    /// Each outer id, with the inner one, or 0 for a thread that has none.
    aliases: FxHashMap<i32, i32>,
}

impl<'r> Trace<'r> {
    /// Refuses a recording that does not say when threads ran.
    pub fn of(recording: &'r Recording) -> Result<Self> {
        let (decoder, events) = (Decoder::detailed(recording), recording.events());
        let known = decoder.known();
        let Some(switches) = known.switches else { return Err(no_switches(recording)) };
        let fields = events[switches].attr.sample_type;
        if !fields.contains(SampleType::TIME | SampleType::TID) {
            let cause = "the recording's context switches have no times";
            return Err(Error::new(ErrorKind::InvalidData, cause).remedy(RECORD));
        }
        let survey = |buffer: &mut _, chunk| survey(recording, &decoder, chunk, buffer);
        let chunks = recording.chunks().par_iter();
        let surveys: Vec<_> = chunks.map_init(ChunkBuffer::default, survey).collect();
        let surveys = surveys.into_iter().collect::<Result<Vec<_>>>()?;
        let mut turns: Vec<_> = surveys.iter().map(|it| it.earliest).zip(0..).collect();
        turns.sort_unstable();
        let aliases = || surveys.iter().flat_map(|it| &it.aliases).map(|(&a, &b)| (a, b));
        let inner_tids = aliases().next().map(|_| aliases().filter(|it| it.1 > 0).collect());
        let counts = recording.features().raw(bit::NRCPUS).map(|it| Cursor::new(it).read());
        let [present, _]: [u32; 2] = counts.and_then(Result::ok).unwrap_or_default();
        let cpus = surveys.iter().map(|it| it.cpus).fold(present.min(MAX_CPUS), u32::max);
        Ok(Self {
            recording,
            decoder,
            known,
            turns,
            follows_threads: surveys.iter().any(|it| it.follows_threads),
            starts_at_exec: events.iter().enumerate().any(|(index, event)| {
                event.attr.flags.contains(Flags::ENABLE_ON_EXEC) && !events.is_tracking(index)
            }),
            inner_tids,
            cpus: fields.contains(SampleType::CPU).then_some(cpus),
        })
    }

    /// Whether each switch says why its thread left, and which one came next.
    pub fn has_switch_fields(&self) -> bool {
        self.known.has_switch_fields
    }

    pub fn has_wake_ups(&self) -> bool {
        self.known.waking_events > 0
    }

    pub fn has_call_chains(&self) -> bool {
        let event = self.known.stacks.map(|event| &self.recording.events()[event]);
        event.is_some_and(has_call_chains)
    }
}

const RECORD: &str = "record with `prec sched record` or `prec --wall`";

fn no_switches(recording: &Recording) -> Error {
    let path = printable_path(recording.path());
    let has_tracepoints = recording.events().iter().any(|it| it.attr.event_type == TRACEPOINT);
    let cause = if has_tracepoints && recording.features().raw(bit::TRACING_DATA).is_none() {
        format!("{path} lacks the formats of its tracepoints, so their fields cannot be read")
    } else {
        format!("{path} has no scheduler events: neither sched:sched_switch nor context switches")
    };
    Error::new(ErrorKind::InvalidData, cause).remedy(RECORD)
}

/// Where a sample's time is, if that is the same for all events.
fn time_offset(events: &Events) -> Option<usize> {
    let front = SampleType::IDENTIFIER | SampleType::IP | SampleType::TID | SampleType::TIME;
    let fields = events[0].attr.sample_type & front;
    let is_shared = events.iter().all(|event| event.attr.sample_type & front == fields);
    (is_shared && fields.contains(SampleType::TIME))
        .then(|| 8 * (fields.bits().count_ones() as usize - 1))
}

fn survey(
    recording: &Recording,
    decoder: &Decoder,
    chunk: &Chunk,
    buffer: &mut ChunkBuffer,
) -> Result<Survey> {
    let (mut this, events) =
        (Survey { earliest: u64::MAX, ..Survey::default() }, recording.events());
    let (mut changes, mut has_own_ids, time_offset) = (Vec::new(), false, time_offset(events));
    recording.read_records(chunk, buffer, |record| {
        if has_own_ids
            && record.header.record_type == record_type::SAMPLE
            && let Some(time) = time_offset.and_then(|at| record.body().get(at..)?.first_chunk())
        {
            return this.earliest = this.earliest.min(u64::from_le_bytes(*time));
        }
        let identity = events.identity(record);
        // Records that were made up at the start have no time, and are no changes.
        if identity.time != 0 {
            this.earliest = this.earliest.min(identity.time);
        }
        if identity.cpu < MAX_CPUS {
            this.cpus = this.cpus.max(identity.cpu + 1);
        }
        if record.header.record_type == record_type::SWITCH && !this.follows_threads {
            // The recorder makes some up, also for the whole system.
            let event = events.index_of(record).map(|event| &events[event].attr);
            this.follows_threads = event.is_some_and(|it| it.flags.contains(Flags::CONTEXT_SWITCH));
        }
        if has_own_ids {
            return;
        }
        decoder.decode(record, &mut changes);
        // One tracepoint that calls a thread by the id that it has here shows that they all do.
        has_own_ids = this.aliases.is_empty()
            && identity.tid > 0
            && matches!(changes[..], [it] if matches!(it.kind, ChangeKind::Switched { .. } | ChangeKind::Woke { .. }));
        for change in changes.drain(..) {
            if let ChangeKind::Aliased { outer_tid } = change.kind {
                this.aliases.insert(outer_tid, change.tid);
            }
        }
    })?;
    Ok(this)
}
