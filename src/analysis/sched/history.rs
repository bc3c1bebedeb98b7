//! Each stay of a thread on a CPU, in time order.

use std::ops::RangeInclusive;

use rustc_hash::FxHashSet;

use super::replay::{Followed, Observer, Place, Stay, Step, replay};
use super::summary::{Summary, Totals};
use super::threads::{Id, Thread, ThreadNumber};
use super::trace::Trace;
use crate::error::Error;
use crate::sys::CpuMap;

/// What is looked at. An empty list leaves nothing out.
pub(crate) struct Choice {
    pub pids: Vec<u32>,
    pub tids: Vec<u32>,
    pub cpus: CpuMap,
    /// In nanoseconds. A stay that is partly inside counts with that part.
    pub times: RangeInclusive<u64>,
}

impl Choice {
    fn has_thread(&self, thread: &Thread) -> bool {
        let has = |ids: &[u32], id: Option<i32>| {
            ids.is_empty() || id.is_some_and(|id| ids.contains(&(id as u32)))
        };
        has(&self.pids, thread.pid) && has(&self.tids, (!thread.is_outside).then_some(thread.tid))
    }

    fn has_cpu(&self, cpu: u32) -> bool {
        self.cpus.is_empty() || self.cpus.contains(cpu)
    }
}

/// When and where the record of a line was written, which finds its [`Details`](super::Details).
pub(crate) type Moment = (u64, u32);

pub(crate) enum Line<'a> {
    Left { thread: &'a Thread, stay: Stay, run_time: u64, sampled: Moment },
    Woke { by: &'a Thread, woken: &'a Thread },
    Moved { by: &'a Thread, moved: &'a Thread, from: u32, to: u32 },
    Lost { count: u64 },
}

pub(crate) struct History {
    pub summary: Summary,
    pub warnings: Vec<String>,
}

struct Chronicle<'c, F> {
    choice: &'c Choice,
    visit: F,
    /// By thread.
    totals: Vec<Totals>,
    /// The times of the first and the last switch.
    switches: Option<(u64, u64)>,
    /// The CPUs that have a stay in the chosen time.
    active: FxHashSet<u32>,
}

impl History {
    /// Gives `visit` each line that is chosen.
    pub fn of<E: From<Error> + Send>(
        trace: &Trace,
        choice: &Choice,
        visit: impl FnMut(Moment, Line) -> Result<(), E> + Send,
        progress: impl Fn(u64) + Sync,
    ) -> Result<Self, E> {
        let (totals, switches, active) = Default::default();
        let mut chronicle = Chronicle { choice, visit, totals, switches, active };
        let mut replayed = replay(trace, &mut chronicle, progress)?;
        let Chronicle { totals, switches, active, .. } = chronicle;
        let is_filtered = !choice.pids.is_empty() || !choice.tids.is_empty();
        let cpus = trace.cpus.filter(|_| replayed.is_whole && !is_filtered).unwrap_or(0);
        let idle_on = |cpu| {
            let idle = replayed.threads.known(Id::Idle(cpu)).and_then(|idle| totals.get(idle));
            (cpu, active.contains(&cpu).then(|| idle.copied().unwrap_or_default()))
        };
        let idle = (0..cpus).filter(|&cpu| choice.has_cpu(cpu)).map(idle_on).collect();
        let stays = totals.iter().map(|it| it.stays).sum();
        if switches.is_some() && stays == 0 {
            replayed.warnings.push("no stay on a CPU matches -p, -t, -C and --time".to_owned());
        }
        let threads = replayed.threads.all.into_iter().map(|(thread, _)| thread).zip(totals);
        let mut threads: Vec<_> = threads.filter(|it| !it.0.is_idle() && it.1.stays > 0).collect();
        threads.sort_by_key(|(thread, _)| thread.tid);
        let (first, last) = switches.unwrap_or_default();
        let duration =
            last.min(*choice.times.end()).saturating_sub(first.max(*choice.times.start()));
        let summary = Summary { threads, idle, switches: stays, duration, is_filtered };
        Ok(Self { summary, warnings: replayed.warnings })
    }
}

impl<E, F: FnMut(Moment, Line) -> Result<(), E> + Send> Observer<E> for Chronicle<'_, F> {
    fn take(
        &mut self,
        threads: &Followed,
        of: ThreadNumber,
        at: Place,
        step: Step,
    ) -> Result<(), E> {
        let (choice, thread) = (self.choice, &threads.all[of].0);
        let Place { mut time, cpu } = at;
        if self.totals.len() <= of {
            self.totals.resize(of + 1, Totals::default());
        }
        let is_in_time = choice.times.contains(&time);
        let has_either = |by| choice.has_thread(by) || choice.has_thread(thread);
        let line = match step {
            Step::Left(stay) => {
                self.switches = Some((self.switches.map_or(time, |it| it.0), time));
                let start = stay.start.unwrap_or(time).max(*choice.times.start());
                time = time.min(*choice.times.end());
                if start > time || !choice.has_cpu(cpu) || !choice.has_thread(thread) {
                    return Ok(());
                }
                self.active.insert(cpu);
                self.totals[of].add(&stay, time - start);
                Line::Left { thread, stay, run_time: time - start, sampled: (stay.sampled_at, cpu) }
            }
            Step::Woken { by }
                if is_in_time && choice.has_cpu(cpu) && has_either(&threads.all[by].0) =>
            {
                Line::Woke { by: &threads.all[by].0, woken: thread }
            }
            Step::Moved { by, from, to }
                if is_in_time
                    && (choice.has_cpu(from) || choice.has_cpu(to))
                    && has_either(&threads.all[by].0) =>
            {
                self.totals[of].migrations += 1;
                Line::Moved { by: &threads.all[by].0, moved: thread, from, to }
            }
            Step::Lost { count } if is_in_time && choice.has_cpu(cpu) => Line::Lost { count },
            _ => return Ok(()),
        };
        (self.visit)((time, cpu), line)
    }
}
