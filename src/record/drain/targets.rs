//! The threads that a recording has followed so far.

use prec_kernel_abi::record::{Records, record_type};
use prec_kernel_abi::side_band::SideBand;
use rustc_hash::FxHashSet;

/// One that has exited stays, since a ring may still hold its records. The kernel has only so
/// many ids, which bounds the size.
#[derive(Default)]
pub(in crate::record) struct Targets(FxHashSet<i32>);

impl Targets {
    pub fn add(&mut self, tid: i32) {
        self.0.insert(tid);
    }

    pub(super) fn note(&mut self, side_band: &[u8]) {
        for record in
            Records::new(side_band).filter(|it| it.header.record_type == record_type::FORK)
        {
            if let Ok(Some(SideBand::Fork { task, .. })) = SideBand::decode(record) {
                self.add(task.tid);
            }
        }
    }

    pub(super) fn has(&self, tid: i32) -> bool {
        self.0.contains(&tid)
    }
}
