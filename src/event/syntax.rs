//! The syntax of `-e`.

use prec_kernel_abi::attr::event_type::{HARDWARE, SOFTWARE};
use prec_kernel_abi::attr::{Attr, Flags};

use super::{Event, Group};
use crate::error::{Error, Result};

const GENERIC: &[(&[&str], u32, u64)] = &[
    (&["cycles", "cpu-cycles"], HARDWARE, 0),
    (&["instructions"], HARDWARE, 1),
    (&["cache-references"], HARDWARE, 2),
    (&["cache-misses"], HARDWARE, 3),
    (&["branches", "branch-instructions"], HARDWARE, 4),
    (&["branch-misses"], HARDWARE, 5),
    (&["bus-cycles"], HARDWARE, 6),
    (&["stalled-cycles-frontend", "idle-cycles-frontend"], HARDWARE, 7),
    (&["stalled-cycles-backend", "idle-cycles-backend"], HARDWARE, 8),
    (&["ref-cycles"], HARDWARE, 9),
    (&["cpu-clock"], SOFTWARE, 0),
    (&["task-clock"], SOFTWARE, 1),
    (&["page-faults", "faults"], SOFTWARE, 2),
    (&["context-switches", "cs"], SOFTWARE, 3),
    (&["cpu-migrations", "migrations"], SOFTWARE, 4),
    (&["minor-faults"], SOFTWARE, 5),
    (&["major-faults"], SOFTWARE, 6),
    (&["alignment-faults"], SOFTWARE, 7),
    (&["emulation-faults"], SOFTWARE, 8),
    (&["dummy"], SOFTWARE, 9),
    (&["cgroup-switches"], SOFTWARE, 11),
];

/// Parses one `-e` argument.
pub(crate) fn parse(text: &str) -> Result<Vec<Group>> {
    text.split(',').map(|item| parse_event(item.trim()).map(Group::from)).collect()
}

fn parse_event(text: &str) -> Result<Event> {
    let (name, modifiers) = text.split_once(':').unwrap_or((text, ""));
    let &(_, event_type, config) =
        GENERIC.iter().find(|entry| entry.0.contains(&name)).ok_or_else(|| {
            Error::usage(format!("`{name}` is not an event"))
                .remedy("use a name such as cycles or cpu-clock")
        })?;
    if let Some(other) = modifiers.chars().find(|letter| !"uk".contains(*letter)) {
        return Err(
            Error::usage(format!("`{other}` is not an event modifier")).remedy("use u or k")
        );
    }
    let mut attr = Attr::new(event_type, config);
    let privilege_chosen = !modifiers.is_empty();
    attr.flags.set(Flags::EXCLUDE_HV, privilege_chosen);
    attr.flags.set(Flags::EXCLUDE_USER, privilege_chosen && !modifiers.contains('u'));
    attr.flags.set(Flags::EXCLUDE_KERNEL, privilege_chosen && !modifiers.contains('k'));
    attr.flags.set(Flags::EXCLUDE_GUEST, !attr.flags.contains(Flags::EXCLUDE_USER));
    Ok(Event { name: text.to_owned(), attr, privilege_chosen, ..Event::default() })
}
