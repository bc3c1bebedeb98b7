//! The search for a form of an event that the kernel accepts.

use std::io;

use prec_kernel_abi::attr::{Attr, BranchSampleType, Flags, ReadFormat, SampleType, event_type};

use crate::event::{Event, modifiers};

/// Whether settling had to leave the kernel's own activity out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Privilege {
    AsAsked,
    UserOnly,
}

pub(super) fn settle_with(
    event: &mut Event,
    try_open: impl Fn(&Attr) -> io::Result<()>,
) -> io::Result<Privilege> {
    let mut attr = event.attr;
    let mut privilege = Privilege::AsAsked;
    let mut outcome = first_accepted(event, attr, &try_open);
    let denied = |outcome: &io::Result<Attr>| {
        outcome.as_ref().is_err_and(|error| error.kind() == io::ErrorKind::PermissionDenied)
    };
    // Tracepoints other than system calls have the kernel's registers: narrowed, they would open
    // and never count.
    let seen_from_user =
        attr.event_type != event_type::TRACEPOINT || event.name.contains("syscalls:");
    let narrowable = !event.privilege_chosen && seen_from_user;
    if denied(&outcome) && narrowable && !attr.flags.contains(Flags::EXCLUDE_KERNEL) {
        attr.flags |= Flags::EXCLUDE_KERNEL | Flags::EXCLUDE_HV;
        privilege = Privilege::UserOnly;
        outcome = first_accepted(event, attr, &try_open);
    }
    // Newer kernels want privilege for the kernel's frames, even in an event of user code alone.
    let has_chain = attr.sample_type.contains(SampleType::CALLCHAIN);
    if denied(&outcome) && has_chain && attr.flags.contains(Flags::EXCLUDE_KERNEL) {
        attr.flags |= Flags::EXCLUDE_CALLCHAIN_KERNEL;
        outcome = first_accepted(event, attr, &try_open);
    }
    event.attr = outcome?;
    if privilege == Privilege::UserOnly {
        let ending = event.name.rsplit_once([':', '/']).filter(|_| !event.name.starts_with("mem:"));
        let has_modifiers = ending.is_some_and(|(_, letters)| modifiers::are_modifiers(letters));
        event.name += if has_modifiers { "u" } else { ":u" };
    }
    Ok(privilege)
}

/// If `event` takes any precision, tries its own and each lower one.
fn first_accepted(
    event: &Event,
    mut attr: Attr,
    try_open: &impl Fn(&Attr) -> io::Result<()>,
) -> io::Result<Attr> {
    loop {
        match with_or_without_guests(attr, event.side_chosen, try_open) {
            Err(_) if event.highest_precision && attr.precise_ip() > 0 => {
                attr.set_precise_ip(attr.precise_ip() - 1)
            }
            outcome => return outcome,
        }
    }
}

fn is_invalid(error: &io::Error) -> bool {
    matches!(error.raw_os_error(), Some(libc::EINVAL | libc::EOPNOTSUPP))
}

/// Apple's PMU must leave guests out, and AMD's IBS and most uncore PMUs cannot.
fn with_or_without_guests(
    attr: Attr,
    side_chosen: bool,
    try_open: &impl Fn(&Attr) -> io::Result<()>,
) -> io::Result<Attr> {
    match without_missing_features(attr, try_open) {
        Err(first) if is_invalid(&first) && !side_chosen => {
            let other = Attr { flags: attr.flags ^ Flags::EXCLUDE_GUEST, ..attr };
            without_missing_features(other, try_open)
                .map_err(|second| if is_invalid(&second) { first } else { second })
        }
        outcome => outcome,
    }
}

/// What old kernels lack and a recording can do without, newest first.
const OPTIONAL_FEATURES: [fn(&mut Attr); 4] = [
    |attr| attr.read_format -= ReadFormat::LOST,
    |attr| attr.flags -= Flags::BUILD_ID,
    |attr| {
        if attr.sample_type.contains(SampleType::WEIGHT_STRUCT) {
            attr.sample_type ^= SampleType::WEIGHT_STRUCT | SampleType::WEIGHT;
        }
    },
    |attr| attr.branch_sample_type -= BranchSampleType::HW_INDEX,
];

