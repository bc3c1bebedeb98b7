//! From one thread's changes to the spans of its states.

use super::changes::{Change, ChangeKind};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum State {
    Running,
    /// It waits for a CPU.
    Runnable,
    Blocked,
}

impl State {
    pub const ALL: [Self; 3] = [Self::Running, Self::Runnable, Self::Blocked];

    pub fn name(self) -> &'static str {
        ["running", "runnable", "blocked"][self as usize]
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Span {
    pub start: u64,
    pub end: u64,
    pub state: State,
    /// The CPU that it runs on, or that it left.
    pub cpu: u32,
    /// For a wait, the time of the sample that has its stack, or 0 for none.
    pub sampled_at: u64,
}

impl Span {
    pub fn length(&self) -> u64 {
        self.end - self.start
    }
}

/// `stops` are the times at which the recorder stopped watching, in order.
pub(super) fn spans_of(changes: &[Change], stops: &[u64]) -> Vec<Span> {
    let mut walk = Walk::default();
    let stop_after = |time| stops.get(stops.partition_point(|&stop| stop < time)).copied();
    for change in changes {
        let stop = walk.open.and_then(|open| stop_after(open.start));
        if let Some(stop) = stop.filter(|&stop| stop < change.time) {
            walk.close(stop);
        }
        walk.take(change);
    }
    if let Some(stop) = walk.open.and_then(|open| stop_after(open.start)) {
        walk.close(stop);
    }
    walk.spans
}

#[derive(Default)]
struct Walk {
    spans: Vec<Span>,
    /// Its end is not known yet.
    open: Option<Span>,
    /// The open span's state is what /proc said, and the next change may show otherwise.
    is_hearsay: bool,
    has_exited: bool,
    /// A wake-up that found it not blocked. One can come while it is on its way off the CPU.
    early_wake_up: Option<u64>,
    /// The time of the last `Leaving`, until it has left.
    sampled_at: u64,
}

impl Walk {
    fn close(&mut self, end: u64) {
        self.spans
            .extend(self.open.take().map(|it| Span { end, ..it }).filter(|it| it.length() > 0));
        self.is_hearsay = false;
    }

    fn begin(&mut self, start: u64, state: State, cpu: u32, sampled_at: u64) {
        self.close(start);
        self.open = Some(Span { start, end: start, state, cpu, sampled_at });
    }

    fn correct(&mut self, state: State) {
        self.open.iter_mut().for_each(|open| open.state = state);
    }

    fn take(&mut self, &Change { time, kind, cpu, .. }: &Change) {
        let state = self.open.map(|open| open.state);
        match kind {
            ChangeKind::Born => {
                (self.has_exited, self.early_wake_up) = (false, None);
                self.begin(time, State::Runnable, cpu, 0);
            }
            ChangeKind::Execed if state.is_none() => {
                // The thread that calls exec takes over the id of its process's first one.
                (self.has_exited, self.early_wake_up) = (false, None);
                self.begin(time, State::Running, cpu, 0);
            }
            ChangeKind::Watched { is_asleep } if state.is_none() => {
                self.begin(time, if is_asleep { State::Blocked } else { State::Running }, cpu, 0);
                (self.is_hearsay, self.has_exited, self.early_wake_up) = (true, false, None);
            }
            // System-wide events still see a thread after the record of its exit.
            _ if self.has_exited => {}
            ChangeKind::Woken => match self.open {
                Some(open) if open.state == State::Blocked => {
                    self.begin(time, State::Runnable, open.cpu, open.sampled_at)
                }
                Some(open) if open.state == State::Runnable => {}
                _ => self.early_wake_up = Some(time),
            },
            ChangeKind::Entered => self.enter(time, cpu),
            ChangeKind::Sampled { .. } if state.is_none() => {
                self.begin(time, State::Running, cpu, 0)
            }
            ChangeKind::Leaving => self.sampled_at = time,
            ChangeKind::Left { is_preempted } => {
                let sampled_at = std::mem::take(&mut self.sampled_at);
                if self.is_hearsay {
                    self.correct(State::Running);
                }
                // A thread that holds an event twice reports each switch twice.
                let inherited = self.open.map_or(0, |open| open.sampled_at);
                let state = if is_preempted { State::Runnable } else { State::Blocked };
                self.begin(time, state, cpu, sampled_at.max(inherited));
            }
            ChangeKind::Exited => {
                if self.is_hearsay {
                    self.correct(State::Running);
                }
                self.close(time);
                self.has_exited = true;
            }
            _ => {}
        }
    }

