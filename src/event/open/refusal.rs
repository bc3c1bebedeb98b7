//! The cause and the remedy behind an errno from `perf_event_open`.

use std::io;

use prec_kernel_abi::attr::{Attr, BranchSampleType, Flags, SampleType, event_type};

use super::denial::{Reason, is_filtered, why_denied};
use super::text::place_text;
use crate::error::{Error, ErrorKind};
use crate::event::{Event, PreciseSampling, precise_sampling};
use crate::sys::perf_event::{Place, Subject};
use crate::sys::{host, limits};

/// Whether the error means that this machine does not have the event.
pub(crate) fn is_unsupported(error: &io::Error) -> bool {
    matches!(
        error.raw_os_error(),
        Some(libc::ENOENT | libc::ENODEV | libc::ENXIO | libc::EOPNOTSUPP)
    )
}

/// For an event that was refused under its leader.
pub(crate) fn explain_member(event: &Event, place: Place, error: io::Error) -> Error {
    if error.raw_os_error() != Some(libc::EINVAL) || event.is_share_of_slots() {
        return explain(event, place, error);
    }
    Error::io(format_args!("add {} to its group", event.name), error)
        .remedy("a group must fit one PMU's counters at once: split it")
}

pub(crate) fn explain(event: &Event, place: Place, error: io::Error) -> Error {
    let place = event.confine(place);
    let attempt = format!("open {}{}", event.name, place_text(place));
    let refused = |kind, (cause, remedy): Reason| {
        Error::new(kind, format!("cannot {attempt}: {cause}")).remedy(remedy)
    };
    let reason = |cause: &str, remedy: &str| (cause.to_owned(), remedy.to_owned());
    match error.raw_os_error().unwrap_or(0) {
        libc::ENODATA => refused(
            ErrorKind::Unsupported,
            reason(
                "this processor tells where a load found its data only behind mem-loads-aux",
                "use -e '{mem-loads-aux,mem-loads:P}', and name the PMU if there are two kinds of core",
            ),
        ),
        libc::EACCES | libc::EPERM => {
            refused(ErrorKind::PermissionDenied, why_denied(event, place))
        }
        libc::ENOSYS if is_filtered() => {
            refused(ErrorKind::PermissionDenied, why_denied(event, place))
        }
        libc::ESRCH => {
            refused(ErrorKind::NotFound, reason("it has exited", "check the id with `ps -eL`"))
        }
        libc::ENOSYS => refused(
            ErrorKind::Unsupported,
            reason(
                "this kernel or sandbox has no perf events",
                "use a kernel built with CONFIG_PERF_EVENTS",
            ),
        ),
        libc::EBUSY => refused(
            ErrorKind::Other,
            reason(
                "another program has the PMU to itself",
                "stop that program, or use `-e cpu-clock`",
            ),
        ),
        libc::ENOSPC => refused(
            ErrorKind::Unsupported,
            reason("there are no free counters or breakpoint registers", "ask for fewer events"),
        ),
        libc::EOVERFLOW => {
            let limit = limits::kernel_setting("perf_event_max_stack").unwrap_or(0);
            let remedy =
                format!("run `sysctl kernel.perf_event_max_stack={}`", event.attr.sample_max_stack);
            refused(
                ErrorKind::Unsupported,
                (format!("the kernel records at most {limit} frames"), remedy),
            )
        }
        errno if matches!(errno, libc::EINVAL | libc::E2BIG) || is_unsupported(&error) => {
            let too_old = why_too_old(&event.attr);
            let reason = too_old.unwrap_or_else(|| why_unsupported(event, place, errno));
            refused(ErrorKind::Unsupported, reason)
        }
        _ => Error::io(attempt, error),
    }
}

/// A feature that was asked for, and that this kernel is too old to have.
fn why_too_old(attr: &Attr) -> Option<Reason> {
    const CGROUP_SWITCHES: (u32, u64) = (event_type::SOFTWARE, 11);
    let features = [
        ((attr.event_type, attr.config) == CGROUP_SWITCHES, "this event", (5, 13)),
        (attr.branch_sample_type.contains(BranchSampleType::PRIV_SAVE), "`-j priv`", (6, 1)),
        (attr.config3 != 0, "config3", (6, 3)),
    ];
    let running = host::kernel_version()?;
    let (_, feature, (major, minor)) =
        features.into_iter().find(|&(used, _, since)| used && running < since)?;
    Some((
        format!("{feature} needs Linux {major}.{minor}, and this is {}", host::kernel_release()),
        "leave it out, or use a newer kernel".to_owned(),
    ))
}

fn why_unsupported(event: &Event, place: Place, errno: i32) -> Reason {
    let attr = &event.attr;
    let max_rate = limits::kernel_setting("perf_event_max_sample_rate").unwrap_or(i64::MAX) as u64;
    if attr.flags.contains(Flags::FREQ) && attr.sample_period > max_rate {
        let cause = format!("the kernel allows at most {max_rate} samples a second");
        return (
            cause,
            "lower the frequency, or raise kernel.perf_event_max_sample_rate".to_owned(),
        );
    }
    let precision = (attr.precise_ip() > 0 && !event.highest_precision).then(precise_sampling);
    let (cause, remedy) = if event.is_share_of_slots() {
        (
            "it is a share of `slots`, which must lead its group, and neither can take samples",
            "count '{slots,topdown-retiring}', or record '{slots,cycles,topdown-retiring}:S'",
        )
    } else if attr.sample_type.contains(SampleType::BRANCH_STACK) {
        (
            "this machine or event has no branch stacks",
            "use a hardware event on a CPU with LBR or BRBE, or leave out -b, -j and `--call-graph lbr`",
        )
    } else if errno == libc::ENOENT {
        (
            "this machine cannot count it (virtual machines often have no PMU)",
            "choose another event, such as cpu-clock",
        )
    } else if precision == Some(PreciseSampling::Ibs) || event.is_ibs() {
        (
            "AMD's precise sampling has only cycles and micro-operations, up to `pp`, and takes neither `u` nor `k`",
            match place.subject {
                Subject::Everything => "use `cycles:P` for the best there is",
                _ => {
                    "use `cycles:P` for the best there is; an older kernel also needs -a, without -G"
                }
            },
        )
    } else if precision == Some(PreciseSampling::Checked) {
        (
            "this PMU does not have that precision",
            "use fewer `p` modifiers, or `P` for the best there is",
        )
    } else if attr.flags.contains(Flags::EXCLUDE_IDLE) && errno == libc::EOPNOTSUPP {
        ("its PMU cannot leave out idle time", "leave out the modifier `I`")
    } else if event.side_chosen && errno == libc::EOPNOTSUPP {
        ("its PMU cannot count in guests, or not as asked", "leave out the modifiers `G` and `H`")
    } else if attr.event_type == event_type::BREAKPOINT {
        (
            "the processor has no such breakpoint",
            "align the address to the length, which is 1, 2, 4 or 8; x86 cannot watch reads alone",
        )
    } else if attr.flags.contains(Flags::USE_CLOCKID)
        && !matches!(attr.clockid, libc::CLOCK_MONOTONIC | libc::CLOCK_MONOTONIC_RAW)
    {
        ("the event cannot use that clock", "use `-k monotonic` or `-k monotonic_raw`")
    } else if attr.sample_period > 0 {
        (
            "its PMU cannot take samples, or not with these settings",
            "count it with `prec stat`; an uncore event also needs -a",
        )
    } else {
        (
            "its PMU does not accept these settings",
            "check its terms and modifiers; an uncore event needs -a",
        )
    };
    (cause.to_owned(), remedy.to_owned())
}
