//! Giving each running thread exactly one set of counters, while it may be starting others.

use std::collections::HashSet;
use std::time::{Duration, Instant};

use super::Counters;
use super::births::{self, Births};
use super::marks::{Mark, Marks};
use super::sites::{self, Breakdown};
use crate::error::{Error, ErrorKind, Result};
use crate::record::target::{Running, Target};
use crate::sys::CpuMap;

/// /proc can skip a thread while another exits, so one list proves nothing.
const CLEAN_LISTS: usize = 3;
const PAUSE: Duration = Duration::from_micros(100);
const PATIENCE: Duration = Duration::from_secs(5);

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
        if !self.attach_plainly(target, running, breakdown)? {
            let cause = "threads were born during the attach, and may not be counted";
            let remedy = "start the program under prec, or count its cgroup";
            self.refusals.push(Error::new(ErrorKind::Other, cause).remedy(remedy));
        }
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
        while clean < CLEAN_LISTS {
            clean = if births.are_over() { clean + 1 } else { 0 };
            let mut unknown: Vec<_> =
                inheriting(running).filter(|it| !opened.contains(it)).collect();
            loop {
                if Instant::now() >= deadline {
                    return Ok(false);
                }
                let ready: Vec<_> = unknown.extract_if(.., |tid| births::has_run(*tid)).collect();
                for tid in ready {
                    if marks.read().is_err() {
                        return Ok(false);
                    }
                    let held = marks.held_by(tid);
                    if held.iter().any(|mark| matches!(mark, Mark::AfterCountersOf(_))) {
                        continue;
                    }
                    clean = 0;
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
                if unknown.is_empty() {
                    break;
                }
            }
        }
        Ok(true)
    }
}
