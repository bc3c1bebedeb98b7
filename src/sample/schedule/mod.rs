//! When each thread was running, waiting for a CPU, or blocked.
//!
//! It comes from the records of context switches. Without the tracepoints of wake-ups, a thread
//! counts as blocked until it runs.

mod changes;
mod roles;
mod spans;

use prec_kernel_abi::attr::Flags;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

pub(super) use self::changes::is_clock;
pub(crate) use self::changes::{Change, ChangeKind, Decoder};
pub(crate) use self::roles::Known;
use self::spans::spans_of;
pub(crate) use self::spans::{Span, State};
use crate::data::read::{ChunkBuffer, NO_REAL_TIME, Recording};
use crate::error::Result;

/// The threads that had one id, one after the other.
pub(crate) struct ThreadSchedule {
    pub pid: i32,
    pub tid: i32,
    /// In order. None is empty.
    pub spans: Vec<Span>,
    /// With `--wall`, the time and the period of each sample of its running time.
    pub samples: Vec<(u64, u64)>,
}

#[derive(Default)]
pub(crate) struct Schedule {
    /// By id. The idle task is not among them.
    pub threads: Vec<ThreadSchedule>,
    /// Inside a pid namespace, each thread's id by the one that tracepoints use.
    inner_tids: FxHashMap<i32, i32>,
}

impl Schedule {
    /// Gives `None`, and reads nothing, if the recording has no records of context switches.
    pub fn of(recording: &Recording) -> Result<Option<Self>> {
        let decoder = Decoder::of(recording);
        if !decoder.has_switch_records() {
            return Ok(None);
        }
        let of_chunk = |buffer: &mut ChunkBuffer, chunk| {
            let (mut changes, mut newest) = (Vec::new(), 0);
            recording.read_records(chunk, buffer, |record| {
                let time = decoder.decode(record, &mut changes);
                newest = if time < NO_REAL_TIME { time.max(newest) } else { newest };
            })?;
            Ok((changes, newest))
        };
        let parts = recording.chunks().par_iter().map_init(ChunkBuffer::default, of_chunk);
        let (parts, newest): (Vec<_>, Vec<_>) = parts.collect::<Result<_>>()?;
        let mut changes = Vec::with_capacity(parts.iter().map(Vec::len).sum());
        parts.into_iter().for_each(|part| changes.extend(part));
        let has_command = recording.events()[0].attr.flags.contains(Flags::ENABLE_ON_EXEC);
        Ok(Some(Self::from_changes(changes, newest.into_iter().max().unwrap_or(0), has_command)))
    }

    fn from_changes(mut changes: Vec<Change>, newest: u64, has_command: bool) -> Self {
        let (mut this, mut starts, mut stops) = (Self::default(), Vec::new(), vec![newest]);
        for change in &changes {
            match change.kind {
                ChangeKind::Stopped => stops.push(change.time),
                ChangeKind::Watched { .. } => starts.push(change.time),
                ChangeKind::Aliased { outer_tid } => {
                    _ = this.inner_tids.insert(outer_tid, change.tid)
                }
                _ => {}
            }
        }
        starts.extend((has_command || starts.is_empty()).then_some(0));
        starts.sort_unstable();
        stops.sort_unstable();
        let is_watched = |time| {
            let last =
                |times: &[u64]| times[..times.partition_point(|&it| it < time)].last().copied();
            last(&starts) > last(&stops)
        };
        changes.retain_mut(|change| {
            if change.kind == ChangeKind::Woken {
                change.tid = this.inner_tid(change.tid).unwrap_or(0);
            }
            // The tracking event reports these also while the others are off.
            let is_tracked = matches!(change.kind, ChangeKind::Born | ChangeKind::Execed);
            change.tid > 0 && (!is_tracked || is_watched(change.time))
        });
        changes.par_sort_unstable();
        let mut execs: Vec<_> = changes.iter().filter(|it| it.kind == ChangeKind::Execed).collect();
        // A command can be over before it has a sample or a switch.
        let command =
            execs.iter().min_by_key(|exec| exec.time).filter(|_| has_command).map(|exec| exec.tid);
        execs.retain(|exec| exec.pid == exec.tid);
        let thread = |changes: &[Change]| {
            let tid = changes[0].tid;
            let pid = changes.iter().map(|it| it.pid).rfind(|&pid| pid > 0).unwrap_or(tid);
            // Threads that are not targets can be woken, and be tracked for their mappings.
            if command != Some(tid) && !changes.iter().any(|it| shows_a_target(it.kind)) {
                return None;
            }
            let mut spans = spans_of(changes, &stops);
            if let Some(last) = spans.last_mut().filter(|_| tid != pid) {
                // A thread that calls exec goes on under its process's id, with no record of exit.
                let later = execs.partition_point(|it| (it.tid, it.time) <= (pid, last.start));
                let exec = execs.get(later).filter(|exec| exec.tid == pid);
                last.end = exec.map_or(last.end, |exec| exec.time.min(last.end));
            }
            let sample = |change: &Change| match change.kind {
                ChangeKind::Sampled { period } => Some((change.time, period)),
                _ => None,
            };
            let samples = changes.iter().filter_map(sample).collect();
            (!spans.is_empty()).then_some(ThreadSchedule { pid, tid, spans, samples })
        };
        this.threads = changes.par_chunk_by(|a, b| a.tid == b.tid).filter_map(thread).collect();
        this
    }

    #[inline]
    pub fn thread(&self, tid: i32) -> Option<&ThreadSchedule> {
        self.threads.get(self.threads.binary_search_by_key(&tid, |it| it.tid).ok()?)
    }

    /// The id of the thread that a tracepoint names.
    pub fn inner_tid(&self, tid: i32) -> Option<i32> {
        if self.inner_tids.is_empty() { Some(tid) } else { self.inner_tids.get(&tid).copied() }
    }
}

fn shows_a_target(kind: ChangeKind) -> bool {
    use ChangeKind::{Entered, Left, Sampled, Watched};
    matches!(kind, Watched { .. } | Entered | Sampled { .. } | Left { .. })
}
