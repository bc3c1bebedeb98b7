//! The driver for visitors that write text in time order. They still work in parallel.

mod output;
mod periods;

use std::io::{self, Write};

use prec_kernel_abi::record::record_type;

use self::output::InOrder;
use self::periods::Periods;
use super::attributed::Visitor;
use super::attributor::{Attributor, Pass};
use super::parallel::Visited;
use crate::data::read::{Entry, Recording};
use crate::error::Error;

/// The records that one thread takes in one go. Their text should fit in its cache.
const PIECE: usize = 32;

/// A visitor that appends text for each record.
pub(crate) trait TextVisitor<'m>: Visitor<'m> {
    /// Takes a record that is no sample.
    fn other(&mut self, entry: &Entry);

    /// Where it appends. The driver takes the text away.
    fn text(&mut self) -> &mut Vec<u8>;
}

impl<'m> Pass<'m> {
    /// Writes the text of all records to `out`. `progress` gets the part of
    /// [`Recording::data_size`] that is done.
    pub fn in_order<V: TextVisitor<'m> + Send, E: From<Error> + From<io::Error>>(
        self,
        recording: &'m Recording,
        start: impl Fn() -> V + Sync,
        out: &mut (impl Write + Send),
        progress: impl Fn(u64),
    ) -> Result<Visited<V>, E> {
        let events = recording.events();
        let mut threads = InOrder::new(|| (start(), Attributor::new(self, events)));
        let mut periods = Periods::default();
        recording.walk(|batch, done| {
            if self.reads_counters(events) {
                periods.read(batch, events);
            }
            threads.write(
                batch.len().div_ceil(PIECE),
                out,
                |(visitor, attributor), piece, text| {
                    std::mem::swap(visitor.text(), text);
                    for (index, entry) in batch.iter().enumerate().skip(piece * PIECE).take(PIECE) {
                        if entry.record.header.record_type == record_type::SAMPLE {
                            let mut periods = periods.of(index).iter().copied();
                            let growth = |_, _| periods.next().unwrap_or(0);
                            attributor.attribute(entry.record, entry.event, growth, visitor);
                        } else {
                            visitor.other(entry);
                        }
                    }
                    std::mem::swap(visitor.text(), text);
                },
            )?;
            progress(done);
            Ok::<_, E>(())
        })?;
        let threads = threads.into_states().into_iter();
        Ok(threads.map(|(visitor, attributor)| (visitor, attributor.unreadable)).collect())
    }
}
