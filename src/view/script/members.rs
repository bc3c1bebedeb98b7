//! The samples that a group's sample (`:S`) stands for. Their periods depend on the sample before,
//! so they are worked out in order, before the threads get a batch.

use prec_kernel_abi::record::record_type;
use prec_kernel_abi::sample::Sample;

use crate::data::read::{Entry, Events};
use crate::profile::Counters;

#[derive(Clone, Copy)]
pub(super) struct Member {
    pub event: usize,
    pub period: u64,
}

pub(super) struct Members<'a> {
    /// `None` if no event has such samples.
    events: Option<&'a Events>,
    counters: Counters,
    list: Vec<Member>,
    /// Where each entry of the batch starts in `list`, and then where the last one ends.
    starts: Vec<usize>,
}

impl<'a> Members<'a> {
    pub fn new(events: &'a Events) -> Self {
        let events = events.iter().any(|event| Counters::are_in(&event.attr)).then_some(events);
        Self { events, counters: Counters::default(), list: Vec::new(), starts: vec![0] }
    }

    pub fn read(&mut self, batch: &[Entry]) {
        let Some(events) = self.events else { return };
        self.list.clear();
        self.starts.truncate(1);
        for entry in batch {
            if entry.record.header.record_type == record_type::SAMPLE
                && let Some(attr) = entry.event.map(|event| &events[event].attr)
                && Counters::are_in(attr)
                && let Ok(sample) = Sample::decode(entry.record.body(), attr)
            {
                for (counter, value) in Counters::read(&sample, attr) {
                    if let Some(event) = events.index_of_id(counter.id)
                        && let period @ 1.. = self.counters.advance(counter, value)
                    {
                        self.list.push(Member { event, period });
                    }
                }
            }
            self.starts.push(self.list.len());
        }
    }

    /// `index` is that of an entry in the last batch.
    #[inline]
    pub fn of(&self, index: usize) -> &[Member] {
        self.starts.get(index + 1).map_or(&[], |&end| &self.list[self.starts[index]..end])
    }
}
