//! Starting threads, and where and how eagerly they run.

use rustix::thread::{CpuSet, gettid, sched_getaffinity, sched_setaffinity};

use super::cpu_map::SYSFS_CPUS;
use super::{CpuMap, value_file};
use crate::error::{Error, Result};

/// Starts a thread that nobody waits for.
pub(crate) fn spawn(name: &str, work: impl FnOnce() + Send + 'static) -> Result<()> {
    let thread = std::thread::Builder::new().name(name.into()).spawn(work);
    thread.map(drop).map_err(cannot_start)
}

pub(crate) fn cannot_start(error: std::io::Error) -> Error {
    Error::io("start a thread", error).or_remedy("raise the process limit (`ulimit -u`)")
}

/// The CPUs that share the largest cache of `cpu`, or failing that its package.
fn neighbours(cpu: u32) -> Option<CpuMap> {
    let base = format!("{SYSFS_CPUS}/cpu{cpu}");
    let cache = |index| value_file::read(format!("{base}/cache/index{index}/shared_cpu_list"));
    let shared = (2..=4).rev().find_map(cache).filter(|cpus: &CpuMap| cpus.len() > 1);
    shared.or_else(|| value_file::read(format!("{base}/topology/core_siblings_list")))
}

/// Where a thread runs.
#[derive(Clone, Debug)]
pub(crate) enum Affinity {
    Inherited,
    /// On the neighbours of this CPU, within those that it has inherited. On the CPU alone it
    /// would take time from the profiled thread while others idle.
    Near(u32),
    On(CpuMap),
}

impl Affinity {
    /// Moves this thread. If it may use none of the CPUs, it stays, and this gives false.
    pub fn apply(&self) -> bool {
        let (cpus, allowed) = match self {
            Self::Inherited => return true,
            Self::Near(cpu) => (neighbours(*cpu).unwrap_or_default(), sched_getaffinity(None).ok()),
            Self::On(cpus) => (cpus.clone(), None),
        };
        let mut set = CpuSet::new();
        let numbers = cpus.iter().map(|cpu| cpu as usize);
        numbers
            .filter(|&cpu| cpu < CpuSet::MAX_CPU && allowed.is_none_or(|it| it.is_set(cpu)))
            .for_each(|cpu| set.set(cpu));
        sched_setaffinity(None, &set).is_ok()
    }
}

/// Whether a thread of this process can be moved to any of `cpus`.
pub(crate) fn may_run_on(cpus: &CpuMap) -> Result<bool> {
    let affinity = Affinity::On(cpus.clone());
    let trial =
        std::thread::Builder::new().spawn(move || affinity.apply()).map_err(cannot_start)?;
    Ok(trial.join().unwrap_or(false))
}

/// Frees this thread from the CPUs of the one that started it: it gets those of the main thread.
pub(crate) fn run_anywhere() {
    if let Ok(allowed) = sched_getaffinity(Some(rustix::process::getpid())) {
        let _ = sched_setaffinity(None, &allowed);
    }
}

/// Keeps this thread on one CPU, if it is allowed there, until it drops this.
pub(crate) struct Pinned {
    before: Option<CpuSet>,
}

impl Pinned {
    pub fn to(cpu: u32) -> Self {
        let cpu = cpu as usize;
        let pin = |allowed: &CpuSet| {
            let mut only = CpuSet::new();
            only.set(cpu);
            allowed.is_set(cpu) && sched_setaffinity(None, &only).is_ok()
        };
        Self { before: sched_getaffinity(None).ok().filter(|it| cpu < CpuSet::MAX_CPU && pin(it)) }
    }
}

impl Drop for Pinned {
    fn drop(&mut self) {
        self.before.iter().for_each(|before| _ = sched_setaffinity(None, before));
    }
}

/// Whether a thread goes before all ordinary ones.
pub(crate) fn is_real_time(tid: i32) -> bool {
    // SAFETY: the call takes no pointer.
    let policy = unsafe { libc::sched_getscheduler(tid) } & !libc::SCHED_RESET_ON_FORK;
    matches!(policy, libc::SCHED_FIFO | libc::SCHED_RR | libc::SCHED_DEADLINE)
}

/// Gives this thread, and those that it starts, the policy `SCHED_FIFO` until it drops this.
pub(crate) struct RealTime {
    policy: i32,
    parameters: libc::sched_param,
}

impl RealTime {
    pub fn enter(priority: u8) -> Result<Self> {
        // SAFETY: all zeros is a valid `sched_param`, and each call uses only the one it is given.
        unsafe {
            let mut parameters: libc::sched_param = std::mem::zeroed();
            libc::sched_getparam(0, &raw mut parameters);
            let before = Self { policy: libc::sched_getscheduler(0), parameters };
            parameters.sched_priority = priority.into();
            if libc::sched_setscheduler(0, libc::SCHED_FIFO, &raw const parameters) == 0 {
                return Ok(before);
            }
            let error = std::io::Error::last_os_error();
            Err(Error::io(format_args!("take the real-time priority {priority}"), error).remedy(
                "run as root or raise `ulimit -r`, in a cgroup that may use real time; or leave out -r",
            ))
        }
    }
}

impl Drop for RealTime {
    fn drop(&mut self) {
        // SAFETY: the call only reads the parameters.
        unsafe { libc::sched_setscheduler(0, self.policy, &raw const self.parameters) };
    }
}

/// Lets this thread go before ordinary ones, so that a busy machine does not overflow a ring.
/// Its nice value stays if the user chose one or may not raise it.
pub(crate) fn prefer_this_thread() {
    const NICE: i32 = -15;
    let thread = Some(gettid());
    if rustix::process::getpriority_process(thread) == Ok(0) {
        let _ = rustix::process::setpriority_process(thread, NICE);
    }
    rustix::process::getpriority_process(thread).into_iter().for_each(shorten_slice);
}

/// From Linux 6.12, a thread with a shorter time slice preempts at once when it wakes. Any other
/// waits some milliseconds for its turn, whatever its nice value. This takes no privilege.
fn shorten_slice(nice: i32) {
    const SLICE_NANOSECONDS: u64 = 500_000;
    // SAFETY: all zeros is a valid `sched_attr`, and the call only reads as much as its size says.
    unsafe {
        let mut attr: libc::sched_attr = std::mem::zeroed();
        attr.size = size_of_val(&attr) as u32;
        attr.sched_flags = libc::SCHED_FLAG_KEEP_POLICY as u64;
        (attr.sched_nice, attr.sched_runtime) = (nice, SLICE_NANOSECONDS);
        libc::syscall(libc::SYS_sched_setattr, 0, &raw const attr, 0);
    }
}
