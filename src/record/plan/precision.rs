//! Where a precise event would spoil the rest of its samples, although the kernel accepts it.

use prec_kernel_abi::attr::{SampleType, event_type};

use super::notices::Notices;
use crate::error::{Error, ErrorKind, Result};
use crate::event::{Event, PreciseSampling, precise_sampling};
use crate::record::options::Capture;

/// The processor fills these only in precise samples.
const PRECISE_FIELDS: SampleType = SampleType::ADDR
    .union(SampleType::PHYS_ADDR)
    .union(SampleType::DATA_PAGE_SIZE)
    .union(SampleType::DATA_SRC)
    .union(SampleType::WEIGHT)
    .union(SampleType::WEIGHT_STRUCT)
    .union(SampleType::TRANSACTION);

/// Takes the precision from an event that leaves it to prec, and otherwise names the conflict.
pub(super) fn choose(event: &mut Event, capture: &Capture, notices: &mut Notices) -> Result<()> {
    let by_kernel = [event_type::SOFTWARE, event_type::TRACEPOINT, event_type::BREAKPOINT];
    let has = |field| event.attr.sample_type.contains(field);
    let (has_branches, copies_stack) = (has(SampleType::BRANCH_STACK), has(SampleType::STACK_USER));
    let is_precise = |event: &Event| event.attr.precise_ip() > 0 || event.is_ibs();
    if !(has_branches || copies_stack)
        || by_kernel.contains(&event.attr.event_type)
        || event.attr.sample_period == 0
        || !is_precise(event)
    {
        return Ok(());
    }
    let sampling = precise_sampling();
    // Linux 6.1 accepts branches with IBS, and then gives none.
    let loses_branches = has_branches && sampling == PreciseSampling::Ibs;
    let needs_precision = capture.fields.intersects(PRECISE_FIELDS) || event.samples_memory();
    if event.highest_precision && (loses_branches || copies_stack && !needs_precision) {
        log::info!("{} is not precise, so that its stack and branches fit its address", event.name);
        event.attr.set_precise_ip(0);
    }
    if loses_branches && is_precise(event) {
        let cause = format!("{} is precise, and on AMD such samples have no branches", event.name);
        return Err(Error::new(ErrorKind::Unsupported, cause)
            .remedy("use -e cycles, or leave out -b, -j and `--call-graph lbr`"));
    }
    if copies_stack && is_precise(event) && sampling != PreciseSampling::Ignored {
        notices.say(
            "a precise sample's address is older than its copy of the stack, so some stacks will be short; for whole stacks, record without precision",
        );
    }
    Ok(())
}
