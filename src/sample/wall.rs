//! The samples of the `wall` event: every moment of each thread, with a stack if there is one.
//!
//! A wait has the stack with which its thread left the CPU. A thread's running time is shared out
//! among its samples of the first event, which also keeps them.

use std::ops::Range;

use prec_kernel_abi::attr::{Attr, Flags, event_type};
use prec_kernel_abi::sample::{Sample, SampleId};
use rayon::prelude::*;

use super::attributed::{Member, Moment};
use super::schedule::{Schedule, Span, State, ThreadSchedule, is_clock};
use crate::data::read::Recording;
use crate::error::Result;
use crate::event::wall;

pub(crate) struct Wall {
    /// The index of the `wall` event.
    pub event: usize,
    /// The events that are there only to tell who woke whom.
    pub helpers: Range<usize>,
    /// A sample's period has become its share of the running time.
    pub schedule: Schedule,
    /// By event.
    is_clock: Vec<bool>,
}

impl Wall {
    /// Reads nothing if the recording has no such event.
    pub(super) fn of(recording: &Recording) -> Result<Option<Self>> {
        let events = recording.events();
        let Some(event) = events.iter().position(wall::is) else { return Ok(None) };
        let mut schedule = Schedule::of(recording)?.unwrap_or_default();
        let most = longest_share(&events[0].attr);
        schedule.threads.par_iter_mut().for_each(|thread| share_running_time(thread, most));
        let is_clock = (0..events.len()).map(|it| it != event && is_clock(events, it)).collect();
        let helpers = (event + 1..events.len()).take_while(|&it| !events.is_tracking(it)).count();
        Ok(Some(Self { event, helpers: event + 1..event + 1 + helpers, schedule, is_clock }))
    }

    /// What this recording cannot know.
    pub fn warnings(&self, recording: &Recording) -> Result<Vec<String>> {
        let lacks = [
            (
                recording.events()[self.event].attr.flags.contains(Flags::EXCLUDE_KERNEL),
                "waits have no stacks, since the kernel was not recorded; record as root",
            ),
            (
                self.helpers.is_empty(),
                "wake-ups were not recorded, so wakers are unknown, and the wait for a CPU after a \
                 wake-up counts as blocked; record as root",
            ),
            (
                recording.losses()?.samples > 0,
                "records were lost, and around each loss a thread keeps its last known state; \
                 record with a larger -m, or with -g",
            ),
        ];
        Ok(lacks.into_iter().filter(|it| it.0).map(|it| it.1.to_owned()).collect())
    }

    /// What a sample of `event` counts for. `moments` is that of the pass.
    pub(super) fn members(
        &self,
        event: usize,
        fields: &Sample,
        moments: bool,
        out: &mut Vec<Member>,
    ) {
        let (sample, period) = (&fields.identity, fields.period);
        if !moments {
            let away = || self.waits(sample).map(Span::length).sum();
            return out.push(Member::new(event, if event == self.event { away() } else { period }));
        }
        if event == self.event {
            return out.extend(self.waits(sample).map(|span| self.member(span, span.length())));
        }
        if !self.helpers.contains(&event) {
            out.push(Member::new(event, period));
        }
        if self.is_clock[event]
            && let Some(ThreadSchedule { samples, .. }) = self.schedule.thread(sample.tid)
            && let Ok(index) = samples.binary_search_by_key(&sample.time, |it| it.0)
        {
            let moment = Some(Moment { state: State::Running, start: sample.time });
            out.push(Member { event: self.event, period: samples[index].1, moment });
        }
    }

    /// The spans that have the stack of a sample of the `wall` event.
    fn waits(&self, &SampleId { tid, time, .. }: &SampleId) -> impl Iterator<Item = &Span> {
        let spans = self.schedule.thread(tid).map_or(&[][..], |thread| &thread.spans);
        let later = &spans[spans.partition_point(|span| span.start < time)..];
        later.iter().take_while(move |span| span.sampled_at == time)
    }

    /// The time that no sample stands for, and whose it is.
    pub(super) fn stackless(&self) -> impl Iterator<Item = (SampleId, Member)> {
        self.schedule.threads.iter().flat_map(move |thread| {
            let (running, sampled) = (running_time(thread), thread.samples.iter().map(|it| it.1));
            let mut shares = Shares::of(running - sampled.sum::<u64>(), running);
            thread.spans.iter().filter_map(move |span| {
                let period = match span.state {
                    State::Running => shares.next(span.length()),
                    _ if span.sampled_at == 0 => span.length(),
                    _ => 0,
                };
                let (pid, tid, time, cpu) = (thread.pid, thread.tid, span.start, span.cpu);
                let identity = SampleId { pid, tid, time, cpu, ..SampleId::default() };
                (period > 0).then(|| (identity, self.member(span, period)))
            })
        })
    }

    fn member(&self, &Span { state, start, .. }: &Span, period: u64) -> Member {
        Member { event: self.event, period, moment: Some(Moment { state, start }) }
    }
}

/// Samples of user code alone must not be given the time that their thread spent in the kernel.
fn longest_share(clock: &Attr) -> Option<u64> {
    let interval = match clock.flags.contains(Flags::FREQ) {
        true => 1_000_000_000u64.checked_div(clock.sample_period),
        false => (clock.event_type == event_type::SOFTWARE).then_some(clock.sample_period),
    };
    interval.filter(|_| clock.flags.intersects(Flags::EXCLUDE_KERNEL | Flags::EXCLUDE_USER))
}

fn running_time(thread: &ThreadSchedule) -> u64 {
    thread.spans.iter().filter(|span| span.state == State::Running).map(Span::length).sum()
}

fn share_running_time(thread: &mut ThreadSchedule, longest: Option<u64>) {
    let most = longest.map_or(u64::MAX, |it| it.saturating_mul(thread.samples.len() as u64));
    let periods = thread.samples.iter().fold(0, |sum: u64, it| sum.saturating_add(it.1));
    let mut shares = Shares::of(running_time(thread).min(most), periods);
    thread.samples.iter_mut().for_each(|sample| sample.1 = shares.next(sample.1));
}

/// Shares an amount out in proportion, so that the shares add up to it exactly.
struct Shares {
    amount: u64,
    whole: u64,
    taken: u64,
}

impl Shares {
    fn of(amount: u64, whole: u64) -> Self {
        Self { amount, whole, taken: 0 }
    }

    fn next(&mut self, part: u64) -> u64 {
        let before = self.given();
        self.taken = self.taken.saturating_add(part).min(self.whole);
        self.given() - before
    }

    fn given(&self) -> u64 {
        (u128::from(self.amount) * u128::from(self.taken) / u128::from(self.whole.max(1))) as u64
    }
}
