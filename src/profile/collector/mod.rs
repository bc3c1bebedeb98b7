//! One thread's share of the pass: samples in, a weight for each distinct stack out.

mod labeller;
mod lookup;

use prec_kernel_abi::attr::event_type;
use prec_kernel_abi::sample;

use self::labeller::Labeller;
pub(super) use self::lookup::RawOrigin;
use self::lookup::Stacks;
use super::plan::{Plan, Weighed};
use super::retention::{Detail, Retention};
use super::stack::Weight;
use super::timeline::{Tick, Timeline, Trace};
use crate::data::read::Events;
use crate::sample::{Machine, Sample, Visitor};

#[derive(Clone, Copy, Default)]
pub(super) struct Totals {
    pub filtered: Weight,
    pub squared_periods: u128,
}

pub(super) struct Collector<'m> {
    detail: Detail,
    events: &'m Events,
    plan: &'m Plan<'m>,
    labeller: Labeller<'m>,
    pub stacks: Stacks<'m>,
    /// By the index of a stack.
    pub weights: Vec<Weight>,
    /// By event.
    pub totals: Vec<Totals>,
    /// By event.
    pub timelines: Vec<Timeline>,
}

impl<'m> Collector<'m> {
    pub fn new(
        retention: &'m Retention,
        plan: &'m Plan<'m>,
        events: &'m Events,
        machine: &'m Machine,
    ) -> Self {
        Self {
            detail: retention.detail,
            events,
            plan,
            labeller: Labeller::new(&plan.labels, machine),
            stacks: Stacks::new(retention, machine),
            weights: Vec::new(),
            totals: vec![Totals::default(); plan.event_count()],
            timelines: vec![Timeline::default(); plan.event_count()],
        }
    }

    #[inline(never)]
    fn add_by_plan(&mut self, sample: &Sample<'_, 'm>) {
        let raw = own_raw(sample.event, sample.leader, sample.fields);
        let weighed = self.plan.weigh(sample.event, sample.period, sample.time(), raw);
        if weighed.is_left_out {
            return self.add_left_out(sample.event, &weighed);
        }
        let wall = self.plan.wall.as_ref().zip(sample.moment);
        let wall = wall.map(|(labels, it)| (labels, labels.tag(sample.fields.identity.tid, it)));
        self.stacks.tag = self.labeller.tag(sample.event, raw, weighed.parallelism, wall);
        for (offset, period) in weighed.parts.into_iter().flatten() {
            self.add(sample, sample.event + offset, period);
        }
    }

    fn add_left_out(&mut self, event: usize, weighed: &Weighed) {
        for (offset, period) in weighed.parts.into_iter().flatten() {
            self.totals[event + offset].filtered += Weight { period, samples: 1 };
        }
    }

    #[inline]
    fn add(&mut self, sample: &Sample<'_, 'm>, event: usize, period: u64) {
        let (stack, fields) = (self.stacks.index_of(sample, event), sample.fields);
        match self.weights.get_mut(stack as usize) {
            Some(weight) => *weight += Weight { period, samples: 1 },
            None => self.weights.push(Weight { period, samples: 1 }),
        }
        let squares = &mut self.totals[event].squared_periods;
        *squares = squares.saturating_add(u128::from(period) * u128::from(period));
        if self.detail >= Detail::Ticks {
            let (timeline, cpu) = (&mut self.timelines[event], fields.identity.cpu);
            timeline.ticks.push(Tick { time: sample.start(), stack, cpu, period });
            if self.detail >= Detail::Fields
                && self.events[sample.event].attr.event_type == event_type::TRACEPOINT
            {
                let raw = own_raw(sample.event, sample.leader, fields).into();
                timeline.fields.push(Trace { raw, ..Trace::default() });
            }
        }
    }
}

/// The raw data of a group's sample is its leader's alone.
fn own_raw<'s>(event: usize, leader: usize, fields: &sample::Sample<'s>) -> &'s [u8] {
    if event == leader { fields.raw } else { &[] }
}

impl<'m> Visitor<'m> for Collector<'m> {
    #[inline]
    fn visit(&mut self, sample: &Sample<'_, 'm>) {
        if self.plan.is_empty() {
            self.add(sample, sample.event, sample.period)
        } else {
            self.add_by_plan(sample)
        }
    }

    fn left_out(&mut self, event: usize, period: u64, leader: usize, fields: &sample::Sample) {
        let raw = own_raw(event, leader, fields);
        self.add_left_out(event, &self.plan.weigh(event, period, fields.identity.time, raw));
    }

    /// Makes room for symbol tables.
    fn finish(&mut self) {
        self.stacks.free_caches();
        self.labeller.free_caches();
    }
}

/// Counts branches in place of samples.
pub(super) struct BranchCollector<'m>(pub Collector<'m>);

impl<'m> Visitor<'m> for BranchCollector<'m> {
    fn visit(&mut self, sample: &Sample<'_, 'm>) {
        let Collector { stacks, weights, .. } = &mut self.0;
        for branch in sample.fields.branches {
            let index = stacks.index_of_branch(branch, sample) as usize;
            weights.resize(weights.len().max(index + 1), Weight::default());
            weights[index] += Weight { period: 1, samples: 1 };
        }
    }
}