fn without_missing_features(
    attr: Attr,
    try_open: &impl Fn(&Attr) -> io::Result<()>,
) -> io::Result<Attr> {
    let without = |features: &[fn(&mut Attr)]| {
        let mut reduced = attr;
        features.iter().for_each(|remove| remove(&mut reduced));
        reduced
    };
    let mut dropped = OPTIONAL_FEATURES.to_vec();
    dropped.retain(|&feature| without(&[feature]) != attr);
    match try_open(&attr) {
        Err(error) if is_invalid(&error) && !dropped.is_empty() => {}
        outcome => return outcome.map(|()| attr),
    }
    // The kernel does not say what it minds. Drop everything, then take back what it accepts.
    try_open(&without(&dropped))?;
    for index in (0..dropped.len()).rev() {
        let feature = dropped.remove(index);
        if try_open(&without(&dropped)).is_err() {
            dropped.push(feature);
        }
    }
    Ok(without(&dropped))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn refuse_if(
        errno: i32,
        condition: impl Fn(&Attr) -> bool,
    ) -> impl Fn(&Attr) -> io::Result<()> {
        move |attr| if condition(attr) { Err(io::Error::from_raw_os_error(errno)) } else { Ok(()) }
    }

    fn cycles() -> Event {
        let flags = Flags::BUILD_ID | Flags::EXCLUDE_GUEST;
        let attr = Attr { flags, read_format: ReadFormat::LOST, ..Attr::default() };
        Event { name: "cycles".into(), attr, ..Event::default() }
    }

    #[test]
    fn only_what_the_kernel_lacks_is_dropped() {
        let mut event = cycles();
        settle_with(
            &mut event,
            refuse_if(libc::EINVAL, |attr| attr.flags.contains(Flags::BUILD_ID)),
        )
        .unwrap();
        assert_eq!(
            (event.attr.flags, event.attr.read_format),
            (Flags::EXCLUDE_GUEST, ReadFormat::LOST)
        );
    }

    #[test]
    fn an_exclusion_that_was_asked_for_is_not_dropped() {
        let picky = refuse_if(libc::EINVAL, |attr| attr.flags.contains(Flags::EXCLUDE_GUEST));
        assert!(settle_with(&mut cycles(), &picky).is_ok());
        assert!(settle_with(&mut Event { side_chosen: true, ..cycles() }, &picky).is_err());
    }

    #[test]
    fn the_highest_accepted_precision_is_taken() {
        let mut event = Event { highest_precision: true, ..cycles() };
        event.attr.set_precise_ip(3);
        settle_with(&mut event, refuse_if(libc::EOPNOTSUPP, |attr| attr.precise_ip() > 1)).unwrap();
        assert_eq!(event.attr.precise_ip(), 1);
    }

    #[test]
    fn the_kernel_is_left_out_unless_it_was_asked_for() {
        let paranoid = refuse_if(libc::EACCES, |attr| !attr.flags.contains(Flags::EXCLUDE_KERNEL));
        for (name, narrowed) in [
            ("cycles", "cycles:u"),
            ("cycles:p", "cycles:pu"),
            ("cpu/a/", "cpu/a/u"),
            ("1:2", "1:2:u"),
        ] {
            let mut event = Event { name: name.into(), ..cycles() };
            assert_eq!(settle_with(&mut event, &paranoid).unwrap(), Privilege::UserOnly);
            assert_eq!(event.name, narrowed);
        }
        let mut chosen = Event { privilege_chosen: true, ..cycles() };
        assert_eq!(
            settle_with(&mut chosen, &paranoid).unwrap_err().raw_os_error(),
            Some(libc::EACCES)
        );
    }
}
