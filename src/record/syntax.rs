//! The settings of a recording, in the syntax of `perf record`.

use std::time::Duration;

use prec_kernel_abi::attr::BranchSampleType as Branch;

use super::drain::{DrainLayout, DrainMask};
use super::options::{Rotation, Switch, Synthesis};
use crate::error::{Error, Result};
use crate::event::{CallGraph, Rate};
use crate::sys::ring::page_size;
use crate::sys::{CpuMap, arch};
use crate::units::{self, items};

/// The bytes of stack to copy for `unwind`. They are not stored, so they can be many.
pub(crate) const UNWOUND_STACK_SIZE: u32 = 32 << 10;

fn positive(text: &str) -> Option<u64> {
    text.trim().parse::<i64>().ok().filter(|&number| number > 0).map(|number| number as u64)
}

/// What `--call-graph` asks for.
#[derive(Clone, Copy, Debug)]
pub(crate) struct CallGraphMode {
    pub sampled: CallGraph,
    /// Copies of the stack are unwound at once, and not stored.
    pub unwinds: bool,
}

pub(crate) fn call_graph(text: &str) -> Result<CallGraphMode> {
    let (mode, size) =
        text.split_once(',').map_or((text, None), |(mode, it)| (mode, Some(it.trim())));
    let unwinds = mode.trim().eq_ignore_ascii_case("unwind");
    let sampled = match size {
        _ if !unwinds => text.parse()?,
        None => CallGraph::Dwarf { stack_size: UNWOUND_STACK_SIZE },
        size => CallGraph::dwarf(size)?,
    };
    Ok(CallGraphMode { sampled, unwinds })
}

pub(crate) fn frequency(text: &str) -> Result<Rate> {
    let max = text.eq_ignore_ascii_case("max").then_some(Rate::MaxFrequency);
    max.or(positive(text).map(Rate::Frequency)).ok_or_else(|| {
        Error::usage("it is not a frequency").remedy("give a whole number above zero, or `max`")
    })
}

pub(crate) fn period(text: &str) -> Result<Rate> {
    positive(text)
        .map(Rate::Period)
        .ok_or_else(|| Error::usage("it is not a period").remedy("give a whole number above zero"))
}

pub(crate) fn size(text: &str) -> Result<u64> {
    units::size(text).ok_or_else(|| {
        Error::usage("it is not a size").remedy("write a number with B, K, M or G, such as 500M")
    })
}

/// In bytes, rounded up to what the kernel takes: a power of two of pages.
pub(crate) fn ring_size(text: &str) -> Result<usize> {
    const MAX: u64 = 1 << 30;
    let size = units::size(text)
        .or_else(|| positive(text)?.checked_mul(page_size() as u64))
        .filter(|&size| size <= MAX);
    let size = size.ok_or_else(|| {
        Error::usage("it is not a ring size")
            .remedy("give a number of pages, or a size from 4K to 1G")
    })?;
    Ok((size as usize).max(page_size()).next_power_of_two())
}

pub(crate) fn rotation(text: &str) -> Result<Rotation> {
    (text == "signal")
        .then_some(Rotation::OnRequest)
        // Times go first, so that a small `m` is minutes.
        .or(units::time(text).map(Rotation::Every))
        .or(units::size(text).map(Rotation::AtSize))
        .ok_or_else(|| {
            Error::usage("it is not a size or a time")
                .remedy("write `signal`, a size with B, K, M or G, or a time with s, m, h or d")
        })
}

/// The tracepoint filter that leaves out this process. A filter knows threads only, and it is set
/// before the recorder's other threads exist, so those go by their names.
pub(crate) fn without_recorder() -> String {
    format!("common_pid != {} && !(COMM ~ \"prec-*\")", std::process::id())
}

/// A number of bytes, with or without a unit.
pub(crate) fn size_or_bytes(text: &str) -> Result<u64> {
    text.trim().parse().or_else(|_| size(text))
}

pub(crate) fn affinity(text: &str) -> Result<DrainLayout> {
    match &*text.trim().to_ascii_lowercase() {
        "cpu" => Ok(DrainLayout::OnCpu),
        "node" => Ok(DrainLayout::OnNode),
        _ => Err(Error::usage("it is not an affinity").remedy("choose cpu or node")),
    }
}

