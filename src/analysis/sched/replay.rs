//! Following each thread on and off the CPUs.

use std::ops::Range;

use prec_kernel_abi::side_band::SideBand;

use super::order::in_order;
use super::threads::{Id, Thread, ThreadNumber, Threads};
use super::trace::{MAX_CPUS, Trace};
use crate::error::Error;
use crate::sample::schedule::{Change, ChangeKind};
use crate::sample::unreadable_warning;

/// The letters of states: those of `ps`, and one for a block of a kind that is not known.
pub(super) const RUNNABLE: u8 = b'R';
pub(super) const UNINTERRUPTIBLE: u8 = b'D';
const BLOCKED: u8 = b'B';
const DEAD: u8 = b'X';

/// One stay of a thread on a CPU, and the wait before it. What is not known is 0.
#[derive(Clone, Copy, Default)]
pub(crate) struct Stay {
    /// When it got the CPU.
    pub start: Option<u64>,
    /// Since it last left a CPU.
    pub wait: u64,
    /// The part of the wait in which it could have run.
    pub delay: u64,
    /// The letter of the state in which it waited.
    pub waited_as: u8,
    /// The letter of the state in which it left.
    pub left_as: u8,
    /// The thread that took over, by the id that the tracepoint gives.
    pub next: Option<i32>,
    /// The time of the sample that has its stack.
    pub(super) sampled_at: u64,
}

impl Stay {
    /// `left` says when and how the thread last left a CPU, and `ready` since when it could run.
    #[inline]
    fn starting(start: u64, left: Option<(u64, u8)>, ready: Option<u64>) -> Self {
        Self {
            start: Some(start),
            wait: left.map_or(0, |left| start.saturating_sub(left.0)),
            delay: ready.map_or(0, |ready| start.saturating_sub(ready)),
            waited_as: left.map_or(RUNNABLE, |left| left.1),
            ..Self::default()
        }
    }
}

/// What the replay finds. Each is of one thread, at one time, on one CPU.
pub(super) enum Step {
    /// It got the CPU after this time in the run queue.
    Delayed(Range<u64>),
    Ran(u64),
    Left(Stay),
    Woken {
        by: ThreadNumber,
    },
    Moved {
        by: ThreadNumber,
        from: u32,
        to: u32,
    },
    /// The thread is the CPU's idle task, and means nothing.
    Lost {
        count: u64,
    },
}

/// What is known of a thread now.
#[derive(Default)]
pub(super) struct Whereabouts {
    /// While it is on a CPU.
    stay: Option<Stay>,
    /// The CPU that it has, or had last.
    cpu: Option<u32>,
    /// While it is off the CPUs: since when, and in which state.
    left: Option<(u64, u8)>,
    /// Since when it has been in a run queue.
    ready: Option<u64>,
    /// Its stay or its wait is what /proc said, and the next change may show otherwise.
    is_hearsay: bool,
    is_seen: bool,
    /// Events that follow threads have reported on it.
    pub is_followed: bool,
    /// How often it has got a CPU.
    arrivals: u64,
}

#[derive(Clone, Copy, Default)]
struct Cpu {
    current: Option<ThreadNumber>,
    last_switch: Option<u64>,
    last_loss: u64,
    last_wake_up: Option<WakeUp>,
}

#[derive(Clone, Copy)]
struct WakeUp {
    threads: [ThreadNumber; 2],
    arrivals: u64,
    event: u16,
}

/// Takes the steps of a replay.
pub(super) trait Observer<E>: Send {
    fn take(
        &mut self,
        threads: &Followed,
        of: ThreadNumber,
        at: Place,
        step: Step,
    ) -> Result<(), E>;
}

#[derive(Clone, Copy)]
pub(super) struct Place {
    pub time: u64,
    pub cpu: u32,
}

pub(super) type Followed = Threads<Whereabouts>;

pub(super) struct Replayed {
    pub threads: Followed,
    pub warnings: Vec<String>,
    /// Whether nothing shows that only some threads were recorded.
    pub is_whole: bool,
}

struct Replay<'t, O> {
    trace: &'t Trace<'t>,
    observer: &'t mut O,
    threads: Followed,
    cpus: Vec<Cpu>,
    last_loss: u64,
    newest: u64,
    /// Whether anything has happened since the recorder last stopped.
    is_watching: bool,
    stays: u64,
    /// The stays whose start is in no record, without those after a loss.
    unknown_starts: u64,
    /// The blocks that ended, and those among them that ended with no wake-up.
    blocks: u64,
    unwoken: u64,
    /// The idle task got a CPU twice in a row, so its stays are not recorded.
    misses_idle: bool,
    unreadable: u64,
}

