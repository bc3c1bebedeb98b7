//! Since when a JVM has begun no collection that can free code or classes.
//!
//! A collection never frees what runs after it has begun. So what is at an address now is what was
//! there for any sample since then.

use super::layout::Layout;
use super::memory::Memory;

/// Offsets in version 2 of the format that `jstat` reads: in its prologue, and in an entry.
const IS_COMPLETE: u64 = 7;
const USED: u64 = 8;
const FIRST_ENTRY: u64 = 24;
const NAME: u64 = 4;
const VALUE: u64 = 16;
const MAX_BYTES: u64 = 2 << 20;
/// Collector 0 is that of the young generation, which frees neither.
const COUNTERS: [&str; 2] = ["sun.gc.collector.1.invocations", "sun.gc.collector.2.invocations"];

#[derive(Default)]
pub(super) struct Collections {
    /// The addresses of `COUNTERS`, and whether the JVM has made all that it will.
    counters: Vec<u64>,
    has_all_counters: bool,
    count: u64,
    /// It is zero if there has been none.
    pub calm_since: u64,
}

impl Collections {
    /// Gives `None` if the JVM has ended.
    pub fn update(
        &mut self,
        memory: &impl Memory,
        layout: &Layout,
        now: impl FnOnce() -> u64,
    ) -> Option<()> {
        let count = self.read(memory, layout)?;
        if std::mem::replace(&mut self.count, count) != count {
            self.calm_since = now().saturating_add(1);
        }
        Some(())
    }

    fn read(&mut self, memory: &impl Memory, layout: &Layout) -> Option<u64> {
        if !self.has_all_counters {
            (self.counters, self.has_all_counters) = match memory.word(layout.statistics, 0)? {
                0 => (Vec::new(), true),
                start => find_counters(memory, start)?,
            };
        }
        if self.counters.is_empty() {
            // With -XX:-UsePerfData there is only a count that includes the young collections.
            return match memory.word(layout.java_heap, 0)? {
                0 => Some(0),
                heap => memory.number(heap, layout.offsets.collections, 4),
            };
        }
        self.counters.iter().try_fold(0, |sum, &it| Some(memory.word(it, 0)?.wrapping_add(sum)))
    }
}

fn find_counters(memory: &impl Memory, start: u64) -> Option<(Vec<u64>, bool)> {
    let is_complete = memory.number(start, IS_COMPLETE, 1)? != 0;
    let bytes = memory.bytes(start, memory.number(start, USED, 4)?.min(MAX_BYTES))?;
    // An entry starts with its length.
    let next = |&entry: &u64| Some(entry + bytes.number(entry, 0, 4).filter(|&it| it > VALUE)?);
    let counter = |entry: u64| {
        let name = bytes.get((entry + bytes.number(entry, NAME, 4)?) as usize..)?;
        let value = start.wrapping_add(entry + bytes.number(entry, VALUE, 4)?);
        COUNTERS.iter().any(|it| name.starts_with(it.as_bytes())).then_some(value)
    };
    let entries = std::iter::successors(bytes.number(0, FIRST_ENTRY, 4), next);
    Some((entries.filter_map(counter).take(COUNTERS.len()).collect(), is_complete))
}