/// The value of `--threads`.
pub(crate) fn drain_layout(text: &str) -> Result<DrainLayout> {
    match &*text.trim().to_ascii_lowercase() {
        "" | "cpu" => return Ok(DrainLayout::NearRing),
        "core" => return Ok(DrainLayout::PerCore),
        "package" => return Ok(DrainLayout::PerPackage),
        "numa" => return Ok(DrainLayout::PerNode),
        _ => {}
    }
    let cpus = |list: &str| list.parse().ok().filter(|cpus: &CpuMap| !cpus.is_empty());
    let mask = |item: &str| {
        let (drains, runs_on) = item.split_once('/')?;
        Some(DrainMask { drains: cpus(drains)?, runs_on: cpus(runs_on)? })
    };
    let masks = text.trim().split_terminator(':').map(mask).collect::<Option<Vec<_>>>();
    let masks = masks.ok_or_else(|| {
        Error::usage("it is not a layout of threads").remedy(
            "choose cpu, core, package or numa, or write DRAINED/RUNS_ON masks such as 0-3/0:4-7/4",
        )
    })?;
    let mut named = rustc_hash::FxHashSet::default();
    let repeated = masks.iter().flat_map(|mask| mask.drains.iter()).find(|&cpu| !named.insert(cpu));
    match repeated {
        Some(cpu) => Err(Error::usage(format!("two threads would drain CPU {cpu}"))
            .remedy("name it before only one of the slashes")),
        None => Ok(DrainLayout::Masks(masks)),
    }
}

/// The value of `--synth`.
pub(crate) fn synthesis(list: &str) -> Result<Synthesis> {
    const THREADS: u64 = 1;
    const MAPPINGS: u64 = 2;
    const CGROUPS: u64 = 4;
    let kinds = [
        ("task", THREADS),
        ("mmap", THREADS | MAPPINGS),
        ("cgroup", CGROUPS),
        ("all", THREADS | MAPPINGS | CGROUPS),
        ("no", 0),
        ("none", 0),
    ];
    let chosen = named_bits(list, "kind of record", &kinds)?;
    let has = |kind| chosen & kind != 0;
    Ok(Synthesis {
        threads: has(THREADS),
        mappings: has(MAPPINGS),
        cgroups: has(CGROUPS),
        ..Synthesis::ALL
    })
}

/// When sampling is on. Without `switches`, it waits for a command on the control channel.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Delay {
    pub starts_disabled: bool,
    pub switches: Vec<Switch>,
}

pub(crate) fn delay(text: &str) -> Result<Delay> {
    let time = |text: &str| {
        text.trim()
            .parse::<u32>()
            .ok()
            .map(|milliseconds| Duration::from_millis(milliseconds.into()))
    };
    let switch = |text: &str, enabled| Some(Switch { after: time(text)?, enabled });
    let range = |item: &str| {
        let (start, end) = item.split_once('-')?;
        Some([switch(start, true)?, switch(end, false)?])
    };
    let switches = match switch(text, true) {
        _ if text.trim() == "-1" => Some(Vec::new()),
        Some(start) => Some(vec![start]),
        None => {
            text.split(',').map(range).collect::<Option<Vec<_>>>().map(|ranges| ranges.concat())
        }
    };
    let mut switches = switches
        .filter(|switches| switches.is_sorted_by(|a, b| a.after < b.after))
        .ok_or_else(|| {
            Error::usage("it is not a delay")
                .remedy("write milliseconds, -1, or rising ranges such as 10-20,30-40")
        })?;
    let at_once = switches.first().is_some_and(|first| first.after.is_zero());
    switches.drain(..usize::from(at_once));
    Ok(Delay { starts_disabled: !at_once, switches })
}

/// Combines the values of the names in `list`.
fn named_bits(list: &str, noun: &str, known: &[(&str, u64)]) -> Result<u64> {
    let unknown = |cause| {
        let names: Vec<_> = known.iter().map(|(name, _)| *name).collect();
        Error::usage(cause).remedy(format!("choose from {}", names.join(", ")))
    };
    let find = |item: &str| {
        let entry = known.iter().find(|(name, _)| name.eq_ignore_ascii_case(item));
        entry.map(|(_, bits)| *bits).ok_or_else(|| unknown(format!("`{item}` is not a {noun}")))
    };
    if items(list).next().is_none() {
        return Err(unknown("the list is empty".to_owned()));
    }
    items(list).try_fold(0, |bits, item| find(item).map(|more| bits | more))
}

