//! The growth of each counter in a group's samples (`:S`). It depends on the sample before, so it
//! is worked out in order, before the threads get a batch.

use prec_kernel_abi::record::record_type;
use prec_kernel_abi::sample::Sample;

use crate::data::read::{Entry, Events};
use crate::sample::counters::CounterValues;

#[derive(Default)]
pub(super) struct Periods {
    counters: CounterValues,
    list: Vec<u64>,
    /// Where each entry of the batch starts in `list`, and then where the last one ends.
    starts: Vec<usize>,
}

impl Periods {
    pub fn read(&mut self, batch: &[Entry], events: &Events) {
        self.list.clear();
        self.starts = vec![0];
        for entry in batch {
            if entry.record.header.record_type == record_type::SAMPLE
                && let Some(attr) = entry.event.map(|event| &events[event].attr)
                && let Ok(sample) = Sample::decode(entry.record.body(), attr)
            {
                let values = CounterValues::read(&sample, attr);
                self.list.extend(values.map(|(it, value)| self.counters.advance(it, value)));
            }
            self.starts.push(self.list.len());
        }
    }

    /// `index` is that of an entry in the last batch.
    #[inline]
    pub fn of(&self, index: usize) -> &[u64] {
        self.starts.get(index + 1).map_or(&[], |&end| &self.list[self.starts[index]..end])
    }
}
