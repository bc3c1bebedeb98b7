//! The default sizes of rings.

use prec_kernel_abi::attr::{Attr, Flags, event_type};

use crate::event::{Event, wall};
use crate::record::attributes;
use crate::record::options::Capture;
use crate::record::plan::Plan;
use crate::record::syntax::UNWOUND_STACK_SIZE;
use crate::record::update::{Observer, Update};
use crate::sys::host;

const MIN_SAMPLE_RING: usize = 1 << 20;
const MAX_SAMPLE_RING: usize = 16 << 20;
const OVERWRITE_RING: usize = 8 << 20;
const MIN_TRACKING_RING: usize = 64 << 10;
const MAX_TRACKING_RING: usize = 512 << 10;
/// All sample rings together take at most this fraction of memory, unless the user sets their size.
const MEMORY_SHARE: u64 = 64;
/// For an event with a fixed period, whose rate is anyone's guess.
const ASSUMED_FREQUENCY: u64 = 100_000;
/// The samples that a ring holds of a burst: 33 ms at that rate, which outlasts most delays.
const BURST: u64 = ASSUMED_FREQUENCY / 30;
const SMALLEST_COPY: usize = 4 << 10;

/// Room for a fifth of a second of samples, which is how long a file system can stall a write.
pub(super) fn default_size(
    attrs: impl Iterator<Item = Attr>,
    overwrite: bool,
    share: usize,
) -> usize {
    let bytes_per_second = |attr: &Attr| {
        let frequency =
            if attr.flags.contains(Flags::FREQ) { attr.sample_period } else { ASSUMED_FREQUENCY };
        frequency as usize * attributes::sample_size(attr)
    };
    let needed = attrs.map(|attr| bytes_per_second(&attr)).sum::<usize>() / 5;
    // A flight recorder's ring is all the history that there is.
    let size = if overwrite {
        OVERWRITE_RING
    } else {
        needed.clamp(MIN_SAMPLE_RING, MAX_SAMPLE_RING).next_power_of_two()
    };
    size.min(share)
}

/// The samples of a burst, if the program's own speed sets the event's rate, and its copies of the
/// stack are unwound. A sample takes its whole size in the ring, however little stack there is.
fn burst_of(event: &Event) -> usize {
    let attr = &event.attr;
    let is_counted = event.probe.is_some()
        || wall::is_named(&event.name)
        || matches!(attr.event_type, event_type::TRACEPOINT | event_type::BREAKPOINT);
    let has_copies = attr.sample_stack_user > 0 && attr.sample_regs_user != 0;
    let has_bursts = is_counted && has_copies && !attr.flags.contains(Flags::FREQ);
    BURST.checked_div(attr.sample_period).filter(|_| has_bursts).unwrap_or(0) as usize
}

pub(super) fn size_for_bursts(plan: &Plan, share: usize) -> usize {
    let sizes = plan.events().map(|it| burst_of(it) * attributes::sample_size(&it.attr));
    sizes.max().filter(|_| plan.stage.is_some()).map_or(0, |it| it.next_power_of_two().min(share))
}

/// Halves the copies of the default size until a burst fits a ring: a short stack is better than
/// a lost sample.
pub(super) fn fit_copies(
    plan: &mut Plan,
    capture: &Capture,
    rings: usize,
    observer: &mut Observer,
) {
    let events = plan.groups.iter_mut().flat_map(|group| &mut group.events);
    let is_default = |it: &&mut Event| it.attr.sample_stack_user == UNWOUND_STACK_SIZE;
    for event in events.filter(|it| capture.stage.is_some() && burst_of(it) > 0).filter(is_default)
    {
        let ring = capture.ring_size.unwrap_or_else(|| share_of(host::memory_kib() << 10, rings));
        let fitting = 1 << (ring / burst_of(event)).max(SMALLEST_COPY).ilog2();
        if fitting < UNWOUND_STACK_SIZE as usize {
            event.attr.sample_stack_user = fitting as u32;
            observer(Update::Notice(&format!(
                "{} copies {} KiB of each stack, so that a burst fits the rings; for deeper stacks, use a larger -m",
                event.name,
                fitting >> 10
            )));
        }
    }
}

pub(super) fn tracking_size(share: usize) -> usize {
    (share / 2).clamp(MIN_TRACKING_RING, MAX_TRACKING_RING)
}

/// The largest size that each of this many rings may have by default.
pub(super) fn share_of(memory: u64, rings: usize) -> usize {
    1 << (memory / MEMORY_SHARE / rings.max(1) as u64).max(1).ilog2()
}

#[test]
fn default_sizes_suit_256_cpus_with_any_memory() {
    // In KiB: rings for no copy of the stack, for 8 KiB and for 32 KiB, and the side-band's.
    for (gib, expected) in [
        (2u64, [128, 128, 128, 64]),
        (16, [1024, 1024, 1024, 512]),
        (128, [1024, 8192, 8192, 512]),
        (4096, [1024, 8192, 16384, 512]),
    ] {
        let share = share_of(gib << 30, 256);
        let attr = Attr { flags: Flags::FREQ, sample_period: 4000, ..Attr::dummy() };
        let [fp, dwarf, unwind] = [0, 8 << 10, 32 << 10].map(|sample_stack_user| {
            default_size([Attr { sample_stack_user, ..attr }].into_iter(), false, share)
        });
        assert_eq!([fp, dwarf, unwind, tracking_size(share)].map(|size| size >> 10), expected);
        assert!(256 * (unwind + tracking_size(share)) as u64 <= (gib << 30) / 40);
    }
}
