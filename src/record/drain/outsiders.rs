//! Finding the threads that wake a target, and are none.
//!
//! The kernel hands a wake-up to the events of the thread that is woken, as a sample of its waker.
//! A target is told from such a thread by the record of its switch, which comes before any sample.

use prec_kernel_abi::record::{Records, record_type};
use prec_kernel_abi::sample::SampleId;
use rustc_hash::FxHashSet;

use super::peek::LEADING_FIELDS;

#[derive(Default)]
pub(super) struct Outsiders {
    known: FxHashSet<i32>,
    /// The first sample of each.
    pub met: Vec<SampleId>,
}

impl Outsiders {
    pub fn note(&mut self, run: &[u8]) {
        for record in Records::new(run) {
            match record.header.record_type {
                // Its body is a trailer, which starts with the process and the thread.
                record_type::SWITCH => {
                    let tid = record.body().get(4..).and_then(|rest| rest.first_chunk());
                    self.known.extend(tid.map(|&bytes| i32::from_le_bytes(bytes)));
                }
                record_type::SAMPLE => {
                    let identity = SampleId::from_sample(record.body(), LEADING_FIELDS).ok();
                    self.met.extend(identity.filter(|it| it.tid > 0 && self.known.insert(it.tid)));
                }
                _ => {}
            }
        }
    }
}
