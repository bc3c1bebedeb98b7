//! A frame of a language, as walkers hold it.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use crate::process::{FrameName, Language};

/// Making one hashes its texts, and a clone costs next to nothing, so walkers cache them. The
/// recording needs none of them kept.
#[derive(Clone, Debug)]
pub(super) struct Frame(Arc<Shared>);

#[derive(Debug)]
struct Shared {
    name: FrameName,
    address: u64,
    /// The last round in which a sample had it. Relaxed: at worst the table is told twice.
    round: AtomicU64,
}

impl Frame {
    /// An empty `file` and a `line` of 0 are unknown. Overlong texts are cut.
    pub fn new(language: Language, function: &str, file: &str, line: u32) -> Self {
        let name = FrameName::new(language, function, file, line);
        Self(Arc::new(Shared { address: name.address(), name, round: AtomicU64::new(u64::MAX) }))
    }

    /// It stands for frames that a walker is not sure of. The closing summary counts them.
    pub fn unsure(language: Language) -> Self {
        Self::new(language, UNSURE, "", 0)
    }

    pub fn is_unsure(&self) -> bool {
        *self.0.name.function == *UNSURE
    }

    pub fn name(&self) -> &FrameName {
        &self.0.name
    }

    /// What stands for it in a call chain.
    pub fn address(&self) -> u64 {
        self.0.address
    }

    pub fn is_first_use_in(&self, round: u64) -> bool {
        self.0.round.load(Ordering::Relaxed) != round
            && self.0.round.swap(round, Ordering::Relaxed) != round
    }
}

const UNSURE: &str = "[unsure]";
