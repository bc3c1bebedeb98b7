//! When, by the wall clock, a recording's files were mapped and its processes started.

use std::cell::LazyCell;

use prec_kernel_abi::attr::Flags;
use prec_kernel_abi::record::{Record, record_type};
use prec_kernel_abi::side_band::{FileId, SideBand};
use rustc_hash::FxHashMap;

use crate::binary::jit::{JitProcess, JitProcesses};
use crate::data::read::Recording;
use crate::process::Processes;
use crate::sys::clock;

const SECOND: i128 = 1_000_000_000;
/// Files get their times from a clock that moves with the scheduler's tick.
const TICK: i128 = SECOND / 100;
/// NTP changes the wall clock's rate by at most one part in this many.
const DRIFT: i128 = 2000;

/// The times, on the recording's clock, at which files with no build id were first mapped.
#[derive(Default)]
pub(super) struct MapTimes {
    first_mapped: FxHashMap<FileId, u64>,
    last_record: u64,
}

impl MapTimes {
    /// Takes side-band records in time order.
    pub fn note(&mut self, record: Record, time: u64) {
        self.last_record = time;
        if record.header.record_type == record_type::MMAP2
            && let Ok(Some(SideBand::Mmap(mmap))) = SideBand::decode(record)
            && matches!(mmap.file, FileId::Inode { inode: 1.., .. })
        {
            self.first_mapped.entry(mmap.file).or_insert(time);
        }
    }

    /// For each file, a time in nanoseconds since 1970 by which it had surely been mapped.
    pub fn on_wall_clock(self, recording: &Recording) -> FxHashMap<FileId, i128> {
        let [first, last] = recording.features().sample_times();
        let last = last.max(self.last_record);
        let (wall, own) = stated_moment(recording).unwrap_or_else(|| (end_of(recording), last));
        let convert = |(file, time)| {
            // What was mapped before the recording began has no time.
            let time = [time, first].into_iter().find(|&time| time != 0).unwrap_or(own);
            let distance = i128::from(time) - i128::from(own);
            (file, wall + distance + distance.abs() / DRIFT + TICK)
        };
        self.first_mapped.into_iter().map(convert).collect()
    }
}

pub(super) fn jit_processes(recording: &Recording, processes: &Processes) -> JitProcesses {
    let offset = LazyCell::new(|| least_offset(recording));
    let process = |(pid, started): (i32, Option<u64>)| {
        let started_after = started.map(|time| i128::from(time) + *offset);
        (
            pid as u32,
            JitProcess { started_after, space: processes.at(pid, pid, u64::MAX).user.clone() },
        )
    };
    let by_pid = processes.jit_processes().map(process).collect();
    JitProcesses { by_pid, recorded_by: Some(end_of(recording)) }
}

/// The wall clock was ahead of the recording's by at least this much.
fn least_offset(recording: &Recording) -> i128 {
    /// For coarse times of files, and for a recorder that was slow to see its samples.
    const MARGIN: i128 = 2 * SECOND;
    let [first, last] = recording.features().sample_times();
    let estimate = recording.wall_clock(|| Some((first, last)));
    // An estimate can be far too late, as for a copy of a recording. But the kernel's clock counts
    // from the boot, which gives a second one.
    let by_boot = clock::now(libc::CLOCK_REALTIME).zip(clock::now(libc::CLOCK_MONOTONIC));
    let by_boot = by_boot.filter(|_| !estimate.is_exact).map_or(i128::MAX, |(wall, uptime)| {
        i128::from(wall) - i128::from(uptime) - i128::from(uptime) / DRIFT
    });
    by_boot.min(estimate.offset.into()) - MARGIN - i128::from(last.saturating_sub(first)) / DRIFT
}

/// The clock reference, if the events were timed by the clock that it names.
fn stated_moment(recording: &Recording) -> Option<(i128, u64)> {
    let stated = recording.clock_reference()?;
    let attr = &recording.events()[0].attr;
    let applies = attr.flags.contains(Flags::USE_CLOCKID) && attr.clockid == stated.clock;
    applies.then(|| (stated.wall.into(), stated.own))
}

/// A time after the last record: that of the last write. A copy has a later one, which is safe.
fn end_of(recording: &Recording) -> i128 {
    let end = recording.last_written().as_nanos() as i128;
    // tar and some file systems keep whole seconds, and FAT even ones.
    if end % SECOND == 0 { end + 2 * SECOND } else { end }
}
