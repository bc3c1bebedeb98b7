//! Which generated function was at an address at a time.
//!
//! Each function that is added starts a new *generation*. A part of a function that is covered
//! later has held some addresses for some generations. It is filed under the roundest of them, the
//! one with most trailing zeros. Parts under one number were there together, so they do not
//! overlap, and a generation's parts are under one number for each bit. A lookup thus takes
//! logarithmic time however often addresses are reused.

use std::collections::BTreeMap;

use super::code::Code;

#[derive(Default)]
pub(crate) struct CodeIndex {
    all: Vec<Code>,
    /// By first address.
    current: BTreeMap<u64, Part>,
    /// By roundest generation and first address, each with its last generation.
    covered: BTreeMap<(usize, u64), (Part, usize)>,
}

#[derive(Clone, Copy)]
struct Part {
    end: u64,
    /// Its function's place in `all`.
    number: usize,
    /// Its first generation.
    since: usize,
}

const FIRST_GENERATION: usize = 1;

impl CodeIndex {
    /// In the order in which they were added.
    pub fn all(&self) -> &[Code] {
        &self.all
    }

    pub fn changes_over_time(&self) -> bool {
        !self.covered.is_empty()
    }

    #[cfg(test)]
    pub(super) fn parts(&self) -> usize {
        self.current.len() + self.covered.len()
    }

    /// Code that is older than the last takes effect when that did.
    pub fn add(&mut self, mut code: Code) {
        code.time = code.time.max(self.all.last().map_or(0, |last| last.time));
        let (start, end) = (code.start, code.start.saturating_add(code.size));
        let (number, is_timed) = (self.all.len(), code.time != 0);
        self.all.push(code);
        let last = FIRST_GENERATION + number;
        let mut cover = |start, part: Part| {
            if is_timed && start < part.end {
                let bit = ((part.since - 1) ^ last).ilog2();
                self.covered.insert((last >> bit << bit, start), (part, last));
            }
        };
        // Addresses that nothing has held count as this function's from the beginning.
        let mut fresh = Part { end, number, since: FIRST_GENERATION };
        while start < fresh.end
            && let Some((&old_start, &old)) = self.current.range(..fresh.end).next_back()
            && old.end > start
        {
            if old_start < start {
                self.current.insert(old_start, Part { end: start, ..old });
            } else {
                self.current.remove(&old_start);
            }
            if old.end > end {
                self.current.insert(end, old);
            }
            cover(old.end, fresh);
            fresh.end = old_start.max(start);
            cover(fresh.end, Part { end: old.end.min(end), ..old });
        }
        if fresh.end < end {
            cover(start, fresh);
            self.current.insert(start, Part { end, number, since: last + 1 });
        } else if start < end {
            self.current.insert(start, fresh);
        }
    }

    /// The place in [`Self::all`] of the newest code at `address` as of `time`; failing that, of
    /// the first that came later.
    pub fn find(&self, address: u64, time: u64) -> Option<usize> {
        let (_, current) =
            self.current.range(..=address).next_back().filter(|it| address < it.1.end)?;
        let generation = FIRST_GENERATION + self.all.partition_point(|code| code.time <= time);
        if current.since <= generation {
            return Some(current.number);
        }
        (generation.trailing_zeros()..=current.since.ilog2()).find_map(|bit| {
            let roundest = (generation >> bit | 1) << bit;
            let (_, (part, last)) =
                self.covered.range((roundest, 0)..=(roundest, address)).next_back()?;
            (address < part.end && (part.since..=*last).contains(&generation))
                .then_some(part.number)
        })
    }
}
