//! Opening events on threads that are running, and that start others meanwhile.

use rustc_hash::FxHashSet;

use super::events::{OpenEvents, Outlet};
use crate::error::Result;
use crate::record::plan::Plan;
use crate::record::target::Running;
use crate::sys::Thread;

/// A process that starts threads all the time always has new ones, but after a few scans they
/// have all inherited.
const MAX_SCANS: usize = 12;

impl OpenEvents {
    /// Opens everything on running threads. An event is inherited only by threads that start
    /// after it is opened, so this looks again for threads that started in the meantime.
    pub fn attach(
        &mut self,
        plan: &Plan,
        running: &mut Running,
        with_children: bool,
        samples: &[Outlet],
        tracking: &[Outlet],
    ) -> Result<()> {
        let (mut sampled, mut tracked) = (FxHashSet::default(), FxHashSet::default());
        for scan in 0..MAX_SCANS {
            if with_children && scan > 0 {
                running.add_descendants();
            }
            let known = (sampled.len(), tracked.len());
            for (Thread { tid, .. }, inherit) in running.threads() {
                if (scan == 0 || inherit) && sampled.insert(tid) {
                    self.sample_thread(plan, tid, inherit, scan > 0, samples)?;
                }
            }
            // Any thread of a process can map the code that a sampled one then runs.
            for Thread { tid, .. } in running.all_threads() {
                if tracked.insert(tid) {
                    self.track_thread(plan, tid, tracking)?;
                }
            }
            if known == (sampled.len(), tracked.len()) {
                break;
            }
        }
        Ok(())
    }
}
