//! Bounded queues between the drain threads and the thread that names samples.

use std::sync::{Arc, Mutex, MutexGuard};

use prec_kernel_abi::record::{Records, record_type};

use crate::data::read::Events;
use crate::error::Result;
use crate::record::sink::{RecordSink, Sink};
use crate::sys::poison::IgnorePoison;

/// The bytes that each queue holds at most.
const CAPACITY: usize = 32 << 20;

pub(super) struct Inbox {
    pub samples: Queue,
    pub side_band: Queue,
    pub events: Events,
}

impl Inbox {
    pub fn new(events: Events) -> Self {
        Self {
            samples: Queue::new(CAPACITY, |kind| kind == record_type::SAMPLE),
            side_band: Queue::new(CAPACITY, |kind| kind != record_type::LOST),
            events,
        }
    }
}

impl Sink for Inbox {
    fn ring(&mut self) -> Result<Box<dyn RecordSink>> {
        Ok(Box::new(self.samples.clone()))
    }

    fn side_band(&mut self) -> Box<dyn RecordSink> {
        Box::new(self.side_band.clone())
    }

    fn add_ids(&mut self, event: usize, ids: &[u64]) -> Result<()> {
        self.events.add_ids(event, ids);
        Ok(())
    }
}

/// Whole records. Those that find no room are counted and dropped.
#[derive(Clone)]
pub(super) struct Queue {
    contents: Arc<Mutex<Contents>>,
    capacity: usize,
    /// Whether dropping a record of this type is a loss.
    matters: fn(u32) -> bool,
}

#[derive(Default)]
struct Contents {
    records: Vec<u8>,
    dropped: u64,
}

impl Queue {
    fn new(capacity: usize, matters: fn(u32) -> bool) -> Self {
        Self { contents: Arc::default(), capacity, matters }
    }

    pub fn take(&self) -> Vec<u8> {
        std::mem::take(&mut self.contents().records)
    }

    pub fn dropped(&self) -> u64 {
        self.contents().dropped
    }

    fn contents(&self) -> MutexGuard<'_, Contents> {
        self.contents.lock().ignore_poison()
    }
}

impl RecordSink for Queue {
    fn write(&mut self, runs: &[&[u8]]) -> Result<()> {
        let mut contents = self.contents();
        for run in runs {
            if contents.records.len() + run.len() <= self.capacity {
                contents.records.extend_from_slice(run);
            } else {
                let lost = Records::new(run).filter(|it| (self.matters)(it.header.record_type));
                contents.dropped += lost.count() as u64;
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use prec_kernel_abi::record::encode;

    use super::*;

    #[test]
    fn a_full_queue_counts_what_it_drops() {
        let mut run = Vec::new();
        for kind in [record_type::SAMPLE, record_type::THROTTLE, record_type::SAMPLE] {
            encode(kind, 0, &mut run, |_| ());
        }
        let mut queue = Queue::new(2 * run.len(), |kind| kind == record_type::SAMPLE);
        queue.write(&[&run, &run, &run]).unwrap();
        assert_eq!((queue.take(), queue.dropped()), (run.repeat(2), 2));
        queue.write(&[&run]).unwrap();
        assert_eq!((queue.take(), queue.dropped()), (run, 2));
    }
}
