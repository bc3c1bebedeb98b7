//! Threads that drain no ring, and so may wait for files.

use std::sync::Arc;

use crossbeam_channel::{Receiver, Sender, select_biased};

use crate::binary::finder::Finder;
use crate::binary::origin::Origin;
use crate::error::Result;
use crate::sys::scheduling;

/// A few, so that one large or slow file does not hold up the rest.
const THREADS: usize = 3;
/// A file stays open for this many checkpoints after it was last mapped.
pub(super) const GRACE: u32 = 4;

type Job = Box<dyn FnOnce(&Finder) + Send>;

/// Dropping it ends the threads.
pub(super) struct Loaders {
    pub finder: Arc<Finder>,
    urgent: (Sender<Job>, Receiver<Job>),
    other: (Sender<Job>, Receiver<Job>),
}

impl Default for Loaders {
    fn default() -> Self {
        Self {
            finder: Arc::new(Finder::new(Origin::this_host(), None, None, None)),
            urgent: crossbeam_channel::unbounded(),
            other: crossbeam_channel::unbounded(),
        }
    }
}

impl Loaders {
    /// Nobody joins these threads: one may be stuck in a file system.
    pub fn start(&self) -> Result<()> {
        for _ in 0..THREADS {
            let (finder, urgent, other) =
                (Arc::clone(&self.finder), self.urgent.1.clone(), self.other.1.clone());
            scheduling::spawn("prec-tables", move || {
                while let Ok(job) =
                    select_biased! { recv(urgent) -> job => job, recv(other) -> job => job }
                {
                    job(&finder);
                }
            })?;
        }
        Ok(())
    }

    /// For a job that a sample waits for.
    pub fn at_once(&self, job: impl FnOnce(&Finder) + Send + 'static) {
        _ = self.urgent.0.send(Box::new(job));
    }

    pub fn soon(&self, job: impl FnOnce(&Finder) + Send + 'static) {
        _ = self.other.0.send(Box::new(job));
    }
}