    fn enter(&mut self, time: u64, cpu: u32) {
        match (self.open.map(|open| open.state), self.early_wake_up.take()) {
            (Some(State::Running) | None, Some(woken))
                if self.is_hearsay || self.open.is_none() =>
            {
                self.correct(State::Blocked);
                self.begin(woken, State::Runnable, cpu, 0);
            }
            (Some(State::Running), None) if self.is_hearsay => self.correct(State::Runnable),
            (Some(State::Blocked), Some(_)) => self.correct(State::Runnable),
            _ => {}
        }
        self.sampled_at = 0;
        self.begin(time, State::Running, cpu, 0);
    }
}

#[cfg(test)]
mod tests {
    use ChangeKind::*;
    use State::*;

    use super::*;

    const BLOCKS: ChangeKind = Left { is_preempted: false };
    const YIELDS: ChangeKind = Left { is_preempted: true };
    const AWAKE: ChangeKind = Watched { is_asleep: false };
    const ASLEEP: ChangeKind = Watched { is_asleep: true };

    /// The recorder stops at 100 and at 200.
    fn spans(changes: &[(u64, ChangeKind)]) -> Vec<(u64, u64, State)> {
        let change = |&(time, kind): &_| Change { tid: 1, time, kind, pid: 1, cpu: 0 };
        let spans = spans_of(&Vec::from_iter(changes.iter().map(change)), &[100, 200]);
        spans.iter().map(|it| (it.start, it.end, it.state)).collect()
    }

    #[test]
    fn a_life_has_no_gaps() {
        let life = [(1, Born), (3, Entered), (10, BLOCKS), (20, Woken), (21, Woken), (25, Entered)];
        let end = [(30, YIELDS), (40, Entered), (50, Exited), (51, BLOCKS)];
        assert_eq!(
            spans(&[&life[..], &end].concat()),
            [
                (1, 3, Runnable),
                (3, 10, Running),
                (10, 20, Blocked),
                (20, 25, Runnable),
                (25, 30, Running),
                (30, 40, Runnable),
                (40, 50, Running)
            ]
        );
    }

    #[test]
    fn a_wake_up_may_come_before_the_thread_has_left() {
        let raced = [(1, Entered), (9, Woken), (10, BLOCKS), (30, Entered)];
        assert_eq!(spans(&raced)[1], (10, 30, Runnable));
        let absorbed = [(1, Entered), (5, Woken), (10, BLOCKS), (20, Woken), (30, Entered)];
        assert_eq!(spans(&absorbed)[1..3], [(10, 20, Blocked), (20, 30, Runnable)]);
    }

    #[test]
    fn the_first_change_corrects_what_proc_said() {
        assert_eq!(spans(&[(1, ASLEEP)]), [(1, 100, Blocked)]);
        assert_eq!(spans(&[(1, AWAKE)]), [(1, 100, Running)]);
        assert_eq!(spans(&[(1, ASLEEP), (5, BLOCKS)]), [(1, 5, Running), (5, 100, Blocked)]);
        assert_eq!(spans(&[(1, AWAKE), (5, Entered)]), [(1, 5, Runnable), (5, 100, Running)]);
        assert_eq!(
            spans(&[(1, AWAKE), (3, Woken), (5, Entered)]),
            [(1, 3, Blocked), (3, 5, Runnable), (5, 100, Running)]
        );
    }

    #[test]
    fn time_while_the_recorder_is_stopped_does_not_count() {
        let changes = [(1, Entered), (90, BLOCKS), (120, Woken), (150, ASLEEP), (160, Entered)];
        assert_eq!(
            spans(&changes)[1..],
            [(90, 100, Blocked), (150, 160, Blocked), (160, 200, Running)]
        );
    }
}
