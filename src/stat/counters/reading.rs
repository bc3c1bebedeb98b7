//! Reading the counters.

use std::collections::BTreeMap;
use std::io;

use prec_kernel_abi::attr::event_type::{BREAKPOINT, SOFTWARE, TRACEPOINT};

use super::Counters;
use crate::error::{Error, Result};
use crate::stat::tally::{Count, Scope};
use crate::sys::perf_event::PerfEvent;

impl Counters {
    /// What was counted since the last call.
    pub fn read(&mut self) -> Result<BTreeMap<(usize, Scope), Count>> {
        let mut counts = BTreeMap::<_, Count>::new();
        for site in &self.sites {
            let columns = self.columns.iter().enumerate();
            for (index, column) in
                columns.filter(|c| site.scope == Scope::Everything || c.1.event.runs_on(site.cpu))
            {
                // A timer has one value, which the first row shows.
                if column.event.timer.is_none() || site.scope == self.sites[0].scope {
                    counts.entry((index, site.scope.clone())).or_default();
                }
            }
        }
        let mut buffer = Vec::new();
        // One by one: reading an inherited group at once fails while a child lacks a member.
        for counter in &mut self.open {
            let Some(mut count) = read(&counter.event, &mut buffer)? else { continue };
            if let Some(clock) = self.site_clocks.get(&counter.site) {
                let event_type = self.columns[counter.column].event.attr.event_type;
                let never_waits = matches!(event_type, SOFTWARE | TRACEPOINT | BREAKPOINT);
                let on_cpu = if never_waits { None } else { read(clock, &mut buffer)? };
                count.enabled = on_cpu.unwrap_or(count).running;
            }
            let key = (counter.column, self.sites[counter.site].scope.clone());
            counts
                .entry(key)
                .or_default()
                .add_between(std::mem::replace(&mut counter.last, count), count);
        }
        self.probes.iter_mut().try_for_each(|probes| probes.read(&mut counts))?;
        Ok(counts)
    }
}

/// Gives `None` for a pinned event that lost its counter.
fn read(event: &PerfEvent, buffer: &mut Vec<u8>) -> Result<Option<Count>> {
    match event.read(buffer) {
        Ok(reading) => Ok(reading.counts().next().map(|count| Count {
            value: count.value,
            enabled: reading.time_enabled,
            running: reading.time_running,
        })),
        Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => Ok(None),
        Err(error) => Err(Error::io("read a counter", error)),
    }
}
