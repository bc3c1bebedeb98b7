//! The facts about the machine and the run that go into a recording's header.

use std::ffi::OsString;
use std::os::unix::ffi::OsStrExt;

use prec_kernel_abi::attr::SampleType;
use prec_kernel_abi::feature::{Body, bit};

use super::plan::Plan;
use crate::data::write::FeatureBodies;
use crate::error::Result;
use crate::event;
use crate::sys::{CpuMap, clock, host};

pub(super) fn describe(
    plan: &Plan,
    command_line: &[OsString],
    clock: Option<i32>,
) -> Result<FeatureBodies> {
    let text = |text: &str| Body::new().string(text);
    let cpu_slots = CpuMap::present()?.iter().last().map_or(0, |highest| highest + 1);
    let arguments: Vec<_> = command_line.iter().map(|argument| argument.as_bytes()).collect();
    let (processor, processor_id) = host::processor();
    let has_branches =
        plan.events().any(|event| event.attr.sample_type.contains(SampleType::BRANCH_STACK));
    let bodies = [
        (bit::HOSTNAME, Some(text(&host::name()))),
        (bit::OSRELEASE, Some(text(&host::kernel_release()))),
        (bit::VERSION, Some(text(concat!("prec ", env!("CARGO_PKG_VERSION"))))),
        (bit::ARCH, Some(text(&host::architecture()))),
        (bit::NRCPUS, Some(Body::new().value([cpu_slots, CpuMap::online()?.len() as u32]))),
        (bit::CPUDESC, processor.as_deref().map(text)),
        (bit::CPUID, processor_id.as_deref().map(text)),
        (bit::TOTAL_MEM, Some(Body::new().value(host::memory_kib()))),
        (bit::CMDLINE, Some(Body::new().strings(&arguments))),
        (bit::CPU_TOPOLOGY, Some(cpu_topology(cpu_slots))),
        (bit::NUMA_TOPOLOGY, numa_topology()),
        (bit::BRANCH_STACK, has_branches.then(Body::new)),
        (
            bit::PMU_MAPPINGS,
            Some(
                Body::new()
                    .list(&host::pmu_types(), |body, (name, kind)| body.value(*kind).string(name)),
            ),
        ),
        (bit::GROUP_DESC, groups(plan)),
        (bit::SAMPLE_TIME, Some(Body::new().value([0u64; 2]))),
        (
            bit::CLOCKID,
            clock.and_then(clock::resolution).map(|resolution| Body::new().value(resolution)),
        ),
        (bit::CLOCK_DATA, clock.and_then(clock_reference)),
    ];
    let present = bodies.into_iter().filter_map(|(bit, body)| Some((bit, body?.into_bytes())));
    Ok(present
        .chain(event::tracing_data(&plan.groups)?.map(|body| (bit::TRACING_DATA, body)))
        .collect())
}

fn cpu_topology(cpu_slots: u32) -> Body {
    let cpus: Vec<_> = (0..cpu_slots).map(host::cpu_topology).collect();
    // perf tells from this feature's size which parts it has, counting strings in 64-byte units.
    let pad = |list: &String| {
        format!("{list:\0<width$}", width = (list.len() + 1).next_multiple_of(64) - 1)
    };
    let distinct = |list: fn(&host::CpuTopology) -> &Option<String>| {
        let mut seen = std::collections::HashSet::new();
        cpus.iter().flat_map(list).filter(|&cpus| seen.insert(cpus)).map(pad).collect::<Vec<_>>()
    };
    let lists = Body::new()
        .strings(&distinct(|cpu| &cpu.package_cpus))
        .strings(&distinct(|cpu| &cpu.core_cpus));
    let cores = cpus.iter().fold(lists, |body, cpu| body.value([cpu.core, cpu.package]));
    // Dies are optional, but perf would take a pipe record's padding for the start of them.
    cpus.iter().fold(cores.strings(&distinct(|cpu| &cpu.die_cpus)), |body, cpu| body.value(cpu.die))
}

fn numa_topology() -> Option<Body> {
    let nodes = host::numa_nodes();
    let node = |body: Body, node: &host::NumaNode| {
        body.value(node.number).value([node.total_kib, node.free_kib]).string(&node.cpus)
    };
    (!nodes.is_empty()).then(|| Body::new().list(&nodes, node))
}

fn groups(plan: &Plan) -> Option<Body> {
    let groups: Vec<_> = plan.indexed_groups().filter(|(_, events)| events.len() > 1).collect();
    let body = Body::new().list(&groups, |body, (group, events)| {
        body.string(group.name.as_deref().unwrap_or("{anon_group}"))
            .value([events.start as u32, events.len() as u32])
    });
    (!groups.is_empty()).then_some(body)
}

/// One moment on both the samples' clock and the wall clock, for `perf script -F tod`.
fn clock_reference(clock: i32) -> Option<Body> {
    const VERSION: i32 = 1;
    Some(
        Body::new()
            .value([VERSION, clock])
            .value([clock::now(libc::CLOCK_REALTIME)?, clock::now(clock)?]),
    )
}
