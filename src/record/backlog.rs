//! Riding out a file that stalls.
//!
//! Drain threads write straight from their rings, which costs least. But during write-back a file
//! system can hold a write up for longer than a fast ring lasts, and with it every ring that shares
//! the file. Short stalls tend to come first. So for a while after one, drain threads only copy
//! their batches, and another thread waits for the file.

use std::collections::VecDeque;
use std::sync::{Arc, Condvar, Mutex, MutexGuard};
use std::time::{Duration, Instant};

use super::sink::RecordSink;
use crate::data::write::Trimmer;
use crate::error::Result;
use crate::sys::poison::IgnorePoison;
use crate::sys::scheduling;

/// Only the fastest rings have batches this large. The others outlast a stall.
const LARGE_BATCH: usize = 1 << 20;
const SLOW_WRITE: Duration = Duration::from_millis(8);
/// How long batches are copied after a slow write.
const CAUTION: Duration = Duration::from_secs(10);
const DEFAULT_LIMIT: usize = 128 << 20;
const MAX_SPARE_BUFFERS: usize = 8;

/// It leaves the process when it is dropped. malloc may keep what each thread has freed.
type Buffer = memmap2::MmapMut;

pub(super) struct Backlog {
    /// Its errors go unseen, so it must report them itself.
    file: Mutex<Box<dyn RecordSink>>,
    /// The most memory in buffers. At that, drain threads wait, and rings count what they lose.
    limit: usize,
    state: Mutex<BacklogState>,
    changed: Condvar,
}

#[derive(Default)]
struct BacklogState {
    /// Set while the writing thread runs, which it does until then and until all is written.
    cautious_until: Option<Instant>,
    /// Each with the number of bytes that it holds.
    batches: VecDeque<(Buffer, usize)>,
    spare: Vec<Buffer>,
    /// The size of the buffers that are being copied, waiting, or being written.
    bytes: usize,
    queued: u64,
    written: u64,
}

impl Backlog {
    pub fn new(file: Box<dyn RecordSink>, limit: Option<usize>) -> Arc<Self> {
        let (limit, state, changed) =
            (limit.unwrap_or(DEFAULT_LIMIT), Mutex::default(), Condvar::new());
        Arc::new(Self { file: file.into(), limit, state, changed })
    }

    /// Makes a ring's sink use the backlog when the file is slow.
    pub fn guard(
        self: &Arc<Self>,
        direct: Box<dyn RecordSink>,
        trimmer: Option<Trimmer>,
    ) -> Box<dyn RecordSink> {
        Box::new(Guarded { direct, trimmer, backlog: Arc::clone(self) })
    }

    /// Returns once the file has every batch from before the call.
    pub fn catch_up(&self) {
        let state = self.lock();
        let queued = state.queued;
        drop(self.changed.wait_while(state, |state| state.written < queued));
    }

    /// Writes the rest, and lets the writing thread end.
    pub fn close(&self) {
        self.lock().cautious_until.iter_mut().for_each(|until| *until = Instant::now());
        self.changed.notify_all();
        self.catch_up();
    }

    /// Gives false if the caller is to write them itself. None of its batches is waiting then.
    fn take(&self, runs: &[&[u8]], trimmer: Option<&mut Trimmer>) -> bool {
        if self.lock().cautious_until.is_none() {
            return false;
        }
        let parts = trimmer.map_or_else(|| runs.to_vec(), |trimmer| trimmer.slices(runs));
        let Some(mut buffer) = self.reserve(size_of_runs(&parts)) else {
            self.catch_up();
            return false;
        };
        let mut size = 0;
        for part in parts {
            buffer[size..][..part.len()].copy_from_slice(part);
            size += part.len();
        }
        let mut state = self.lock();
        state.batches.push_back((buffer, size));
        state.queued += 1;
        self.changed.notify_all();
        true
    }

    /// Waits for room. Gives `None` if there never will be any, or if the caution has ended.
    fn reserve(&self, size: usize) -> Option<Buffer> {
        let step = if size < LARGE_BATCH { rustix::param::page_size() } else { LARGE_BATCH / 4 };
        let size = Some(size.next_multiple_of(step)).filter(|&size| size <= self.limit)?;
        let waiting = self.changed.wait_while(self.lock(), |state| state.bytes + size > self.limit);
        let mut state = waiting.ignore_poison();
        state.cautious_until?;
        let buffer = match state.spare.iter().rposition(|it| (size..2 * size).contains(&it.len())) {
            Some(index) => state.spare.remove(index),
            None => Buffer::map_anon(size).ok()?,
        };
        state.bytes += buffer.len();
        while state.bytes + state.spare.iter().map(|it| it.len()).sum::<usize>() > self.limit
            && state.spare.pop().is_some()
        {}
        Some(buffer)
    }

