//! What the scheduler's records say of each thread.

use prec_kernel_abi::attr::{Attr, Flags, SampleType};
use prec_kernel_abi::feature::EventDesc;
use prec_kernel_abi::record::{Record, misc, record_type};
use prec_kernel_abi::sample::{Sample, SampleId};
use prec_kernel_abi::side_band::SideBand;

use super::roles::{Known, Role, keep_one_of_each};
use crate::data::read::{Events, Recording};
use crate::event::wall;
use crate::sample::twins::are_twins;
use crate::tracepoint::Formats;

/// Changes sort by thread, and then by time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Change {
    pub tid: i32,
    pub time: u64,
    pub kind: ChangeKind,
    /// 0 where the record does not say.
    pub pid: i32,
    pub cpu: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum ChangeKind {
    /// The recorder began to watch it, and asked /proc for its state.
    Watched {
        is_asleep: bool,
    },
    Born,
    /// In a recording of `--wall`, one wake-up can be reported several times.
    Woken,
    /// It got a CPU.
    Entered,
    Execed,
    /// It has a sample of its running time.
    Sampled {
        period: u64,
    },
    /// It has a sample of the stack with which it is about to leave its CPU.
    Leaving,
    Left {
        is_preempted: bool,
    },
    Exited,
    /// Tracepoints know it by another id, since it was recorded inside a pid namespace.
    Aliased {
        outer_tid: i32,
    },
    /// The recorder stopped watching. It is not of any thread.
    Stopped,

    // Only [`Decoder::detailed`] gives the rest.
    /// In place of `Left` and `Entered`. `state` is the low byte of the tracepoint's.
    Switched {
        state: u8,
        next: i32,
    },
    /// In place of `Woken`, and of the thread that was running. `event` is the one that says so.
    Woke {
        woken: i32,
        event: u16,
    },
    /// It sent a thread to another CPU.
    Moved {
        moved: i32,
        from: u16,
        to: u16,
    },
    /// The kernel added to its run time.
    Ran {
        time: u64,
    },
    /// The ring of the CPU had no room for some records.
    Lost {
        count: u64,
    },
    /// A sample is damaged, or of no listed event.
    Unreadable,
}

/// Most of the scheduler's samples have nothing of varying size before their raw data, and
/// decoding all of one takes as long as the rest of its way.
#[inline(always)]
fn identity_and_raw<'a>(body: &'a [u8], attr: &Attr) -> Option<(SampleId, &'a [u8])> {
    const WORDS: SampleType =
        SampleId::FIELDS.union(SampleType::IP).union(SampleType::ADDR).union(SampleType::PERIOD);
    let fields = attr.sample_type;
    if fields - WORDS != SampleType::RAW {
        return Sample::decode(body, attr).ok().map(|it| (it.identity, it.raw));
    }
    let rest = body.get(8 * (fields & WORDS).bits().count_ones() as usize..)?;
    let (size, raw) = rest.split_first_chunk()?;
    Some((
        SampleId::from_sample(body, fields).ok()?,
        raw.get(..u32::from_le_bytes(*size) as usize)?,
    ))
}

pub(crate) struct Decoder<'r> {
    events: &'r Events,
    roles: Vec<Role>,
    /// The event whose records of context switches count.
    switches: Option<usize>,
    is_detailed: bool,
}

impl<'r> Decoder<'r> {
    pub fn of(recording: &'r Recording) -> Self {
        let events = recording.events();
        let formats = Formats::of(recording);
        let wall = events.iter().position(wall::is);
        let has_switches = |event: &EventDesc| event.attr.flags.contains(Flags::CONTEXT_SWITCH);
        let role = |(index, event): (usize, &EventDesc)| match wall {
            Some(wall) if index == wall => Role::Wall,
            Some(_) if is_clock(events, index) => Role::Clock,
            _ => Role::of_tracepoint(event, &formats).unwrap_or(Role::Nothing),
        };
        let roles = events.iter().enumerate().map(role).collect();
        let switches = wall.or_else(|| events.iter().position(has_switches));
        Self { events, roles, switches, is_detailed: false }
    }

    /// One that gives all that each tracepoint says, for those who show single changes. A switch
    /// can then be reported both by its tracepoint and by its records.
    pub fn detailed(recording: &'r Recording) -> Self {
        let mut this = Self { is_detailed: true, ..Self::of(recording) };
        keep_one_of_each(&mut this.roles);
        this
    }

    pub fn known(&self) -> Known {
        Known::of(&self.roles, self.switches)
    }

    pub fn has_switch_records(&self) -> bool {
        self.switches.is_some()
    }

    /// The thread that a sample says was woken, by the id that tracepoints use.
    pub fn woken_in(&self, event: usize, raw: &[u8]) -> Option<i32> {
        let Role::Waking { woken, .. } = self.roles[event] else { return None };
        Some(woken.read(raw)? as i32)
    }

