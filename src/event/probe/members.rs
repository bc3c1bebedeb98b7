//! The threads whose hits count.

use std::io;
use std::os::fd::OwnedFd;

use rustc_hash::FxHashSet;

use super::programs::Roster;
use crate::error::{Error, ErrorKind, Result};
use crate::sys::bpf::objects::{Map, MapKind, Program};
use crate::sys::{limits, procfs};

/// The most threads that can be members at once.
const MAX_THREADS: u32 = 1 << 17;
/// After a few lists, every new thread is the child of a member.
const MAX_LISTS: usize = 12;

/// A thread that is a member from the start.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Seed {
    pub tid: u32,
    /// The threads and processes that it starts are members too, with the same slot.
    pub inherits: bool,
    /// Which count its hits go to.
    pub slot: u32,
}

/// Without a roster, every thread is a member.
#[derive(Default)]
pub(crate) struct Members {
    pub(super) roster: Option<Roster>,
    /// The processes that are running already.
    pub(super) running: Vec<u32>,
    /// The only processes with members, if no new ones can have any.
    pub(super) confined_to: Option<Vec<u32>>,
    _hooks: Vec<OwnedFd>,
}

impl Members {
    /// A command that has been forked, from its exec on.
    pub fn of_command(seed: Seed) -> Result<Self> {
        Self::follow(true, || vec![seed]).map(|this| Self { running: Vec::new(), ..this })
    }

    /// `list` gives the threads as of now, and is called until it has no new ones.
    pub fn of_running(list: impl FnMut() -> Vec<Seed>) -> Result<Self> {
        Self::follow(false, list)
    }

    fn follow(waits_for_exec: bool, mut list: impl FnMut() -> Vec<Seed>) -> Result<Self> {
        limits::make_room_for_bpf();
        let namespace = procfs::own_pid_namespace().map_err(refused)?;
        let map = Map::with_wide_keys(MapKind::WholeHash, 8, MAX_THREADS).map_err(refused)?;
        let roster = Roster { map, namespace, waits_for_exec };
        let hook = |(tracepoint, code): (_, Vec<u64>)| Program::hook(tracepoint, &code);
        let hooks = roster.hooks().into_iter().map(hook).collect::<io::Result<_>>();
        let _hooks = hooks.map_err(refused)?;
        let (mut known, mut running, mut is_closed) = (FxHashSet::default(), Vec::new(), true);
        for round in 0..MAX_LISTS {
            let mut seeds = list();
            seeds.retain(|seed| (round == 0 || seed.inherits) && known.insert(seed.tid));
            if seeds.is_empty() {
                break;
            }
            for Seed { tid, inherits, slot } in seeds {
                check_namespace(tid, namespace)?;
                let value = u64::from(slot) << 1 | u64::from(inherits);
                roster.map.insert(u64::from(tid), &value.to_ne_bytes()).map_err(refused)?;
                running.extend(procfs::owner_of(tid));
                is_closed &= !inherits;
            }
        }
        running.sort_unstable();
        running.dedup();
        let confined_to = is_closed.then(|| running.clone());
        Ok(Self { roster: Some(roster), running, confined_to, _hooks })
    }
}

/// The kernel tells a program the ids of only the first namespace and a thread's own.
fn check_namespace(tid: u32, own: Option<(u64, u64)>) -> Result<()> {
    if own.is_none() || procfs::pid_namespace(tid).ok().is_none_or(|it| Some(it) == own) {
        return Ok(());
    }
    let cause = format!("cannot probe thread {tid}: it is in a container within prec's own");
    Err(Error::new(ErrorKind::Unsupported, cause)
        .remedy("run prec on the host, or in that container"))
}

/// For an error of `bpf`.
pub(super) fn refused(error: io::Error) -> Error {
    let code = error.raw_os_error();
    let error = Error::io("load the BPF programs that probes need", error);
    match code {
        Some(libc::EPERM | libc::EACCES) if !limits::has_perf_capability() => Error::new(
            ErrorKind::PermissionDenied,
            "cannot set a probe: that changes running code, so the kernel lets only root do it, whatever kernel.perf_event_paranoid is",
        )
        .remedy("run prec as root, with sudo; in a container, that needs --privileged"),
        Some(libc::EPERM | libc::EACCES) => error.remedy(
            "run as root; check for kernel lockdown or a seccomp filter",
        ),
        _ => error.or_remedy("use a kernel built with CONFIG_BPF_SYSCALL and CONFIG_BPF_EVENTS"),
    }
}
