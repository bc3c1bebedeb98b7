//! The ways of recording that the self-test tries, and what each must show.

use prec_kernel_abi::attr::BranchSampleType;

use super::workload::Workload;
use crate::doctor::checks::{can_sample, can_sample_branches};
use crate::error::{Error, ErrorKind, Result};
use crate::event::catalogue::{self, CoreType};
use crate::sys::CpuMap;

/// Calls are so rare that frame pointers miss almost no caller.
const LONG_CALLS: Workload = Workload { faults: 0, milliseconds: 250, spins: 10_000, cpu: None };
/// Calls are so frequent that an address and a stack from different moments do not fit.
const SHORT_CALLS: Workload = Workload { spins: 10, ..LONG_CALLS };
const FAULTS: u16 = 4000;

/// Something that is known about a right recording of the workload.
#[derive(Clone, Copy, Debug)]
pub(super) enum Expectation {
    /// Every sampled event has this in its name.
    Event(&'static str),
    /// As many samples as the default frequency gives.
    Samples,
    /// Three quarters of them in the heavy functions.
    Share,
    Stacks,
    Branches,
    /// A sample for each page fault.
    EachFault,
    /// A group's member has counted the page faults.
    MemberFaults,
    MemberInstructions,
}

#[derive(Debug)]
pub(super) struct RecordingMode {
    pub name: String,
    /// For `prec record`, with spaces between them.
    pub flags: &'static str,
    /// The error says why this machine does not offer the mode.
    pub workload: Result<Workload>,
    pub expectations: Vec<Expectation>,
}

pub(super) fn all() -> Vec<RecordingMode> {
    use Expectation::*;
    let sample = |event| can_sample(event, "it").map(drop);
    let (any, cycles) = (sample("cpu-clock:u"), sample("cycles:u"));
    let branches = |kind| cycles.clone().and_then(|()| can_sample_branches(kind));
    let mode = |name: &str, flags, offer: &Result<()>, workload, expectations: &[Expectation]| {
        let workload = offer.clone().map(|()| workload);
        RecordingMode {
            name: name.to_owned(),
            flags,
            workload,
            expectations: expectations.to_vec(),
        }
    };
    let default_event = Event(if cycles.is_ok() { "cycles" } else { "cpu-clock" });
    let (call_stack, any_branch) =
        (branches(BranchSampleType::CALL_STACK), branches(BranchSampleType::ANY));
    let both_counters = cycles.clone().and_then(|()| sample("instructions:u"));
    let with_faults = Workload { faults: FAULTS, ..LONG_CALLS };
    let only_faults = Workload { milliseconds: 0, ..with_faults };
    #[rustfmt::skip]
    let mut modes = vec![
        mode("default", "", &any, LONG_CALLS, &[default_event, Samples, Share]),
        mode("-g", "-g", &any, LONG_CALLS, &[Samples, Share, Stacks]),
        mode("unwind", "--call-graph unwind", &any, SHORT_CALLS, &[Samples, Stacks]),
        // Without branches, frame pointers would still give the right stacks.
        mode("lbr", "--call-graph lbr", &call_stack, LONG_CALLS, &[Samples, Share, Stacks, Branches]),
        mode("-b", "-b", &any_branch, SHORT_CALLS, &[Samples, Branches]),
        mode("-c 1", "-e page-faults:u -c 1", &any, only_faults, &[EachFault]),
        mode("software group", "-e {cpu-clock,page-faults}:uS", &any, with_faults, &[Share, MemberFaults]),
        mode("hardware group", "-e {cycles,instructions}:uS", &both_counters, LONG_CALLS, &[Share, MemberInstructions]),
    ];
    let core_types = catalogue::core_types();
    if core_types.len() > 1 {
        modes.extend(core_types.iter().map(|cores| {
            let cpu = cycles.clone().and_then(|()| allowed_cpu(cores));
            let workload = Workload { cpu: cpu.clone().ok(), ..LONG_CALLS };
            mode(&cores.pmu, "", &cpu.map(drop), workload, &[default_event, Samples, Share])
        }));
    }
    modes
}

fn allowed_cpu(cores: &CoreType) -> Result<u32> {
    let allowed = rustix::thread::sched_getaffinity(None).ok();
    let is_allowed = |&cpu: &u32| {
        let cpu = cpu as usize;
        cpu < rustix::thread::CpuSet::MAX_CPU && allowed.is_some_and(|allowed| allowed.is_set(cpu))
    };
    let cpu = cores.cpus.iter().flat_map(CpuMap::iter).find(is_allowed);
    cpu.ok_or_else(|| Error::new(ErrorKind::Unsupported, "this process may not run on these cores"))
}