    fn write_timed(self: &Arc<Self>, sink: &mut dyn RecordSink, runs: &[&[u8]]) -> Result<()> {
        let started = Instant::now();
        sink.write(runs)?;
        if size_of_runs(runs) >= LARGE_BATCH && started.elapsed() >= SLOW_WRITE {
            let (this, mut state) = (Arc::clone(self), self.lock());
            // The new thread gets this one's priority. Without it, writes just stay direct.
            if state.cautious_until.is_some()
                || scheduling::spawn("prec-backlog", move || this.serve()).is_ok()
            {
                state.cautious_until = Some(Instant::now() + CAUTION);
            }
        }
        Ok(())
    }

    fn serve(self: Arc<Self>) {
        scheduling::run_anywhere();
        let mut file = self.file.lock().ignore_poison();
        while let Some((buffer, size)) = self.next_batch() {
            let _ = self.write_timed(&mut **file, &[&buffer[..size]]);
            // A buffer must be gone before its room is given away.
            let room = buffer.len();
            let spare =
                Some(buffer).filter(|_| (LARGE_BATCH / 8..=2 * LARGE_BATCH).contains(&room));
            let mut state = self.lock();
            state.bytes -= room;
            state.written += 1;
            state.spare.extend(spare);
            if state.spare.len() > MAX_SPARE_BUFFERS {
                state.spare.remove(0);
            }
            self.changed.notify_all();
        }
    }

    fn next_batch(&self) -> Option<(Buffer, usize)> {
        let mut state = self.lock();
        loop {
            if let Some(batch) = state.batches.pop_front() {
                return Some(batch);
            }
            let left = state.cautious_until?.saturating_duration_since(Instant::now());
            if left.is_zero() && state.bytes == 0 {
                (state.cautious_until, state.spare) = (None, Vec::new());
                return None;
            }
            let woken = self.changed.wait_timeout(state, left.max(SLOW_WRITE));
            state = woken.ignore_poison().0;
        }
    }

    fn lock(&self) -> MutexGuard<'_, BacklogState> {
        self.state.lock().ignore_poison()
    }
}

struct Guarded {
    direct: Box<dyn RecordSink>,
    /// For the copies.
    trimmer: Option<Trimmer>,
    backlog: Arc<Backlog>,
}

impl RecordSink for Guarded {
    fn write(&mut self, runs: &[&[u8]]) -> Result<()> {
        if size_of_runs(runs) == 0 || self.backlog.take(runs, self.trimmer.as_mut()) {
            return Ok(());
        }
        self.backlog.write_timed(&mut *self.direct, runs)
    }
}

fn size_of_runs(runs: &[&[u8]]) -> usize {
    runs.iter().map(|run| run.len()).sum()
}

#[cfg(test)]
mod tests {
    use crossbeam_channel::Sender;
    use rustix::process::getpid;
    use rustix::thread::{sched_getaffinity, sched_getcpu};

    use super::*;

    /// Each write waits until its first byte has been received. A backlog that is still on its
    /// drain's CPU gives a wrong one.
    struct SlowFile(Sender<u8>);

    impl RecordSink for SlowFile {
        fn write(&mut self, runs: &[&[u8]]) -> Result<()> {
            let is_confined = std::thread::current().name() == Some("prec-backlog")
                && sched_getaffinity(None) != sched_getaffinity(Some(getpid()));
            self.0.send(if is_confined { u8::MAX } else { runs[0][0] }).unwrap();
            Ok(())
        }
    }

    #[test]
    fn after_a_slow_write_a_stall_holds_up_no_ring_until_the_limit() {
        stall(None, 128);
        stall(Some(5 * LARGE_BATCH - 1), 4);
        stall(Some(0), 0);
    }

    /// `fitting` is the number of batches that the limit has room for.
    fn stall(limit: Option<usize>, fitting: u8) {
        let (writes, written) = crossbeam_channel::bounded(0);
        let backlog = Backlog::new(Box::new(SlowFile(writes.clone())), limit);
        let mut ring = backlog.guard(Box::new(SlowFile(writes)), None);
        let (returns, returned) = crossbeam_channel::unbounded();
        let drain = std::thread::spawn(move || {
            let _pinned = scheduling::Pinned::to(sched_getcpu() as u32);
            for serial in 0..=fitting + 1 {
                returns.send(()).unwrap();
                ring.write(&[&vec![serial; LARGE_BATCH]]).unwrap();
            }
            backlog.close();
        });
        returned.recv().unwrap();
        // Wait until the first write is under way, and then make it slow.
        let mut select = crossbeam_channel::Select::new();
        select.recv(&written);
        select.ready();
        std::thread::sleep(SLOW_WRITE);
        assert_eq!(written.recv(), Ok(0));

        (0..=fitting).for_each(|_| returned.recv().unwrap());
        assert!(returned.recv_timeout(5 * SLOW_WRITE).is_err_and(|error| error.is_timeout()));
        assert_eq!(Vec::from_iter(&written), Vec::from_iter(1..=fitting + 1));
        drain.join().unwrap();
    }
}
