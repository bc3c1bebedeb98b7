//! BOLT's pre-aggregated format, in the records that every version reads.

use std::collections::BTreeMap;

use super::input::{Input, summed};
use crate::bolt::{OUTSIDE, Taken};

pub(super) fn render(input: &Input) -> Option<Vec<u8>> {
    let mut branches = BTreeMap::<_, Taken>::new();
    for (branch, taken) in input.branches() {
        branches.entry((branch.from, branch.to)).or_default().add(taken);
    }
    let straight = input.branches().filter(|&(branch, _)| input.falls_through(branch));
    let fall_throughs = summed(straight.map(|(branch, taken)| {
        // After a return from another function, BOLT also counts the edge that leaves the call.
        let is_inner =
            branch.from != OUTSIDE && input.function(branch.from) == input.function(branch.to);
        ((branch.to, branch.until, if is_inner { 'F' } else { 'f' }), taken.count)
    }));

    let place = |address| if address == OUTSIDE { "X:0".into() } else { format!("{address:x}") };
    let mut text = String::new();
    for ((from, to), Taken { count, mispredicts }) in branches {
        text += &format!("B {} {} {count} {mispredicts}\n", place(from), place(to));
    }
    for ((start, end, kind), count) in fall_throughs {
        text += &format!("{kind} {start:x} {end:x} {count}\n");
    }
    (!text.is_empty()).then(|| text.into_bytes())
}
