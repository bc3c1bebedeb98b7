//! Completing a sink: its last records, and the count of what it is missing.

use std::sync::Arc;

use prec_kernel_abi::sample::SampleId;
use prec_kernel_abi::side_band::SideBand;

use super::events::Loss;
use super::{Drain, Session};
use crate::error::Result;
use crate::record::drain::SampleTimes;
use crate::record::sink::Sink;
use crate::record::update::Counts;

/// What a completed sink got.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Delivery {
    pub counts: Counts,
    pub times: Option<SampleTimes>,
    /// Roughly how far the wall clock is ahead of the samples' clock.
    pub clock_offset: Option<i64>,
}

impl Session {
    /// Completes the current sink and goes on with `next`, which gets the context that it needs.
    /// Every sample goes to one or the other.
    pub fn switch(&mut self, next: &mut dyn Sink) -> Result<Delivery> {
        let start = self.watch_start();
        let delivery = self.hand_over(Some(next))?;
        self.mark_targets(start).map(|()| delivery)
    }

    /// Stops the events and completes the sink.
    pub fn finish(mut self) -> Result<Delivery> {
        self.events.set_enabled(0, false, |_| true)?;
        self.hand_over(None)
    }

    fn hand_over(&mut self, mut next: Option<&mut dyn Sink>) -> Result<Delivery> {
        let stop = self.stop_mark(|_| true);
        let sinks = self
            .drains
            .iter()
            .map(|_| next.as_mut().map(|next| next.ring()).transpose())
            .collect::<Result<Vec<_>>>()?;
        let ask = |(drain, sink): (&Drain, _)| {
            let owner = Arc::clone(&drain.outlet.owner);
            drain.ask(move |drain| drain.hand_over(&owner, sink))
        };
        let replies: Vec<_> = self.drains.iter().zip(sinks).map(ask).collect();
        for (drain, reply) in self.drains.iter_mut().zip(replies) {
            drain.tally = reply.wait()?;
        }
        self.retire_duplicates()?;
        let reported = self.reported_counts()?;
        let mut counts = reported - std::mem::replace(&mut self.handed_over, reported);
        let closing =
            [self.settle_losses(&mut counts)?, stop, self.name_outsiders()?, self.describe_end()?]
                .concat();
        self.plan.stage.iter().for_each(|stage| stage.settle(next.is_none()));
        let side_band = next.map(|next| next.side_band());
        self.tracker.ask(move |tracker| tracker.hand_over(&closing, side_band)).wait()?;
        let times = self
            .drains
            .iter()
            .filter_map(|drain| drain.tally.times)
            .reduce(|a, b| SampleTimes { first: a.first.min(b.first), last: a.last.max(b.last) });
        let clock_offset = self.drains.iter().filter_map(|drain| drain.tally.clock_offset).min();
        Ok(Delivery { counts, times, clock_offset })
    }

    /// Corrects the losses that the rings reported with the events' own counts, where the kernel
    /// has those, and gives the records from which perf takes its total.
    fn settle_losses(&mut self, counts: &mut Counts) -> Result<Vec<u8>> {
        let mut losses = Vec::new();
        if let Some(exact) = self.events.take_losses(&self.plan)? {
            let side_band: Vec<_>;
            (side_band, losses) =
                exact.into_iter().partition(|loss| loss.event == self.plan.tracking_index());
            counts.lost_side_band = side_band.iter().map(|loss| loss.count).sum();
            let total = losses.iter().map(|loss| loss.count).sum();
            // Events also count samples that the kernel drops before they reach a ring. Those
            // can be told apart only if the rings have reported all of their own losses.
            let unsure = self.drains.iter().any(|drain| drain.tally.may_hide_losses);
            counts.lost_samples = if unsure { total } else { counts.lost_samples.min(total) };
            counts.discarded_samples = total - counts.lost_samples;
        } else if let Some(first) = self.events.all().first().filter(|_| counts.lost_samples > 0) {
            // A ring does not know whose samples it lost.
            losses.push(Loss {
                event: first.origin.event,
                id: first.id,
                count: counts.lost_samples,
            });
        }
        let attrs: Vec<_> =
            self.plan.events().chain([&self.plan.tracking]).map(|event| event.attr).collect();
        let mut records = Vec::new();
        for Loss { event, id, count } in losses {
            SideBand::LostSamples { count }.encode(
                &SampleId { id, ..SampleId::default() },
                attrs[event].sample_type,
                &mut records,
            );
        }
        Ok(records)
    }
}