    /// Appends what a record says, and gives its time.
    #[inline]
    pub fn decode(&self, record: Record, changes: &mut Vec<Change>) -> u64 {
        let event = self.events.index_of(record);
        if self.is_detailed && record.header.record_type == record_type::SAMPLE {
            return event
                .and_then(|event| self.decode_detail(record, event, changes))
                .unwrap_or_else(|| {
                    changes.push(Change {
                        tid: 0,
                        time: 0,
                        kind: ChangeKind::Unreadable,
                        pid: 0,
                        cpu: 0,
                    });
                    0
                });
        }
        let identity @ SampleId { pid, tid, time, cpu, .. } =
            self.events.identity_in(record, event);
        let mut push = |pid, tid, kind| changes.push(Change { tid, time, kind, pid, cpu });
        let (bits, is_switches) = (record.header.misc, event == self.switches);
        match record.header.record_type {
            record_type::SAMPLE => {
                event.and_then(|event| self.decode_sample(record, event, identity, push));
            }
            record_type::SWITCH | record_type::SWITCH_CPU_WIDE => {
                let is_preempted = bits & misc::SWITCH_OUT_PREEMPT != 0;
                // Only the recorder writes these in the name of an event that has none.
                let is_made_up = event
                    .is_some_and(|it| !self.events[it].attr.flags.contains(Flags::CONTEXT_SWITCH));
                match bits & misc::SWITCH_OUT {
                    _ if is_made_up => {
                        push(pid, tid, ChangeKind::Watched { is_asleep: !is_preempted })
                    }
                    _ if !is_switches => {}
                    0 => push(pid, tid, ChangeKind::Entered),
                    _ => push(pid, tid, ChangeKind::Left { is_preempted }),
                }
            }
            _ if time == 0 => {}
            record_type::LOST if self.is_detailed => {
                if let Ok(Some(SideBand::Lost { count, .. })) = SideBand::decode(record) {
                    push(0, 0, ChangeKind::Lost { count });
                }
            }
            record_type::LOST_SAMPLES if is_switches => push(0, 0, ChangeKind::Stopped),
            record_type::FORK | record_type::EXIT | record_type::COMM => {
                match SideBand::decode(record).ok().flatten() {
                    Some(SideBand::Fork { task, synthetic: false }) => {
                        push(task.pid, task.tid, ChangeKind::Born)
                    }
                    Some(SideBand::Exit(task)) => push(task.pid, task.tid, ChangeKind::Exited),
                    Some(SideBand::Comm(it)) if it.exec => push(it.pid, it.tid, ChangeKind::Execed),
                    _ => {}
                }
            }
            _ => {}
        }
        time
    }

    #[inline]
    fn decode_sample(
        &self,
        record: Record,
        event: usize,
        SampleId { pid, tid, .. }: SampleId,
        mut push: impl FnMut(i32, i32, ChangeKind),
    ) -> Option<()> {
        let fields = || Sample::decode(record.body(), &self.events[event].attr).ok();
        let mut note_alias = |outer_tid: i64| {
            if outer_tid != i64::from(tid) && tid > 0 {
                push(pid, tid, ChangeKind::Aliased { outer_tid: outer_tid as i32 });
            }
        };
        match self.roles[event] {
            Role::Nothing | Role::Runtime { .. } | Role::Migration { .. } => {}
            Role::Clock => push(pid, tid, ChangeKind::Sampled { period: fields()?.period }),
            Role::Wall => push(pid, tid, ChangeKind::Leaving),
            Role::Waking { own, woken, .. } => {
                let raw = fields()?.raw;
                note_alias(own.read(raw)?);
                push(0, woken.read(raw)? as i32, ChangeKind::Woken);
            }
            Role::Ids { own } | Role::Switch { previous: own, .. } => {
                note_alias(own.read(fields()?.raw)?)
            }
        }
        Some(())
    }

    /// Gives the sample's time.
    #[inline]
    fn decode_detail(
        &self,
        record: Record,
        event: usize,
        changes: &mut Vec<Change>,
    ) -> Option<u64> {
        let (SampleId { pid, tid, time, cpu, .. }, raw) =
            identity_and_raw(record.body(), &self.events[event].attr)?;
        let mut push = |pid, tid, kind| changes.push(Change { tid, time, kind, pid, cpu });
        // A thread outside the pid namespace has the id 0, and one that is exiting has -1.
        let mut note_alias = |outer_tid: i64| {
            if outer_tid != i64::from(tid) && tid >= 0 {
                push(pid, tid, ChangeKind::Aliased { outer_tid: outer_tid as i32 });
            }
        };
        match self.roles[event] {
            Role::Nothing | Role::Clock => {}
            Role::Wall => push(pid, tid, ChangeKind::Leaving),
            Role::Ids { own } => note_alias(own.read(raw)?),
            Role::Waking { own, woken, .. } => {
                note_alias(own.read(raw)?);
                let woken = woken.read(raw)? as i32;
                push(pid, tid, ChangeKind::Woke { woken, event: event as u16 });
            }
            Role::Switch { previous, state, next } => {
                let (previous, state, next) =
                    (previous.read(raw)?, state.read(raw)?, next.read(raw)?);
                note_alias(previous);
                push(
                    pid,
                    previous as i32,
                    ChangeKind::Switched { state: state as u8, next: next as i32 },
                );
            }
            Role::Runtime { thread, time } => {
                push(0, thread.read(raw)? as i32, ChangeKind::Ran { time: time.read(raw)? as u64 });
            }
            Role::Migration { thread, from, to } => {
                let (from, to) = (from.read(raw)? as u16, to.read(raw)? as u16);
                push(pid, tid, ChangeKind::Moved { moved: thread.read(raw)? as i32, from, to });
            }
        }
        Some(time)
    }
}

/// In a recording of `--wall`, whether an event samples the running time.
pub(in crate::sample) fn is_clock(events: &Events, index: usize) -> bool {
    let [first, event] = [&events[0], &events[index]].map(|it| (it.name.as_str(), &it.attr));
    index == 0 || are_twins(first, event)
}
