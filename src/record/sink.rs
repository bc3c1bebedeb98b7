//! Where drained records go.

use crate::error::Result;

/// Takes the records of one ring, on that ring's thread.
pub(crate) trait RecordSink: Send {
    /// Each run holds whole records. They are lent from the ring, which fills up meanwhile.
    fn write(&mut self, runs: &[&[u8]]) -> Result<()>;
}

/// Takes everything that a session captures.
pub(crate) trait Sink {
    /// A sink for one more ring of samples, with its loss and throttle records.
    fn ring(&mut self) -> Result<Box<dyn RecordSink>>;

    /// The sink for mappings, names, forks and exits. Records come in no particular order.
    fn side_band(&mut self) -> Box<dyn RecordSink>;

    /// An event has been opened in more places. No record has carried these ids yet.
    fn add_ids(&mut self, event: usize, ids: &[u64]) -> Result<()>;
}
