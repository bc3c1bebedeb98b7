//! What a recording asks for and what it holds, in words.

use prec_kernel_abi::attr::{Attr, Flags};

use super::summary::Counts;
use crate::units;

pub(crate) fn totals(counts: Counts, bytes: u64) -> String {
    let Counts { samples, lost_samples, throttles, .. } = counts;
    let if_any = |count, what| if count > 0 { format!(" {count} {what},") } else { String::new() };
    let discarded = if_any(counts.discarded_samples, "discarded by the kernel");
    let unwritten = if_any(counts.unwritten_samples, "not written");
    format!(
        "{samples} samples, {lost_samples} lost,{discarded}{unwritten} throttled {throttles} times, {}",
        units::size_text(bytes)
    )
}

/// A warning for each kind of record that is missing.
pub(crate) fn losses(counts: Counts) -> Vec<String> {
    let Counts { samples, lost_samples, unwritten_samples, lost_side_band, .. } = counts;
    let mut warnings = Vec::new();
    if lost_samples > 0 {
        let taken = samples + lost_samples + unwritten_samples;
        let share = 100.0 * lost_samples as f64 / taken as f64;
        warnings.push(format!(
                "the rings had no room for {share:.2}% of the samples ({lost_samples}); use a larger -m or a lower rate"
            ));
    }
    if unwritten_samples > 0 {
        warnings.push(format!("{unwritten_samples} samples could not be written"));
    }
    if lost_side_band > 0 {
        warnings.push(format!(
                "{lost_side_band} records of mappings and names were lost; those of processes that were still running were recovered from /proc, and samples of others may have no symbols"
            ));
    }
    warnings
}

/// The fields that are not zero, under the kernel's names.
pub(crate) fn attribute(attr: &Attr) -> String {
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
