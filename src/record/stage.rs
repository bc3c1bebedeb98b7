//! Work on samples between their ring and their sink, for which the recorder lacks the knowledge.

use std::fmt::Debug;
use std::panic::RefUnwindSafe;
use std::sync::Arc;

use prec_kernel_abi::attr::Attr;

use crate::error::Result;
use crate::sys::perf_event::PerfEvent;

/// Serves one session. [`Self::observe`], [`Self::advance`] and [`Self::checkpoint`] are called
/// on the tracker's thread, each after a pass over all side-band rings.
pub(crate) trait Stage: Debug + Send + Sync + RefUnwindSafe {
    /// The attribute that describes an event's samples once they are rewritten.
    fn stored(&self, attr: &Attr) -> Attr;

    /// Whether it must get each sample as soon as that is in its ring.
    fn is_prompt(&self) -> bool {
        false
    }

    /// Comes first, with the attributes as they are opened. The tracking event's is the last.
    fn start(&self, attrs: Vec<Attr>) -> Result<()>;

    /// No record has carried this id yet.
    fn add_id(&self, event: usize, id: u64);

    /// Takes each event as soon as it has an id.
    fn add_event(&self, _attr: &Attr, _event: &PerfEvent) {}

    /// Takes mappings, names, forks and exits, in no particular order.
    fn observe(&self, side_band: &[u8]);

    /// Every side-band record up to `time` has been observed.
    fn advance(&self, time: u64);

    /// Every sample from before the previous call has been through its rewriter.
    fn checkpoint(&self, lost_side_band: u64);

    /// The side-band records that it has made since the last call.
    fn take_records(&self) -> Vec<u8> {
        Vec::new()
    }

    /// Those of its earlier records that the next sink needs too.
    fn context(&self) -> Vec<u8> {
        Vec::new()
    }

    /// Makes the records that the samples so far need, since their sink is about to be completed.
    fn settle(&self, _is_last: bool) {}

    /// What the user should be told now.
    fn take_notices(&self) -> Vec<String> {
        Vec::new()
    }

    /// What the user should know of the samples so far.
    fn warning(&self) -> Option<String> {
        None
    }

    fn rewriter(self: Arc<Self>) -> Box<dyn Rewriter>;
}

/// Rewrites the records of one ring, on that ring's thread, and keeps their order.
pub(crate) trait Rewriter: Send {
    /// The stage has advanced to the newest sample in `runs`, which may be empty. `is_behind` takes
    /// the bytes done so far, and says whether the ring will overflow at this pace.
    fn rewrite(&mut self, runs: &[&[u8]], is_behind: &dyn Fn(usize) -> bool, out: &mut Vec<u8>);

    /// Whether some records that went in have not come out.
    fn holds_samples(&self) -> bool;

    /// Gives up every record that it holds.
    fn finish(&mut self, out: &mut Vec<u8>);
}
