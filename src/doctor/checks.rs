//! What this user can record here. Each answer comes from trying the thing itself.

use prec_kernel_abi::attr::{Attr, BranchSampleType, Flags, SampleType};

use crate::error::{Error, ErrorKind, Result};
use crate::event::open::{explain, settle};
use crate::event::{self, Event, vendor};
use crate::sys::perf_event::{PerfEvent, Place, Subject};
use crate::sys::ring::Ring;
use crate::sys::{CpuMap, kernel_image, limits};
use crate::units::size_text;

/// What works, or else the limit and its remedy.
pub(crate) type Finding = Result<String>;
type Check = fn() -> Finding;

const MYSELF: Place = Place { subject: Subject::ThisThread, cpu: None };

const CHECKS: &[(&str, Check)] = &[
    ("paranoid", paranoid),
    ("own_processes", || can_sample("cpu-clock:u", "this user's programs")),
    ("kernel_samples", || can_sample("cpu-clock:k", "time in the kernel")),
    ("system_wide", system_wide),
    ("pmu", pmu),
    ("precise_events", precise_events),
    ("branch_stacks", branch_stacks),
    ("vendor_events", vendor_events),
    ("kernel_symbols", kernel_symbols),
    ("tracefs", || can_sample("sched:sched_switch", "tracepoints and their fields")),
    ("locked_memory", locked_memory),
    ("descriptor_limit", descriptors),
];

/// Makes each check when it is asked for, and gives it with its name.
pub(crate) fn findings() -> impl Iterator<Item = (&'static str, Finding)> {
    CHECKS.iter().map(|(name, check)| (*name, check()))
}

/// Tries to open an event for sampling, and gives it as the kernel accepted it.
fn sample(name: &str, place: Place, adjust: impl Fn(&mut Attr)) -> Result<Event> {
    let mut event = event::parse(name)?.swap_remove(0).events.swap_remove(0);
    event.attr.flags |= Flags::DISABLED;
    event.attr.sample_period = 1_000_000;
    event.attr.sample_type |= SampleType::IP;
    adjust(&mut event.attr);
    settle(&mut event, place).map_err(|error| explain(&event, place, error))?;
    Ok(event)
}

pub(super) fn can_sample(event: &str, what: &str) -> Finding {
    sample(event, MYSELF, |_| ()).map(|_| format!("{what} can be recorded"))
}

fn limit(cause: impl Into<String>, remedy: impl Into<String>) -> Error {
    Error::new(ErrorKind::Other, cause).remedy(remedy)
}

fn paranoid() -> Finding {
    let level = limits::kernel_setting("perf_event_paranoid").ok_or_else(|| {
        limit(
            "there is no kernel.perf_event_paranoid",
            "mount /proc, and use a kernel built with CONFIG_PERF_EVENTS",
        )
    })?;
    let found = format!("kernel.perf_event_paranoid is {level}");
    if level < 0 || system_wide().is_ok() && limits::has_perf_capability() {
        return Ok(format!("{found}, and does not limit this user"));
    }
    let remedy = if level > 2 { "as root" } else { "as root or with CAP_PERFMON" };
    let allowed = match level {
        0 => "everything but tracepoint data",
        1 => "only their own programs",
        2 => "only their own programs, without the kernel",
        _ => "nothing, on kernels that know this level",
    };
    Err(limit(
        format!("{found}: ordinary users may record {allowed}"),
        format!("run `sudo sysctl kernel.perf_event_paranoid=-1`, or run {remedy}"),
    ))
}

fn system_wide() -> Finding {
    let place = Place { subject: Subject::Everything, cpu: CpuMap::online()?.iter().next() };
    sample("cpu-clock:u", place, |_| ()).map(|_| "-a and -C work".to_owned())
}

fn pmu() -> Finding {
    can_sample("cycles:u", "hardware events").map_err(|error| match error.kind() {
        ErrorKind::Unsupported => error.remedy(
            "give a virtual machine a PMU (`qemu -cpu host,pmu=on`, or a cloud instance type that \
             has one); until then, use cpu-clock",
        ),
        _ => error,
    })
}

