//! A recording's events, in the text of `perf evlist`.

use std::collections::BTreeMap;
use std::io::{self, Write};

use prec_kernel_abi::attr::{Attr, Flags, SampleType};

use crate::data::read::Recording;
use crate::escape::printable;

#[derive(Clone, Copy)]
pub(crate) enum Listing {
    Names,
    Rates,
    Attributes,
    Groups,
}

pub(crate) fn write(
    out: &mut impl Write,
    recording: &Recording,
    listing: Listing,
) -> io::Result<()> {
    for event in recording.events().iter() {
        let (name, attr) = (printable(&event.name), &event.attr);
        let unit = if attr.flags.contains(Flags::FREQ) { "freq" } else { "period" };
        match listing {
            Listing::Names => writeln!(out, "{name}")?,
            Listing::Rates => writeln!(out, "{name}: sample_{unit}={}", attr.sample_period)?,
            Listing::Attributes => writeln!(out, "{name}: {}", attribute_text(attr))?,
            Listing::Groups => return write_groups(recording, out),
        }
    }
    Ok(())
}

fn write_groups(recording: &Recording, out: &mut impl Write) -> io::Result<()> {
    let groups = recording.features().groups().into_iter();
    let groups: BTreeMap<_, _> =
        groups.map(|group| (group.leader as usize, (group.name, group.size))).collect();
    let mut events = recording.events().iter().map(|event| printable(&event.name)).enumerate();
    while let Some((index, leader)) = events.next() {
        match groups.get(&index) {
            Some(&(name, size)) if size > 1 => {
                let name = printable(if name == b"{anon_group}" { &name[..0] } else { name });
                write!(out, "{name}{{{leader}")?;
                events
                    .by_ref()
                    .take(size as usize - 1)
                    .try_for_each(|(_, member)| write!(out, ",{member}"))?;
                writeln!(out, "}}")?;
            }
            _ => writeln!(out, "{leader}")?,
        }
    }
    Ok(())
}

/// The fields of an attribute that are not zero, as `perf evlist -v` prints them.
pub(crate) fn attribute_text(attr: &Attr) -> String {
    let decimal = |value: u64| (value != 0).then(|| value.to_string());
    let hex = |value: u64| (value != 0).then(|| format!("{value:#x}"));
    let head = [
        ("type", decimal(attr.event_type.into())),
        ("size", decimal(attr.size.into())),
        ("config", hex(attr.config)),
        ("{ sample_period, sample_freq }", decimal(attr.sample_period)),
        ("sample_type", set(sample_type_names(attr.sample_type))),
        ("read_format", set(attr.read_format.iter_names().map(|(name, _)| name))),
    ];
    let tail = [
        ("{ wakeup_events, wakeup_watermark }", decimal(attr.wakeup_events.into())),
        ("bp_type", decimal(attr.bp_type.into())),
        ("{ bp_addr, config1 }", hex(attr.config1)),
        ("{ bp_len, config2 }", hex(attr.config2)),
        ("branch_sample_type", set(attr.branch_sample_type.iter_names().map(|(name, _)| name))),
        ("sample_regs_user", hex(attr.sample_regs_user)),
        ("sample_stack_user", decimal(attr.sample_stack_user.into())),
        ("clockid", (attr.clockid != 0).then(|| attr.clockid.to_string())),
        ("sample_regs_intr", hex(attr.sample_regs_intr)),
        ("aux_watermark", decimal(attr.aux_watermark.into())),
        ("sample_max_stack", decimal(attr.sample_max_stack.into())),
        ("aux_sample_size", decimal(attr.aux_sample_size.into())),
        ("sig_data", decimal(attr.sig_data)),
        ("config3", hex(attr.config3)),
        ("config4", hex(attr.config4)),
    ];
    let field = |(name, value): (&str, Option<String>)| Some(format!("{name}: {}", value?));
    let mut fields: Vec<_> = head.into_iter().filter_map(field).collect();
    for (name, flag) in Flags::all().iter_names() {
        fields.extend(attr.flags.contains(flag).then(|| format!("{}: 1", name.to_lowercase())));
        if flag == Flags::WATERMARK {
            fields.extend(field(("precise_ip", decimal(attr.precise_ip().into()))));
        }
    }
    fields.extend(tail.into_iter().filter_map(field));
    fields.join(", ")
}

fn set<'a>(names: impl Iterator<Item = &'a str>) -> Option<String> {
    Some(names.collect::<Vec<_>>().join("|")).filter(|text| !text.is_empty())
}

fn sample_type_names(fields: SampleType) -> impl Iterator<Item = &'static str> {
    // perf lists them by bit, except that these two come after `REGS_INTR`.
    let early = SampleType::from_bits_retain(SampleType::PHYS_ADDR.bits() - 1)
        - (SampleType::DATA_SRC | SampleType::WEIGHT);
    let late = SampleType::from_bits_retain(!(SampleType::PHYS_ADDR.bits() - 1));
    [early, SampleType::DATA_SRC, SampleType::WEIGHT, late]
        .into_iter()
        .flat_map(move |part| (fields & part).iter_names().map(|(name, _)| name))
}