/// `progress` gets the size of each chunk that is read.
pub(super) fn replay<E: From<Error> + Send>(
    trace: &Trace,
    observer: &mut impl Observer<E>,
    progress: impl Fn(u64) + Sync,
) -> Result<Replayed, E> {
    let tasks = trace.recording.side_band().filter_map(|(record, identity)| {
        let task = SideBand::decode(record).ok()?.filter(|it| !matches!(it, SideBand::Mmap(_)))?;
        Some((Place { time: identity.time, cpu: identity.cpu.min(MAX_CPUS - 1) }, task))
    });
    let tasks = Vec::from_iter(tasks);
    let mut tasks = &tasks[..];
    let mut this = Replay {
        trace,
        observer,
        threads: Followed::default(),
        cpus: vec![Cpu::default(); MAX_CPUS as usize],
        last_loss: 0,
        newest: 0,
        is_watching: false,
        stays: 0,
        unknown_starts: 0,
        blocks: 0,
        unwoken: 0,
        misses_idle: false,
        unreadable: 0,
    };
    let take = |change: &Change| {
        while let [(at, task), later @ ..] = tasks
            && at.time <= change.time
        {
            this.take_task(*at, task)?;
            tasks = later;
        }
        this.take(change)
    };
    in_order(trace.recording, &trace.decoder, &trace.turns, take, progress)?;
    tasks.iter().try_for_each(|(at, task)| this.take_task(*at, task))?;
    this.stop(this.newest)?;
    let is_whole =
        !trace.follows_threads && !this.misses_idle && this.unknown_starts * 2 <= this.stays;
    Ok(Replayed { warnings: this.warnings(), threads: this.threads, is_whole })
}