pub(crate) fn registers(list: &str) -> Result<u64> {
    let single = arch::REGISTERS.iter().map(|&(name, bit)| (name, 1 << bit));
    named_bits(
        list,
        "register",
        &single.chain([("all", arch::all_registers())]).collect::<Vec<_>>(),
    )
}

pub(crate) fn branches(list: &str) -> Result<Branch> {
    let kinds = [
        ("u", Branch::USER),
        ("k", Branch::KERNEL),
        ("hv", Branch::HV),
        ("any", Branch::ANY),
        ("any_call", Branch::ANY_CALL),
        ("any_ret", Branch::ANY_RETURN),
        ("ind_call", Branch::IND_CALL),
        ("abort_tx", Branch::ABORT_TX),
        ("in_tx", Branch::IN_TX),
        ("no_tx", Branch::NO_TX),
        ("cond", Branch::COND),
        ("ind_jmp", Branch::IND_JUMP),
        ("call", Branch::CALL),
        ("no_flags", Branch::NO_FLAGS),
        ("no_cycles", Branch::NO_CYCLES),
        ("save_type", Branch::TYPE_SAVE),
        ("stack", Branch::CALL_STACK),
        ("hw_index", Branch::HW_INDEX),
        ("priv", Branch::PRIV_SAVE),
    ];
    let chosen = Branch::from_bits_retain(named_bits(
        list,
        "branch filter",
        &kinds.map(|(name, kind)| (name, kind.bits())),
    )?);
    let only_levels = (Branch::USER | Branch::KERNEL | Branch::HV).contains(chosen);
    Ok(if only_levels { chosen | Branch::ANY } else { chosen })
}

pub(crate) fn clock(text: &str) -> Result<i32> {
    let name = text.trim().to_ascii_lowercase();
    let clocks = [
        (["monotonic", "mono"], libc::CLOCK_MONOTONIC),
        (["monotonic_raw", "raw"], libc::CLOCK_MONOTONIC_RAW),
        (["realtime", "real"], libc::CLOCK_REALTIME),
        (["boottime", "boot"], libc::CLOCK_BOOTTIME),
        (["tai", "tai"], libc::CLOCK_TAI),
    ];
    let found = clocks.iter().find(|(names, id)| {
        names.contains(&name.trim_start_matches("clock_")) || name.parse() == Ok(*id)
    });
    found.map(|(_, id)| *id).ok_or_else(|| {
        Error::usage("events cannot use that clock")
            .remedy("choose from monotonic, monotonic_raw, realtime, boottime, tai")
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_small_m_is_minutes_and_a_large_one_megabytes() {
        assert_eq!(rotation("2m").unwrap(), Rotation::Every(Duration::from_secs(120)));
        assert_eq!(rotation("2M").unwrap(), Rotation::AtSize(2 << 20));
        assert!(
            ["2", "0s", "s", "-1s", "1.5.h", "99999999999999999G"]
                .iter()
                .all(|text| rotation(text).is_err())
        );
    }

    #[test]
    fn ring_sizes_round_up_to_a_power_of_two() {
        assert_eq!(ring_size("3").unwrap(), 4 * page_size());
        assert_eq!(ring_size("3m").unwrap(), 4 << 20);
        assert_eq!(ring_size("1B").unwrap(), page_size());
        assert!(["0", "2G", "8,8", ""].iter().all(|text| ring_size(text).is_err()));
    }

    #[test]
    fn delays_become_switches() {
        let at = |after, enabled| Switch { after: Duration::from_millis(after), enabled };
        let parsed = |text| delay(text).map(|delay| (delay.starts_disabled, delay.switches)).ok();
        assert_eq!(parsed("-1"), Some((true, vec![])));
        assert_eq!(parsed("0"), Some((false, vec![])));
        assert_eq!(parsed("5"), Some((true, vec![at(5, true)])));
        assert_eq!(parsed("0-2,4-6"), Some((false, vec![at(2, false), at(4, true), at(6, false)])));
        assert!(["-2", "5-3", "1-4,3-6", "1,2", ""].iter().all(|text| parsed(text).is_none()));
    }
}
