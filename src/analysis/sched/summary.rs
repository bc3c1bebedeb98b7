//! What each thread's stays on the CPUs add up to.

use super::replay::{RUNNABLE, Stay, UNINTERRUPTIBLE};
use super::threads::Thread;

/// Times are in nanoseconds.
#[derive(Clone, Copy, Default)]
pub(crate) struct Totals {
    pub stays: u64,
    pub run_time: u64,
    pub shortest: u64,
    pub longest: u64,
    pub mean: f64,
    /// The sum of the squared distances from the mean, by Welford's method.
    squares: f64,
    pub asleep: u64,
    pub uninterruptible: u64,
    pub preempted: u64,
    pub delay: u64,
    pub migrations: u64,
}

impl Totals {
    pub(super) fn add(&mut self, stay: &Stay, run_time: u64) {
        self.shortest = if self.stays == 0 { run_time } else { self.shortest.min(run_time) };
        self.longest = self.longest.max(run_time);
        self.stays += 1;
        let distance = run_time as f64 - self.mean;
        self.mean += distance / self.stays as f64;
        self.squares += distance * (run_time as f64 - self.mean);
        let waited = match stay.waited_as {
            RUNNABLE => &mut self.preempted,
            UNINTERRUPTIBLE => &mut self.uninterruptible,
            _ => &mut self.asleep,
        };
        *waited = waited.saturating_add(stay.wait);
        self.delay = self.delay.saturating_add(stay.delay);
        self.run_time = self.run_time.saturating_add(run_time);
    }

    /// The standard error of the mean run time, as a percentage of it. perf calls it `stddev`.
    pub fn relative_error(&self) -> f64 {
        let count = self.stays as f64;
        if self.stays < 2 || self.mean == 0.0 {
            return 0.0;
        }
        100.0 * (self.squares / (count - 1.0) / count).sqrt() / self.mean
    }
}

pub(crate) struct Summary {
    /// By id, without the idle task.
    pub threads: Vec<(Thread, Totals)>,
    /// The idle task of each chosen CPU, or `None` for a CPU that made no switch. It is empty if
    /// only some threads were recorded or chosen.
    pub idle: Vec<(u32, Option<Totals>)>,
    /// The stays of all threads, and of the idle task.
    pub switches: u64,
    /// From the first switch to the last.
    pub duration: u64,
    /// Whether only some threads were chosen.
    pub is_filtered: bool,
}
