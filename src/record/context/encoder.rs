//! Made-up side-band records.

use prec_kernel_abi::attr::{Attr, SampleType};
use prec_kernel_abi::record::Record;
use prec_kernel_abi::sample::SampleId;
use prec_kernel_abi::side_band::SideBand;

/// Makes records that look like the tracking event's own.
#[derive(Clone, Copy, Debug)]
pub(in crate::record) struct Encoder {
    pub attr: Attr,
    /// One of the tracking event's ids.
    pub id: u64,
}

impl Encoder {
    pub fn push(&self, record: &SideBand, out: &mut Vec<u8>) {
        self.push_at(0, record, out);
    }

    pub fn push_at(&self, time: u64, record: &SideBand, out: &mut Vec<u8>) {
        let (pid, tid) = match record {
            SideBand::Mmap(mmap) => (mmap.pid, mmap.tid),
            SideBand::Comm(comm) => (comm.pid, comm.tid),
            SideBand::Fork { task, .. } | SideBand::Exit(task) => (task.pid, task.tid),
            SideBand::Namespaces { pid, tid, .. } => (*pid, *tid),
            _ => (0, 0),
        };
        record.encode(
            &SampleId { pid, tid, time, id: self.id, ..SampleId::default() },
            self.sample_type(),
            out,
        );
    }

    /// The time of a record of the tracking event.
    pub fn time_of(&self, record: Record) -> u64 {
        SampleId::from_trailer(record.body(), self.sample_type()).map_or(0, |it| it.time)
    }

    pub fn sample_type(&self) -> SampleType {
        self.attr.sample_type
    }
}
