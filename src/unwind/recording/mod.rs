//! Unwinding while the rings drain, so that no stack memory reaches the sink.

mod loaders;
mod open_binaries;
mod open_dumps;
mod open_files;
mod ring;
mod shared;

use std::fmt;
use std::sync::atomic::Ordering;
use std::sync::{Arc, RwLockWriteGuard};

use prec_kernel_abi::attr::Attr;

use self::ring::RingUnwinder;
use self::shared::{SharedState, TrackedProcesses};
use super::assistant::Assistant;
use super::ends::StackEnds;
use super::rewrite;
use crate::error::Result;
use crate::process::Tracking;
use crate::record::Options;
use crate::record::stage::{Rewriter, Stage};
use crate::sys::poison::IgnorePoison;

/// The stage of a recording that replaces copies of the stack with call chains.
pub(crate) struct Unwinding(Arc<SharedState>);

impl Unwinding {
    pub fn new(kept_registers: u64) -> Arc<Self> {
        Arc::new(Self(Arc::new(SharedState { kept_registers, ..SharedState::default() })))
    }

    /// Of the samples so far.
    pub fn ends(&self) -> StackEnds {
        *self.0.ends.lock().ignore_poison()
    }

    /// The rewriter of one more ring.
    pub fn assisted(&self, assistant: Option<Box<dyn Assistant>>) -> Box<dyn Rewriter> {
        self.0.rings.fetch_add(1, Ordering::Relaxed);
        Box::new(RingUnwinder::new(Arc::clone(&self.0), assistant))
    }

    fn tracked(&self) -> RwLockWriteGuard<'_, TrackedProcesses> {
        self.0.tracked.write().ignore_poison()
    }
}

impl Stage for Unwinding {
    fn stored(&self, attr: &Attr) -> Attr {
        rewrite::attribute(attr, self.0.kept_registers)
    }

    fn start(&self, attrs: Vec<Attr>) -> Result<()> {
        self.tracked().tracking = attrs.last().map(|tracking| Tracking::new(tracking.sample_type));
        self.0.attrs.get_or_init(|| attrs);
        self.0.files.loaders.start()
    }

    fn add_id(&self, event: usize, id: u64) {
        self.0.events_by_id.lock().ignore_poison().insert(id, event);
    }

    fn observe(&self, side_band: &[u8]) {
        if !side_band.is_empty() {
            self.0.files.open_mapped(side_band);
            self.tracked().unapplied.extend_from_slice(side_band);
        }
    }

    fn advance(&self, time: u64) {
        if let TrackedProcesses { processes, tracking: Some(tracking), unapplied } =
            &mut *self.tracked()
        {
            tracking.advance(processes, &std::mem::take(unapplied), time);
        }
    }

    fn checkpoint(&self, lost_side_band: u64) {
        self.advance(0);
        if let TrackedProcesses { processes, tracking: Some(tracking), .. } = &mut *self.tracked() {
            tracking.forget_exited(processes, lost_side_band);
            self.0.files.close_unused(processes);
        }
    }

    fn warning(&self) -> Option<String> {
        self.ends().warning()
    }

    fn rewriter(self: Arc<Self>) -> Box<dyn Rewriter> {
        self.assisted(None)
    }
}

impl Options {
    /// Records stacks that need no frame pointers, as `--call-graph unwind` does: copies of the
    /// stack are unwound while they are recorded, and only the call chains are stored.
    ///
    /// A copy has 32 KiB, unless [`Self::call_graph`] gives another size with
    /// [`CallGraph::Dwarf`](crate::record::CallGraph::Dwarf). The sampled binaries are mapped
    /// into this process, so one that is truncated meanwhile raises `SIGBUS`.
    #[must_use]
    pub fn unwind(self) -> Self {
        Self { stage_maker: Some(|capture| Unwinding::new(capture.user_registers)), ..self }
    }
}

// Only the debuginfod client is not, and this finder has none.
impl std::panic::RefUnwindSafe for Unwinding {}

impl fmt::Debug for Unwinding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Unwinding").field("ends", &self.0.ends).finish_non_exhaustive()
    }
}
