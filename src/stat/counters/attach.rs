//! Giving each running thread exactly one set of counters, while it may be starting others.

use std::collections::HashSet;
use std::time::{Duration, Instant};

use super::Counters;
use super::births::{self, Births};
use super::marks::{Mark, Marks};
use super::sites::{self, Breakdown};
use crate::error::{Error, Result};
use crate::record::target::{Running, Target};
use crate::sys::{CpuMap, procfs, scheduling};

/// /proc can skip a thread while another exits, so one list proves nothing.
const CLEAN_LISTS: usize = 3;
const PAUSE: Duration = Duration::from_micros(100);
const PATIENCE: Duration = Duration::from_secs(10);

/// The threads that pass their counters on, as of now.
fn inheriting(running: &Running) -> impl Iterator<Item = u32> {
    running.threads().into_iter().filter(|it| it.1).map(|it| it.0.tid)
}

impl Counters {
    pub(super) fn attach(
        &mut self,
        target: &Target,
        running: &Running,
        breakdown: Breakdown,
    ) -> Result<()> {
        if self.attach_plainly(target, running, breakdown)? {
            return Ok(());
        }
        // It is a race with threads that may live for a millisecond, and the command of a later
        // run must not inherit the priority.
        std::thread::scope(|scope| {
            let work = || {
                scheduling::prefer_this_thread();
                self.attach_amid_births(target, running, breakdown)
            };
            let thread = std::thread::Builder::new().spawn_scoped(scope, work);
            let outcome = thread.map_err(scheduling::cannot_start)?.join();
            outcome.unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        })
    }

    fn attach_amid_births(
        &mut self,
        target: &Target,
        running: &Running,
        breakdown: Breakdown,
    ) -> Result<()> {
        let deadline = Instant::now() + PATIENCE;
        while Instant::now() < deadline {
            self.close_all();
            match self.attach_with_marks(target, running, breakdown, deadline) {
                Ok(true) => return Ok(()),
                Ok(false) => {}
                // Marks need descriptors and locked memory. Any other error comes again below.
                Err(error) => {
                    log::info!("cannot tell what new threads inherit: {}", error.cause());
                    break;
                }
            }
        }
        self.close_all();
        self.may_miss_threads = !self.attach_plainly(target, running, breakdown)?;
        Ok(())
    }

    /// Gives false if a thread was born meanwhile, which may or may not have inherited counters.
    fn attach_plainly(
        &mut self,
        target: &Target,
        running: &Running,
        breakdown: Breakdown,
    ) -> Result<bool> {
        let threads = running.threads();
        let each = threads.iter().map(|&(thread, inherit)| (Some(thread.tid), inherit));
        self.open_sites(sites::of_threads(target, each, breakdown)?, false)?;
        let known: HashSet<_> = threads.iter().filter(|it| it.1).map(|it| it.0.tid).collect();
        let mut births = Births::default();
        known.iter().for_each(|&tid| births.watch(tid));
        let mut clean = 0;
        while clean < CLEAN_LISTS {
            if births.are_over() {
                clean += 1
            } else {
                std::thread::sleep(10 * PAUSE)
            }
            if inheriting(running).any(|tid| !known.contains(&tid)) {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Opens counters on each thread that shows no mark, until none is left. Gives false if the
    /// marks' records were lost, or the time is up.
    fn attach_with_marks(
        &mut self,
        target: &Target,
        running: &Running,
        breakdown: Breakdown,
        deadline: Instant,
    ) -> Result<bool> {
        let failed = |error| Error::io("mark a thread", error);
        let sites_of = |tid, inherit| sites::of_threads(target, [(Some(tid), inherit)], breakdown);
        for (thread, _) in running.threads().into_iter().filter(|it| !it.1) {
            self.open_sites(sites_of(thread.tid, false)?, false)?;
        }
        let mut marks = Marks::new(&CpuMap::online()?).map_err(failed)?;
        let (mut births, mut opened, mut clean) = (Births::default(), HashSet::new(), 0);
        let mut oldest_first = false;
        while clean < CLEAN_LISTS {
            clean = if births.are_over() { clean + 1 } else { 0 };
            let mut unknown: Vec<_> =
                inheriting(running).filter(|it| !opened.contains(it)).collect();
            // Short-lived threads are best caught young, but the others need their turn too.
            oldest_first = !oldest_first;
            if oldest_first {
                unknown.reverse();
            }
            while let Some(tid) = unknown.pop() {
                let has_run = births::has_run(tid);
                if marks.read().is_err() || Instant::now() >= deadline {
                    return Ok(false);
                }
                let held = marks.held_by(tid);
                if held.iter().any(|mark| matches!(mark, Mark::AfterCountersOf(_))) {
                    continue;
                }
                if !has_run {
                    // A list that is known to be unclean is better made again than waited for.
                    if clean > 0 {
                        unknown.insert(0, tid);
                        std::thread::sleep(PAUSE);
                    }
                    continue;
                }
                clean = 0;
                if !procfs::is_thread_alive(tid) {
                    // The list is stale, and lacks the threads that this one started.
                    break;
                }
                // It was born while these were being opened, and may have only some.
                for parent in held.into_iter().map(Mark::thread) {
                    self.close_thread(parent);
                    marks.remove(parent);
                    opened.remove(&parent);
                }
                marks.set(Mark::BeforeCountersOf(tid)).map_err(failed)?;
                self.open_sites(sites_of(tid, true)?, false)?;
                marks.set(Mark::AfterCountersOf(tid)).map_err(failed)?;
                opened.insert(tid);
                births.watch(tid);
            }
            std::thread::sleep(PAUSE);
        }
        Ok(true)
    }
}
