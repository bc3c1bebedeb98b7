//! An attribute and a place, in words.

use prec_kernel_abi::attr::{Attr, Flags};

use crate::sys::perf_event::{Place, Subject};
use crate::sys::procfs;

/// It follows an event's name.
pub(super) fn place_text(place: Place) -> String {
    match (place.subject, place.cpu) {
        (Subject::Thread(tid), _) if procfs::owner_of(tid) == Some(tid) => {
            format!(" for process {tid}")
        }
        (Subject::Thread(tid), _) => format!(" for thread {tid}"),
        // Events are tried here before they are opened on their targets.
        (Subject::ThisThread, _) => String::new(),
        (Subject::Cgroup(_), _) => " for a cgroup".to_owned(),
        (Subject::Everything, Some(cpu)) => format!(" system-wide on CPU {cpu}"),
        (Subject::Everything, None) => " system-wide".to_owned(),
    }
}

/// The fields that are not zero, under the kernel's names.
pub(crate) fn attribute_text(attr: &Attr) -> String {
    let decimal = |name, value: u64| (value != 0).then(|| format!("{name}={value}"));
    let hex = |name, value: u64| (value != 0).then(|| format!("{name}={value:#x}"));
    let set = |name, members: Vec<&str>| {
        (!members.is_empty()).then(|| format!("{name}={}", members.join("|")))
    };
    let rate = if attr.flags.contains(Flags::FREQ) { "sample_freq" } else { "sample_period" };
    let fields = [
        Some(format!("type={}", attr.event_type)),
        hex("config", attr.config),
        decimal(rate, attr.sample_period),
        set("sample_type", attr.sample_type.iter_names().map(|(name, _)| name).collect()),
        set("read_format", attr.read_format.iter_names().map(|(name, _)| name).collect()),
        set(
            "branch_sample_type",
            attr.branch_sample_type.iter_names().map(|(name, _)| name).collect(),
        ),
        decimal("precise_ip", attr.precise_ip().into()),
        decimal("bp_type", attr.bp_type.into()),
        hex("config1", attr.config1),
        hex("config2", attr.config2),
        hex("config3", attr.config3),
        hex("sample_regs_user", attr.sample_regs_user),
        hex("sample_regs_intr", attr.sample_regs_intr),
        decimal("sample_stack_user", attr.sample_stack_user.into()),
        decimal("sample_max_stack", attr.sample_max_stack.into()),
        decimal("clockid", attr.clockid as u64),
    ];
    let flags = attr.flags.iter_names().map(|(name, _)| format!("{}=1", name.to_ascii_lowercase()));
    fields.into_iter().flatten().chain(flags).collect::<Vec<_>>().join(" ")
}
