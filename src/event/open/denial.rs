//! Who or what denied an event, and how to get it allowed.

use prec_kernel_abi::attr::{Flags, SampleType, event_type};

use crate::event::Event;
use crate::sys::perf_event::{self, Place, Subject};
use crate::sys::{limits, procfs};

/// A cause and its remedy.
pub(super) type Reason = (String, String);

/// Above this level, Debian's and Ubuntu's kernels can deny everything, even with CAP_PERFMON.
const HIGHEST_UPSTREAM_LEVEL: i64 = 2;

/// Whether this kernel has perf events, and a filter keeps the call from reaching them.
pub(super) fn is_filtered() -> bool {
    limits::kernel_setting("perf_event_paranoid").is_some() && perf_event::is_intercepted()
}

pub(super) fn why_denied(event: &Event, place: Place) -> Reason {
    let level = limits::kernel_setting("perf_event_paranoid").unwrap_or(HIGHEST_UPSTREAM_LEVEL);
    let found = format!("kernel.perf_event_paranoid is {level}");
    let lower_to = |level| format!("run `sudo sysctl kernel.perf_event_paranoid={level}`");
    let (activity, allowed_at) = demand(event, place);
    let too_high = format!("{found}, which keeps {activity} from ordinary users");
    let privileged = limits::has_perf_capability();
    let is_root = privileged && rustix::process::geteuid().is_root();
    if perf_event::is_intercepted() {
        (
            format!("a seccomp filter, such as a container's, blocks perf_event_open ({found})"),
            "start the container with `--cap-add PERFMON`, or allow the call in its seccomp profile"
                .to_owned(),
        )
    } else if let Some(owner) = other_owner(place).filter(|_| !privileged) {
        (
            format!("it belongs to user {owner} ({found})"),
            "run as that user or as root, or give prec CAP_PERFMON and CAP_SYS_PTRACE".to_owned(),
        )
    } else if privileged && level > HIGHEST_UPSTREAM_LEVEL {
        let or_else = if is_root { "add CAP_SYS_ADMIN" } else { "run as root" };
        (
            format!("{found}, at which CAP_PERFMON is not enough"),
            format!("{}, or {or_else}", lower_to(HIGHEST_UPSTREAM_LEVEL)),
        )
    } else if privileged || level <= allowed_at {
        (
            format!("permission denied, although {found}"),
            format!(
                "{}check for a setuid target, kernel lockdown, or an SELinux or AppArmor rule",
                if is_root { "" } else { "run as root; " }
            ),
        )
    } else if limits::in_user_namespace() {
        (
            format!("{too_high}, and from root in a user namespace"),
            format!("{} on the host, or record from there as root", lower_to(allowed_at)),
        )
    } else if level > HIGHEST_UPSTREAM_LEVEL {
        (too_high, format!("{}, or run as root", lower_to(allowed_at)))
    } else {
        (too_high, format!("{}, or run as root or with CAP_PERFMON", lower_to(allowed_at)))
    }
}

/// What an event asks for, and the highest paranoid level that gives it to ordinary users.
fn demand(event: &Event, place: Place) -> (&'static str, i64) {
    let attr = &event.attr;
    let is_tracepoint = attr.event_type == event_type::TRACEPOINT;
    match place.subject {
        _ if is_tracepoint && attr.sample_type.contains(SampleType::RAW) => ("tracepoint data", -1),
        Subject::Everything | Subject::Cgroup(_) => ("system-wide events", 0),
        _ if event.privilege_chosen && !attr.flags.contains(Flags::EXCLUDE_KERNEL)
            || is_tracepoint
            || attr.sample_type.contains(SampleType::PHYS_ADDR) =>
        {
            ("events in the kernel", 1)
        }
        _ => ("perf events", 2),
    }
}

/// The user whose thread this is, unless it is ours.
fn other_owner(place: Place) -> Option<u32> {
    let Subject::Thread(tid) = place.subject else { return None };
    procfs::user_of(tid).filter(|&owner| owner != rustix::process::getuid().as_raw())
}
