//! How long threads were blocked.
//!
//! The `off-cpu` event takes a sample whenever a thread leaves a CPU. The records of context
//! switches say whether it blocked, and when it ran again. That time becomes the sample's period.

use prec_kernel_abi::record::{Record, misc, record_type};
use prec_kernel_abi::sample::Sample;
use rayon::prelude::*;

use crate::data::read::{ChunkBuffer, Events, Recording};
use crate::error::Result;
use crate::event::off_cpu;

#[derive(Default)]
pub(super) struct OffCpu {
    event: Option<usize>,
    /// By thread, and then by time.
    changes: Vec<(i32, u64, Transition)>,
    /// When the recorder stopped watching, in order. The last is the recording's end.
    stops: Vec<u64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Transition {
    Exited,
    Blocked,
    Preempted,
    Resumed,
    /// Not of a thread.
    Stop,
}

impl OffCpu {
    /// Reads nothing if the recording has no such event.
    pub fn of(recording: &Recording) -> Result<Self> {
        let events = recording.events();
        let Some(event) = events.iter().position(off_cpu::is) else { return Ok(Self::default()) };
        let of_chunk = |buffer: &mut ChunkBuffer, chunk| {
            let (mut changes, mut newest) = (Vec::new(), 0);
            recording.read_records(chunk, buffer, |record| {
                let identity = events.identity(record);
                newest = identity.time.max(newest);
                let change = change_in(record, events, event);
                changes.extend(change.map(|change| (identity.tid, identity.time, change)));
            })?;
            Ok((changes, newest))
        };
        let parts = recording.chunks().par_iter().map_init(ChunkBuffer::default, of_chunk);
        let (changes, newest): (Vec<_>, Vec<_>) = parts.collect::<Result<_>>()?;
        let mut changes = changes.concat();
        let stops = changes.extract_if(.., |change| change.2 == Transition::Stop);
        let mut stops: Vec<_> = stops.map(|stop| stop.1).chain(newest.into_iter().max()).collect();
        stops.sort_unstable();
        changes.par_sort_unstable();
        Ok(Self { event: Some(event), changes, stops })
    }

    /// A sample's period, or `None` if it is that of a thread that did not block.
    #[inline]
    pub fn period(&self, event: usize, sample: &Sample) -> Option<u64> {
        if self.event == Some(event) {
            self.blocked(sample.identity.tid, sample.identity.time)
        } else {
            Some(sample.period)
        }
    }

    fn blocked(&self, tid: i32, time: u64) -> Option<u64> {
        let at = self.changes.partition_point(|&(other, when, _)| (other, when) < (tid, time));
        let change = |index: usize| self.changes.get(index).filter(|it| it.0 == tid && tid > 0);
        let has_exited =
            at.checked_sub(1).and_then(change).is_some_and(|it| it.2 == Transition::Exited);
        change(at).filter(|it| it.2 == Transition::Blocked && !has_exited)?;
        let stop = *self.stops.get(self.stops.partition_point(|&stop| stop < time))?;
        match change(at + 1) {
            Some(&(_, next, change)) if next <= stop => {
                // Anything else means that the record of its return was lost.
                (change == Transition::Resumed).then_some(next - time)
            }
            _ => Some(stop - time),
        }
    }
}

fn change_in(record: Record, events: &Events, off_cpu: usize) -> Option<Transition> {
    let bits = record.header.misc;
    match record.header.record_type {
        record_type::EXIT => Some(Transition::Exited),
        record_type::SAMPLE => None,
        _ if events.index_of(record) != Some(off_cpu) => None,
        record_type::SWITCH | record_type::SWITCH_CPU_WIDE => {
            Some(match (bits & misc::SWITCH_OUT, bits & misc::SWITCH_OUT_PREEMPT) {
                (0, _) => Transition::Resumed,
                (_, 0) => Transition::Blocked,
                _ => Transition::Preempted,
            })
        }
        record_type::LOST_SAMPLES => Some(Transition::Stop),
        _ => None,
    }
}

#[test]
fn a_block_lasts_until_its_thread_runs_or_the_recorder_stops() {
    use Transition::{Blocked, Exited, Preempted, Resumed};
    let changes = vec![
        (1, 11, Blocked),
        (1, 30, Resumed),
        (1, 41, Preempted),
        (1, 45, Resumed),
        (1, 51, Blocked),
        (1, 61, Blocked),
        (1, 150, Resumed),
        (1, 161, Blocked),
        (2, 5, Exited),
        (2, 7, Blocked),
    ];
    let off_cpu = OffCpu { event: None, changes, stops: vec![100, 200] };
    let blocked = [10, 40, 50, 60, 160].map(|time| off_cpu.blocked(1, time));
    assert_eq!(blocked, [Some(20), None, None, Some(40), Some(40)]);
    assert_eq!(off_cpu.blocked(2, 6), None);
}
