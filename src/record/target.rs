//! What to record or count.

use crate::error::{Error, ErrorKind, Result};
use crate::sys::procfs::{self, StatFile};
use crate::sys::{CpuMap, Thread, ThreadMap};

/// How often to try a group whose member is refused. When a thread starts another, the kernel can
/// swap their events, and the leader then no longer belongs to the thread that it was opened on.
pub(crate) const GROUP_ATTEMPTS: usize = 10;

/// Which threads to watch, and on which CPUs.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Target {
    pub(crate) tasks: Tasks,
    /// All that are online, if not given.
    pub(crate) cpus: Option<CpuMap>,
    /// Whether to follow new threads and processes. By default, named threads alone do not.
    pub(crate) inherit: Option<bool>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Tasks {
    All,
    /// The command that is run, from its exec.
    Command,
    Named {
        pids: Vec<u32>,
        tids: Vec<u32>,
    },
    /// Every process of a user.
    User(u32),
}

impl Target {
    /// Everything that runs.
    pub fn system() -> Self {
        Self::of(Tasks::All)
    }

    /// Every thread of these processes, and the threads and processes that they start later.
    pub fn processes(pids: impl IntoIterator<Item = u32>) -> Self {
        Self::of(Tasks::Named { pids: pids.into_iter().collect(), tids: Vec::new() })
    }

    /// Exactly these threads.
    pub fn threads(tids: impl IntoIterator<Item = u32>) -> Self {
        Self::of(Tasks::Named { pids: Vec::new(), tids: tids.into_iter().collect() })
    }

    /// Narrows the target to the time that it spends on these CPUs.
    #[must_use]
    pub fn on_cpus(self, cpus: CpuMap) -> Self {
        Self { cpus: Some(cpus), ..self }
    }

    pub(crate) fn of(tasks: Tasks) -> Self {
        Self { tasks, cpus: None, inherit: None }
    }

    /// The CPUs that were asked for, which must be online, or else all that are.
    pub(crate) fn online_cpus(&self) -> Result<CpuMap> {
        let online = CpuMap::online()?;
        let Some(cpus) = &self.cpus else { return Ok(online) };
        if cpus.is_empty() {
            return Err(
                Error::usage("the list of CPUs is empty").remedy("write a list such as 0,2-3")
            );
        }
        match cpus.iter().find(|&cpu| !online.contains(cpu)) {
            None => Ok(cpus.clone()),
            Some(cpu) => Err(Error::new(
                ErrorKind::NotFound,
                format!("CPU {cpu} is offline or does not exist"),
            )
            .remedy(format!("choose from the online CPUs: {online}"))),
        }
    }

    /// Checks that everything named exists, and starts to watch for its end.
    /// Gives `None` for a target that is not made of running threads.
    pub(crate) fn find(&self) -> Result<Option<Running>> {
        let (pids, named_threads) = match &self.tasks {
            Tasks::All | Tasks::Command => return Ok(None),
            Tasks::Named { pids, tids } if pids.is_empty() && tids.is_empty() => {
                return Err(Error::usage("the list of processes or threads is empty")
                    .remedy("give at least one id"));
            }
            Tasks::Named { pids, tids } => {
                let threads = ThreadMap::of_processes(pids.iter().copied())?;
                (
                    threads.iter().map(|thread| thread.pid).collect(),
                    ThreadMap::of_threads(tids.iter().copied())?,
                )
            }
            Tasks::User(user) => (processes_of(*user)?, ThreadMap::default()),
        };
        let mut pids: Vec<u32> = pids;
        pids.dedup();
        let processes = pids.iter().filter_map(|&pid| StatFile::open(pid)).map(Awaited::Process);
        let threads = named_threads.iter().filter_map(|thread| StatFile::open(thread.tid));
        let alive = processes.chain(threads.map(Awaited::Thread)).collect();
        Ok(Some(Running { pids, named_threads, inherit: self.inherit, alive }))
    }
}

fn processes_of(user: u32) -> Result<Vec<u32>> {
    let is_wanted = |&pid: &u32| procfs::user_of(pid) == Some(user) && pid != std::process::id();
    let pids: Vec<_> = procfs::processes().into_iter().filter(is_wanted).collect();
    if pids.is_empty() {
        return Err(Error::new(ErrorKind::NotFound, format!("user {user} has no processes"))
            .remedy("start one first, or use -a"));
    }
    Ok(pids)
}

/// A target's running processes and threads.
#[derive(Debug)]
pub(crate) struct Running {
    pids: Vec<u32>,
    named_threads: ThreadMap,
    inherit: Option<bool>,
    /// Those not yet seen to exit.
    alive: Vec<Awaited>,
}

#[derive(Debug)]
enum Awaited {
    Process(StatFile),
    Thread(StatFile),
}

impl Awaited {
    fn is_alive(&self) -> bool {
        match self {
            Self::Process(file) => file.read().is_some_and(|stat| stat.is_process_alive()),
            Self::Thread(file) => file.read().is_some_and(|stat| !stat.exited),
        }
    }
}

impl Running {
    /// The threads to open events on, as of now, each with whether its events are inherited.
    pub fn threads(&self) -> Vec<(Thread, bool)> {
        let whole = self.pids.iter().flat_map(|&pid| procfs::threads_of(pid));
        let single = self.named_threads.iter().filter(|thread| !self.pids.contains(&thread.pid));
        let whole = whole.map(|thread| (thread, self.inherit.unwrap_or(true)));
        whole.chain(single.map(|thread| (thread, self.inherit.unwrap_or(false)))).collect()
    }

    /// Adds the descendants of the processes, as of now. Their exits are not waited for.
    pub fn add_descendants(&mut self) {
        self.pids = procfs::families(std::mem::take(&mut self.pids), |_, _| true);
    }

    /// The processes that the threads are in.
    pub fn processes(&self) -> Vec<u32> {
        let mut pids = self.pids.clone();
        pids.extend(self.named_threads.iter().map(|thread| thread.pid));
        pids.sort_unstable();
        pids.dedup();
        pids
    }

    /// Every thread of [`Self::processes`], as of now.
    pub fn all_threads(&self) -> Vec<Thread> {
        self.processes().into_iter().flat_map(procfs::threads_of).collect()
    }

    pub fn all_exited(&mut self) -> bool {
        // One survivor settles it, so a call usually costs one read.
        while self.alive.pop_if(|it| !it.is_alive()).is_some() {}
        self.alive.is_empty()
    }
}
