//! The names of events, and which of them count one thing on different kinds of core.

use prec_kernel_abi::attr::{Attr, Flags, event_type};

use crate::event::are_modifiers;

const EXCLUSIONS: Flags = Flags::EXCLUDE_USER.union(Flags::EXCLUDE_KERNEL);

/// An event's name without modifiers such as `:ppp`.
pub(crate) fn plain_name(name: &str) -> &str {
    name.rsplit_once(':').filter(|(_, end)| are_modifiers(end)).map_or(name, |it| it.0)
}

/// `cycles` for `cpu_atom/cycles/P` and `cpu_atom/cycles:P/`.
pub(crate) fn without_pmu(name: &str) -> &str {
    plain_name(name.split('/').nth(1).unwrap_or(name))
}

/// Whether a user who types `name` means this event.
pub(crate) fn is_called(event: &str, name: &str) -> bool {
    [event, plain_name(event), without_pmu(event)].contains(&name)
}

/// Whether two events, each a name and an attribute, count one thing on different kinds of core.
pub(crate) fn are_twins((name, attr): (&str, &Attr), (other_name, other): (&str, &Attr)) -> bool {
    // The high half of a generic event's `config` names the PMU.
    let is_generic = matches!(attr.event_type, event_type::HARDWARE | event_type::HW_CACHE);
    let by_number = is_generic
        && attr.event_type == other.event_type
        && attr.config != other.config
        && attr.config as u32 == other.config as u32
        && attr.flags & EXCLUSIONS == other.flags & EXCLUSIONS;
    let pair = name.split_once('/').zip(other_name.split_once('/'));
    by_number || pair.is_some_and(|(own, other)| own.0 != other.0 && own.1 == other.1)
}
