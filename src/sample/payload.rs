//! The off-CPU samples of perf 6.16 and later. A BPF program writes them from whichever thread
//! ends the wait, so the thread, period and chain that matter are in the raw data.

use prec_kernel_abi::Cursor;
use prec_kernel_abi::attr::{SampleType, event_type};
use prec_kernel_abi::feature::EventDesc;
use prec_kernel_abi::sample::{Sample, context};

/// `PERF_COUNT_SW_BPF_OUTPUT`.
const BPF_OUTPUT: u64 = 10;

/// Whether an event's real samples are in the raw data of its records.
#[inline]
pub(crate) fn is_in_payload(event: &EventDesc) -> bool {
    let attr = &event.attr;
    (attr.event_type, attr.config) == (event_type::SOFTWARE, BPF_OUTPUT)
        && attr.sample_type.contains(SampleType::RAW)
        && event.name == "offcpu-time"
}

/// Gives `None` if the raw data is cut short.
#[cold]
pub(super) fn unpack<'a>(outer: &Sample<'a>) -> Option<Sample<'a>> {
    let (mut inner, mut cursor) = (*outer, Cursor::new(outer.raw));
    [inner.identity.pid, inner.identity.tid] = cursor.read().ok()?;
    inner.period = cursor.read().ok()?;
    let count = cursor.read().ok()?;
    inner.callchain = cursor.words(count).ok()?;
    inner.cgroup = cursor.read().ok()?;
    let mut addresses = inner.callchain.iter().map(|word| word.get());
    inner.ip = addresses.find(|&value| value < context::MAX).unwrap_or(0);
    Some(inner)
}
