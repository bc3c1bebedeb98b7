//! What the threads of the rings, the tracker's and the namer's share.

use std::sync::atomic::AtomicU64;
use std::sync::{Arc, Mutex};

use super::attachments::Attachments;
use super::effects::Effects;
use super::table::NameTable;
use crate::process::Object;

pub(super) struct Workspace {
    pub attachments: Attachments,
    pub effects: Arc<Effects>,
    pub names: NameTable,
    /// Samples are timed as jitdumps are.
    pub has_monotonic_clock: bool,
    /// Since the namer last looked. A ring reports an address once in a round.
    pub hits: Mutex<Vec<Hit>>,
    /// Relaxed: it is a count.
    pub unsure_stacks: AtomicU64,
}

/// Machine code that is in a stored stack.
pub(super) struct Hit {
    pub object: Arc<Object>,
    pub offset: u64,
    pub pid: u32,
    pub time: u64,
}
