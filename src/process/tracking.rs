//! Keeping the process table current: side-band records in time order, and the dead forgotten.

use prec_kernel_abi::attr::SampleType;
use prec_kernel_abi::record::{Record, Records, record_type};
use prec_kernel_abi::sample::SampleId;
use prec_kernel_abi::side_band::{Comm, Mmap, SideBand, Task};
use rustc_hash::FxHashMap;

use super::processes::Processes;
use crate::sys::procfs;

pub(crate) struct Tracking {
    fields: SampleType,
    /// Records that older ones, from a ring that was drained earlier, could still follow.
    held_back: Vec<u8>,
    /// The time of the newest record so far.
    newest: u64,
    /// Every sample from before this is named by the next [`Self::forget_exited`].
    horizon: u64,
    /// The process of each thread whose exit has not been seen.
    running: FxHashMap<i32, i32>,
    lost: u64,
}

impl Tracking {
    /// `fields` are those of the records' trailers.
    pub fn new(fields: SampleType) -> Self {
        let (held_back, running) = Default::default();
        Self { fields, held_back, newest: 0, horizon: 0, running, lost: 0 }
    }

    /// `records` must complete the history up to `time`, and up to every record of earlier calls.
    pub fn advance(&mut self, processes: &mut Processes, records: &[u8], time: u64) {
        let earlier = std::mem::take(&mut self.held_back);
        let time_of = |it: Record| match it.header.record_type {
            record_type::PADDING => 0,
            _ => SampleId::from_trailer(it.body(), self.fields).map_or(0, |it| it.time),
        };
        let all = Records::new(&earlier).chain(Records::new(records));
        let mut all: Vec<_> = all.map(|record| (time_of(record), record)).collect();
        all.sort_by_key(|(time, _)| *time);
        let complete = self.newest.max(time);
        self.newest = complete.max(all.last().map_or(0, |(time, _)| *time));
        for (time, record) in all {
            if time > complete {
                self.held_back.extend_from_slice(record.bytes());
                continue;
            }
            processes.apply_record(record, time);
            match SideBand::decode(record) {
                Ok(Some(
                    SideBand::Fork { task: Task { pid, tid, .. }, .. }
                    | SideBand::Comm(Comm { pid, tid, .. })
                    | SideBand::Mmap(Mmap { pid, tid, .. }),
                )) if tid > 0 => _ = self.running.insert(tid, pid),
                Ok(Some(SideBand::Exit(task))) => _ = self.running.remove(&task.tid),
                _ => {}
            }
        }
    }

    /// Forgets what had ended before the previous call. `lost` counts the records that never came.
    pub fn forget_exited(&mut self, processes: &mut Processes, lost: u64) {
        // Exits may be among them.
        if std::mem::replace(&mut self.lost, lost) != lost {
            let time = self.newest;
            for (tid, pid) in
                self.running.extract_if(|&tid, _| !procfs::is_thread_alive(tid as u32))
            {
                let task = Task { pid, parent_pid: 0, tid, parent_tid: 0, time };
                processes.apply(time, &SideBand::Exit(task));
            }
        }
        processes.forget_before(std::mem::replace(&mut self.horizon, self.newest + 1));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Above the kernel's limit, so no process has it.
    const PID: i32 = 1 << 30;

    fn renamed(name: &str, time: u64) -> Vec<u8> {
        let mut record = Vec::new();
        let comm = SideBand::Comm(Comm { pid: PID, tid: PID, exec: false, name: name.as_bytes() });
        comm.encode(&SampleId { time, ..SampleId::default() }, SampleType::TIME, &mut record);
        record
    }

    #[test]
    fn late_records_are_put_in_order_and_lost_exits_are_made_up_for() {
        let (mut tracking, mut processes) = (Tracking::new(SampleType::TIME), Processes::default());
        let name = |processes: &Processes, time| processes.at(PID, PID, time).name.to_vec();
        tracking.advance(&mut processes, &renamed("second", 20), 5);
        tracking.advance(&mut processes, &renamed("first", 10), 0);
        assert_eq!([name(&processes, 15), name(&processes, 25)], [&b"first"[..], b"second"]);

        let mut name_after_losses = |lost| {
            for _ in 0..3 {
                tracking.advance(&mut processes, &[], tracking.newest + 10);
                tracking.forget_exited(&mut processes, lost);
            }
            name(&processes, u64::MAX)
        };
        assert_eq!(name_after_losses(0), b"second");
        assert_eq!(name_after_losses(1), format!(":{PID}").as_bytes());
    }
}