impl<O> Replay<'_, O> {
    #[inline]
    fn take<E>(&mut self, &Change { tid, time, kind, pid, cpu }: &Change) -> Result<(), E>
    where
        O: Observer<E>,
    {
        if cpu >= MAX_CPUS || kind == ChangeKind::Unreadable {
            self.unreadable += 1;
            return Ok(());
        }
        let (at, trace) = (Place { time, cpu }, self.trace);
        // In the whole system the tracepoint comes first, and records only fill its gaps.
        let needs_records = trace.follows_threads || !trace.known.has_switch_fields;
        self.newest = time;
        match kind {
            ChangeKind::Switched { state, next } => {
                let previous = self.traced(tid, cpu);
                self.note_pid(previous, pid);
                self.leave(previous, at, letter(state), Some(next))?;
                let next = self.traced(next, cpu);
                self.arrive(next, at)?;
            }
            ChangeKind::Woke { woken, event } => {
                let (by, woken) = (self.sampled(pid, tid, cpu), self.traced(woken, cpu));
                self.wake(by, woken, at, event)?;
            }
            ChangeKind::Ran { time } if self.has_run_times() => {
                let thread = self.traced(tid, cpu);
                let known = &mut self.threads.all[thread].1;
                known.is_seen = true;
                // One CPU can bring another's account up to date.
                let cpu = known.stay.and(known.cpu).unwrap_or(cpu);
                self.tell(thread, Place { cpu, ..at }, Step::Ran(time))?;
            }
            ChangeKind::Moved { moved, from, to } => {
                let (by, moved) = (self.sampled(pid, tid, cpu), self.traced(moved, cpu));
                self.tell(moved, at, Step::Moved { by, from: from.into(), to: to.into() })?;
            }
            ChangeKind::Entered if tid > 0 || tid == 0 && needs_records => {
                let thread = self.followed(pid, tid, cpu);
                let known = &self.threads.all[thread].1;
                if known.is_hearsay || known.stay.is_none() || known.cpu != Some(cpu) {
                    self.arrive(thread, at)?;
                }
            }
            ChangeKind::Left { is_preempted } if needs_records => {
                // A thread has no id any more when it leaves for the last time.
                let thread = (tid >= 0).then(|| self.followed(pid, tid, cpu));
                let Some(thread) = thread.or(self.cpus[cpu as usize].current) else {
                    return Ok(());
                };
                let known = &self.threads.all[thread].1;
                if known.is_hearsay || known.left.is_none() {
                    self.leave(thread, at, if is_preempted { RUNNABLE } else { BLOCKED }, None)?;
                }
            }
            ChangeKind::Leaving => {
                let thread = self.sampled(pid, tid, cpu);
                self.threads.all[thread].1.stay.iter_mut().for_each(|it| it.sampled_at = time);
            }
            ChangeKind::Watched { is_asleep } if needs_records => {
                let thread = self.followed(pid, tid, cpu);
                self.watch(thread, time, is_asleep);
            }
            ChangeKind::Lost { count } => {
                (self.last_loss, self.cpus[cpu as usize].last_loss) = (time, time);
                let idle = self.threads.find(Id::Idle(cpu));
                self.tell(idle, at, Step::Lost { count })?;
            }
            ChangeKind::Stopped if self.is_watching => self.stop(time)?,
            _ => {}
        }
        Ok(())
    }

    fn take_task<E>(&mut self, at: Place, record: &SideBand) -> Result<(), E>
    where
        O: Observer<E>,
    {
        let trace = self.trace;
        match record {
            SideBand::Fork { task, synthetic } if task.tid > 0 => {
                let is_made_up = *synthetic || at.time == 0;
                let thread = self.threads.fork(task, is_made_up);
                if trace.follows_threads && !trace.known.has_first_wake_ups && !is_made_up {
                    self.threads.all[thread].1.ready = Some(at.time);
                }
            }
            SideBand::Comm(comm) if comm.tid > 0 => {
                let thread = self.threads.rename(comm);
                if comm.exec && at.time != 0 {
                    self.exec(thread, at);
                }
            }
            SideBand::Exit(task) if task.tid > 0 => {
                let thread = self.threads.find(Id::Tid(task.tid));
                self.threads.all[thread].0.has_exited = true;
                // Its own events end here, so they do not see its last switch.
                if trace.follows_threads && self.threads.all[thread].1.stay.is_some() {
                    self.leave(thread, at, DEAD, None)?;
                }
            }
            _ => {}
        }
        Ok(())
    }

    /// The thread that a tracepoint's field names.
    #[inline]
    fn traced(&mut self, tid: i32, cpu: u32) -> ThreadNumber {
        self.threads.find(match &self.trace.inner_tids {
            _ if tid == 0 => Id::Idle(cpu),
            None => Id::Tid(tid),
            Some(inner) => inner.get(&tid).map_or(Id::Outer(tid), |&tid| Id::Tid(tid)),
        })
    }

    /// The thread that a record was written in.
    #[inline]
    fn sampled(&mut self, pid: i32, tid: i32, cpu: u32) -> ThreadNumber {
        // A thread that is exiting has no id, and nor has one outside the pid namespace.
        if tid <= 0 {
            let is_known =
                !self.trace.follows_threads && (tid < 0 || self.trace.known.has_switch_fields);
            let current = self.cpus[cpu as usize].current.filter(|_| is_known);
            return current.unwrap_or_else(|| self.threads.find(Id::Idle(cpu)));
        }
        let thread = self.threads.find(Id::Tid(tid));
        self.note_pid(thread, pid);
        thread
    }

    fn followed(&mut self, pid: i32, tid: i32, cpu: u32) -> ThreadNumber {
        let thread = self.sampled(pid, tid, cpu);
        self.threads.all[thread].1.is_followed = true;
        thread
    }

    #[inline]
    fn note_pid(&mut self, thread: ThreadNumber, pid: i32) {
        if pid > 0 {
            self.threads.all[thread].0.pid.get_or_insert(pid);
        }
    }

    /// A thread's own events miss the run time that other threads account for it.
    fn has_run_times(&self) -> bool {
        self.trace.known.has_run_times && !self.trace.follows_threads
    }

    #[inline(always)]
    fn tell<E>(&mut self, thread: ThreadNumber, at: Place, step: Step) -> Result<(), E>
    where
        O: Observer<E>,
    {
        self.observer.take(&self.threads, thread, at, step)
    }

    #[inline]
    fn arrive<E>(&mut self, thread: ThreadNumber, at: Place) -> Result<(), E>
    where
        O: Observer<E>,
    {
        let (Thread { tid, .. }, known) = &mut self.threads.all[thread];
        let (is_idle, last_cpu) = (*tid == 0, known.cpu.replace(at.cpu));
        self.misses_idle |= is_idle && known.stay.is_some_and(|it| it.start > Some(self.last_loss));
        // A thread that /proc called awake has been waiting for a CPU.
        let waiting = known.stay.filter(|_| known.is_hearsay).and_then(|stay| stay.start);
        // As in perf, one that was not heard of before counts as having had no delay.
        let ready = known.ready.take().or(waiting).or((!known.is_seen).then_some(at.time));
        // What was lost may have ended a wait.
        let ready = ready.filter(|&ready| ready >= self.last_loss && !is_idle);
        let left = known.left.take().filter(|left| left.0 >= self.last_loss);
        let was_blocked = known.is_followed && left.is_some_and(|left| left.1 != RUNNABLE);
        self.blocks += u64::from(was_blocked);
        self.unwoken += u64::from(was_blocked && ready.is_none());
        known.stay = Some(Stay::starting(at.time, left, ready));
        (known.is_seen, known.is_hearsay, self.is_watching) = (true, false, true);
        known.arrivals += 1;
        self.cpus[at.cpu as usize].current = Some(thread);
        if let Some(from) = last_cpu.filter(|&cpu| cpu != at.cpu && !self.trace.known.has_moves) {
            self.tell(thread, at, Step::Moved { by: thread, from, to: at.cpu })?;
        }
        ready.map_or(Ok(()), |ready| {
            self.tell(thread, at, Step::Delayed(ready.min(at.time)..at.time))
        })
    }

    #[inline]
    fn leave<E>(
        &mut self,
        thread: ThreadNumber,
        at: Place,
        state: u8,
        next: Option<i32>,
    ) -> Result<(), E>
    where
        O: Observer<E>,
    {
        let (known, cpu) = (&mut self.threads.all[thread].1, &mut self.cpus[at.cpu as usize]);
        let stay = known.stay.take().filter(|stay| {
            known.cpu.is_none_or(|cpu| cpu == at.cpu) && stay.start >= Some(cpu.last_loss)
        });
        self.stays += 1;
        let known_start = stay.and_then(|stay| stay.start);
        let before = cpu.last_switch.filter(|&time| stay.is_none() && time >= cpu.last_loss);
        self.unknown_starts += u64::from(before.is_some());
        // perf takes it to have run since the switch before, but it cannot have before its wake-up.
        let guess = before.filter(|_| !self.trace.follows_threads).map(|before| {
            let earliest = known.ready.or(known.left.map(|left| left.0)).unwrap_or(0);
            Stay::starting(before.max(earliest), known.left, known.ready)
        });
        let mut stay = Stay { left_as: state, next, ..stay.or(guess).unwrap_or_default() };
        if next.is_some() {
            stay.sampled_at = at.time;
        }
        (known.cpu, known.left) = (Some(at.cpu), Some((at.time, state)));
        known.ready = (state == RUNNABLE).then_some(at.time);
        (known.is_seen, known.is_hearsay, known.is_followed) = (true, false, true);
        (cpu.current, cpu.last_switch, self.is_watching) = (None, Some(at.time), true);
        if let Some(start) = known_start.filter(|_| !self.has_run_times()) {
            self.tell(thread, at, Step::Ran(at.time.saturating_sub(start)))?;
        }
        self.tell(thread, at, Step::Left(stay))
    }

    #[inline]
    fn wake<E>(
        &mut self,
        by: ThreadNumber,
        woken: ThreadNumber,
        at: Place,
        event: u16,
    ) -> Result<(), E>
    where
        O: Observer<E>,
    {
        let (trace, known) = (self.trace, &mut self.threads.all[woken].1);
        // A wake-up is reported by each event of the waker, and by each of the thread that it wakes.
        if trace.follows_threads || trace.known.waking_events > 1 {
            let this = WakeUp { threads: [by, woken], arrivals: known.arrivals, event };
            let last = &mut self.cpus[at.cpu as usize].last_wake_up;
            let is_repeat = last.is_some_and(|last| {
                last.threads == this.threads
                    && if known.is_followed {
                        last.arrivals == this.arrivals
                    } else {
                        last.event != event
                    }
            });
            if is_repeat {
                return Ok(());
            }
            *last = Some(this);
        }
        if known.is_hearsay {
            known.stay = None;
        }
        // One that finds its thread on a CPU or in a run queue starts no delay.
        if known.stay.is_none() {
            known.ready.get_or_insert(at.time);
        }
        known.is_seen = true;
        self.tell(woken, at, Step::Woken { by })
    }

    /// The recorder began to watch a thread that was there already.
    fn watch(&mut self, thread: ThreadNumber, time: u64, is_asleep: bool) {
        let known = &mut self.threads.all[thread].1;
        if known.stay.is_none() && known.left.is_none() {
            known.stay = (!is_asleep).then(|| Stay { start: Some(time), ..Stay::default() });
            known.left = Some((time, if is_asleep { BLOCKED } else { RUNNABLE }));
            (known.cpu, known.is_hearsay, known.is_seen, self.is_watching) =
                (None, true, true, true);
        }
    }

    fn exec(&mut self, leader: ThreadNumber, at: Place) {
        let all = &mut self.threads.all;
        // A thread that calls exec ends its process's first one, and goes on under that one's id.
        if std::mem::take(&mut all[leader].0.has_exited) {
            let pid = all[leader].0.pid;
            let is_caller = |it: &Thread| it.pid == pid && Some(it.tid) != pid && !it.has_exited;
            if let Some(caller) = all.iter().rposition(|(thread, _)| is_caller(thread)) {
                all[caller].0.has_exited = true;
                if let Some(stay) = all[caller].1.stay.take() {
                    (all[leader].1.stay, all[leader].1.cpu) = (Some(stay), all[caller].1.cpu);
                    all[leader].1.left = None;
                }
            }
        }
        let known = &mut all[leader].1;
        if self.trace.follows_threads && self.trace.starts_at_exec && !known.is_followed {
            // The recorder has woken it, before its own events began.
            known.ready = None;
            known.stay = Some(Stay { start: Some(at.time), ..Stay::default() });
            (known.is_seen, known.is_followed, self.is_watching) = (true, true, true);
        }
    }

    /// The recorder stopped watching, so every stay and every wait ends with no switch.
    fn stop<E>(&mut self, time: u64) -> Result<(), E>
    where
        O: Observer<E>,
    {
        for thread in 0..self.threads.all.len() {
            let known = &mut self.threads.all[thread].1;
            (known.left, known.ready) = (None, None);
            let start = known.stay.take().and_then(|stay| stay.start).filter(|_| known.is_followed);
            let at = Place { time, cpu: known.cpu.unwrap_or(0) };
            if let Some(start) = start.filter(|_| !self.has_run_times()) {
                self.tell(thread, at, Step::Ran(time.saturating_sub(start)))?;
            }
        }
        self.is_watching = false;
        Ok(())
    }

    fn wake_up_warning(&self) -> Option<String> {
        if !self.trace.has_wake_ups() {
            let text = "the recording has no wake-ups, so delays are known only after preemption; \
                        record as root, with `prec sched record` or `prec --wall`";
            return Some(text.to_owned());
        }
        // Newer kernels hand no sample to the events of a thread that is asleep.
        let remedy = if self.trace.follows_threads && self.trace.known.waking_events == 1 {
            "; `prec --wall` also records the wake-ups by interrupts and by other threads"
        } else {
            ""
        };
        // A few always come while their thread is still leaving its CPU.
        let (count, blocks) = (self.unwoken, self.blocks);
        (count * 10 > blocks).then(|| {
            format!(
                "{count} of {blocks} blocks have no wake-up, so their delays are left out{remedy}"
            )
        })
    }

    fn warnings(&self) -> Vec<String> {
        let (count, stays) = (self.unknown_starts, self.stays);
        let effect = if self.trace.follows_threads {
            "their times are 0"
        } else {
            "their run times may be too long; to record the starts, add --switch-events"
        };
        let starts = (count > 0).then(|| {
            format!("{count} of {stays} stays on a CPU have no recorded start, so {effect}")
        });
        let none = (stays == 0).then(|| "no thread leaves a CPU in the recording".to_owned());
        [none, self.wake_up_warning(), starts, unreadable_warning(self.unreadable)]
            .into_iter()
            .flatten()
            .collect()
    }
}

/// `state` is the low byte of a `prev_state`, as Linux has had it since 4.14.
#[inline]
fn letter(state: u8) -> u8 {
    b"SDTtXZPIR"[state.trailing_zeros() as usize]
}
