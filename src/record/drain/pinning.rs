//! Moving a drain thread onto its ring's CPU while the ring fills within milliseconds.
//!
//! Elsewhere, any delay of the thread overflows such a ring. On that CPU, whatever delays the thread
//! mostly delays the sampled code too, and nothing is sampled while it drains. That takes time from
//! the sampled code, so slower rings do without.

use std::time::{Duration, Instant};

use super::peek::samples_in;
use crate::sys::scheduling::{self, Pinned};

/// A ring that would fill in less than this is in danger.
const SHORT_LIFE: Duration = Duration::from_millis(10);
/// How long after that the thread stays.
const STAY: Duration = Duration::from_secs(1);

pub(super) struct Pinning {
    cpu: u32,
    danger: Danger,
    pinned: Option<Pinned>,
}

impl Pinning {
    pub fn new(cpu: u32) -> Self {
        Self { cpu, danger: Danger { last_drain: Instant::now(), until: None }, pinned: None }
    }

    /// Call it on the drain thread, with what the ring holds.
    pub fn before_drain(&mut self, runs: &[&[u8]], capacity: usize) {
        let size = runs.iter().map(|run| run.len()).sum();
        // A real-time thread would never make way.
        let is_real_time = || samples_in(runs).take(1).any(|it| scheduling::is_real_time(it.tid));
        if !self.danger.remains(size, capacity, Instant::now()) || is_real_time() {
            self.pinned = None;
        } else if self.pinned.is_none() {
            self.pinned = Some(Pinned::to(self.cpu));
        }
    }
}

struct Danger {
    last_drain: Instant,
    until: Option<Instant>,
}

impl Danger {
    fn remains(&mut self, drained: usize, capacity: usize, now: Instant) -> bool {
        let elapsed = now - std::mem::replace(&mut self.last_drain, now);
        // A few records right after a drain say nothing about the rate.
        if drained >= capacity / 16
            && elapsed < SHORT_LIFE.mul_f64(drained as f64 / capacity as f64)
        {
            self.until = Some(now + STAY);
        }
        self.until.is_some_and(|until| now < until)
    }
}

#[test]
fn a_ring_is_in_danger_from_a_fast_drain_until_a_second_later() {
    let start = Instant::now();
    let mut danger = Danger { last_drain: start, until: None };
    let drains = [(2_000, 100), (2_001, 1), (2_500, 100), (900_000, 100), (1_002_500, 100)];
    let verdicts = drains
        .map(|(micros, bytes)| danger.remains(bytes, 800, start + Duration::from_micros(micros)));
    assert_eq!(verdicts, [false, false, true, true, false]);
}
