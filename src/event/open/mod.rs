//! Opening an event: giving up what this kernel or user cannot have, and explaining a refusal.

mod denial;
mod refusal;
mod settling;
mod text;

use std::io;

use prec_kernel_abi::attr::{Attr, Flags, event_type};

pub(crate) use refusal::{explain, explain_member, is_unsupported};
pub(crate) use settling::Privilege;
pub(crate) use text::attribute_text;

use super::{Event, alias};
use crate::error::{Error, Result};
use crate::sys::perf_event::{PerfEvent, Place};

/// Changes `event`, where that keeps its meaning, until it opens at `place`.
pub(crate) fn settle(event: &mut Event, place: Place) -> io::Result<Privilege> {
    if event.highest_precision {
        event.attr.set_precise_ip(3);
    }
    open_settled(event, Flags::empty(), place, None).map(|(_, privilege)| privilege)
}

/// If a member that was refused does, the fault lies with its group.
pub(crate) fn opens_alone(event: &Event, place: Place) -> bool {
    open_settled(&mut event.clone(), Flags::DISABLED, place, None).is_ok()
}

/// Settles `event` and opens it, with `flags` added. Some events open only under their leader.
pub(crate) fn open_settled(
    event: &mut Event,
    flags: Flags,
    place: Place,
    leader: Option<&PerfEvent>,
) -> io::Result<(PerfEvent, Privilege)> {
    let asked = event.clone();
    let try_open = |attr: &Attr| {
        ask_kernel(&asked, &Attr { flags: attr.flags | flags, ..*attr }, place, leader)
    };
    // Settling costs extra closes, and closing a tracepoint takes tens of milliseconds.
    if let Ok(opened) = try_open(&event.attr) {
        return Ok((opened, Privilege::AsAsked));
    }
    let privilege = settling::settle_with(event, |attr| try_open(attr).map(drop))?;
    Ok((try_open(&event.attr)?, privilege))
}

/// Every `perf_event_open` of an event goes through here, and into the log.
fn ask_kernel(
    event: &Event,
    attr: &Attr,
    place: Place,
    leader: Option<&PerfEvent>,
) -> io::Result<PerfEvent> {
    /// The software event whose samples a BPF program takes.
    const BPF_OUTPUT: u64 = 10;
    let place = event.confine(place);
    let of_probe = Attr { event_type: event_type::SOFTWARE, config: BPF_OUTPUT, ..*attr };
    let attr = if event.probe.is_some() { &of_probe } else { attr };
    let ask = |attr: &Attr| {
        let outcome = PerfEvent::open(attr, place, leader);
        log::debug!(
            "tried {}{}{}: {}: {}",
            event.name,
            text::place_text(place),
            if leader.is_some() { " in its group" } else { "" },
            attribute_text(attr),
            outcome.as_ref().map_or_else(io::Error::to_string, |_| "accepted".to_owned()),
        );
        outcome
    };
    ask(attr).or_else(|error| {
        let is_unknown = error.raw_os_error() == Some(libc::ENOENT);
        let plain = is_unknown.then(|| alias::without_pmu_type(attr, place.cpu.is_some()));
        plain.flatten().map_or(Err(error), |plain| ask(&plain))
    })
}

/// Opens a settled event and sets its filter. Gives `None` if its thread has exited.
pub(crate) fn open(
    event: &Event,
    attr: &Attr,
    place: Place,
    leader: Option<&PerfEvent>,
) -> Result<Option<PerfEvent>> {
    let opened = match ask_kernel(event, attr, place, leader) {
        Ok(opened) => opened,
        Err(error) if error.raw_os_error() == Some(libc::ESRCH) => return Ok(None),
        Err(error) if leader.is_some() => return Err(explain_member(event, place, error)),
        Err(error) => return Err(explain(event, place, error)),
    };
    set_filter(event, &opened)?;
    Ok(Some(opened))
}

pub(crate) fn set_filter(event: &Event, opened: &PerfEvent) -> Result<()> {
    if let Some(filter) = &event.filter {
        opened.set_filter(filter).map_err(|error| {
            Error::io(
                format_args!("set the filter `{}` on {}", filter.to_string_lossy(), event.name),
                error,
            )
            .remedy("check the field names in the tracepoint's `format` file")
        })?;
    }
    Ok(())
}