fn precise_events() -> Finding {
    pmu()?;
    // Arm's driver ignores the precision, so that it accepts one proves nothing.
    if event::precise_sampling() == event::PreciseSampling::Ignored {
        return Err(limit(
            "this PMU accepts the `p` modifier, but is no more precise with it",
            "leave it out, and allow for samples that fall a few instructions late",
        ));
    }
    match sample("cycles:uP", MYSELF, |_| ())?.attr.precise_ip() {
        0 => Err(limit(
            "the PMU has no precise samples for a thread",
            "leave out the `p` modifier; on AMD, it needs -a",
        )),
        level => Ok(format!("cycles takes modifiers up to :{}", "p".repeat(level.into()))),
    }
}

fn branch_stacks() -> Finding {
    pmu()?;
    can_sample_branches(BranchSampleType::ANY).map(|()| "-b and -j work".to_owned())
}

pub(super) fn can_sample_branches(kind: BranchSampleType) -> Result<()> {
    let with_branches = |attr: &mut Attr| {
        attr.sample_type |= SampleType::BRANCH_STACK;
        attr.branch_sample_type = kind | BranchSampleType::USER;
    };
    sample("cycles:u", MYSELF, with_branches).map(drop)
}

fn vendor_events() -> Finding {
    Ok(format!("libpfm4 has the names of {}", vendor::known_processors()?.join(" and ")))
}

fn kernel_symbols() -> Finding {
    if kernel_image::text().is_some() {
        return Ok("/proc/kallsyms shows addresses".to_owned());
    }
    let Some(level) = limits::kernel_setting("kptr_restrict")
        .filter(|_| std::fs::exists("/proc/kallsyms").is_ok_and(|there| there))
    else {
        return Err(limit("there is no /proc/kallsyms", "use a kernel built with CONFIG_KALLSYMS"));
    };
    Err(limit(
        format!("/proc/kallsyms hides addresses from this user (kernel.kptr_restrict is {level})"),
        "run `sudo sysctl kernel.kptr_restrict=0 kernel.perf_event_paranoid=1`",
    ))
}

/// Maps a ring for each CPU, halving the size until all fit.
fn locked_memory() -> Finding {
    /// The kernel's default allowance covers this, and no more.
    const USUAL: usize = 512 << 10;
    const AMPLE: usize = 2 * USUAL;
    limits::raise_descriptors();
    let cpus = CpuMap::online()?.len();
    let event = sample("dummy:u", MYSELF, |_| ())?;
    let fits = |&size: &usize| {
        let map = |_| {
            let owner = PerfEvent::open(&event.attr, MYSELF, None)?;
            Ring::map(&owner, size).map(|ring| (owner, ring))
        };
        (0..cpus).map(map).collect::<std::io::Result<Vec<_>>>().is_ok()
    };
    let sizes = std::iter::successors(Some(AMPLE), |size| Some(size / 2));
    let largest = sizes.take_while(|&size| size >= rustix::param::page_size()).find(fits);
    let settings = format!(
        "`ulimit -l` is {}, kernel.perf_event_mlock_kb is {}",
        limits::locked_memory().map_or("unlimited".to_owned(), size_text),
        limits::kernel_setting("perf_event_mlock_kb").unwrap_or(0),
    );
    let size = size_text(largest.unwrap_or(0) as u64);
    if largest == Some(AMPLE) {
        return Ok(format!("each of {cpus} CPUs can have a ring of {size} or more ({settings})"));
    }
    Err(limit(
        format!("each of {cpus} CPUs can have a ring of only {size} ({settings})"),
        "run `sudo sysctl kernel.perf_event_mlock_kb=16384`, or `sudo prlimit --pid $$ --memlock=unlimited`",
    ))
}

fn descriptors() -> Finding {
    const MANY_THREADS: u64 = 1000;
    // Attaching opens a sampling and a tracking event for each thread on each CPU.
    let per_thread = 2 * CpuMap::online()?.len() as u64;
    let most = limits::raise_descriptors();
    let found =
        format!("{most} descriptors, enough to attach to about {} threads", most / per_thread);
    if most / per_thread >= MANY_THREADS {
        return Ok(found);
    }
    let wanted = (per_thread * MANY_THREADS).next_power_of_two();
    Err(limit(found, format!("run `sudo prlimit --pid $$ --nofile={wanted}`")))
}
