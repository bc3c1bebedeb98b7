//! The event that says where threads block.

use prec_kernel_abi::attr::{Attr, Flags, config, event_type};
use prec_kernel_abi::feature::EventDesc;

use super::{Group, Rate, parse};
use crate::error::Result;

pub(crate) const NAME: &str = "off-cpu";

/// A sample each time a thread leaves a CPU, with the records of context switches.
pub(crate) fn groups() -> Result<Vec<Group>> {
    let mut groups = parse("context-switches")?;
    for event in groups.iter_mut().flat_map(|group| &mut group.events) {
        event.name = NAME.to_owned();
        event.rate = Some(Rate::Period(1));
        event.attr.flags |= Flags::CONTEXT_SWITCH;
        // Switches happen in the kernel, so falling back to user space would record nothing.
        event.privilege_chosen = true;
    }
    Ok(groups)
}

pub(crate) fn is(event: &EventDesc) -> bool {
    event.name == NAME && has_switches(&event.attr)
}

pub(super) fn has_switches(attr: &Attr) -> bool {
    (attr.event_type, attr.config) == (event_type::SOFTWARE, config::SW_CONTEXT_SWITCHES)
        && attr.flags.contains(Flags::CONTEXT_SWITCH)
}
