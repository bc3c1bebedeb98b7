//! Which thread an id stands for, as the recording goes by.

use prec_kernel_abi::side_band::{Comm, Task};
use rustc_hash::FxHashMap;

use crate::process::Name;

/// A thread's place among all. Unlike its id, it is never used again.
pub(super) type ThreadNumber = usize;

#[derive(Clone, Debug, Default)]
pub(crate) struct Thread {
    /// It is 0 for the idle task, of which each CPU has its own.
    pub tid: i32,
    pub pid: Option<i32>,
    /// The thread that started it.
    pub parent: Option<i32>,
    /// The latest so far.
    pub name: Option<Name>,
    pub has_exited: bool,
    /// Its id is the machine's, and may stand for another thread in the recorder's pid namespace.
    pub is_outside: bool,
}

impl Thread {
    pub fn is_idle(&self) -> bool {
        self.tid == 0
    }

    /// perf calls a thread that nothing has named by its id.
    pub fn name_or_id(&self) -> Name {
        self.name.clone().unwrap_or_else(|| format!(":{}", self.tid).as_bytes().into())
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Id {
    /// As the recorder saw it.
    Tid(i32),
    /// That of a thread outside the recorder's pid namespace.
    Outer(i32),
    /// A CPU's idle task.
    Idle(u32),
}

/// Every thread that has been met, each with a `T`.
#[derive(Default)]
pub(super) struct Threads<T> {
    pub all: Vec<(Thread, T)>,
    latest: FxHashMap<Id, ThreadNumber>,
}

impl<T: Default> Threads<T> {
    #[inline]
    pub fn find(&mut self, id: Id) -> ThreadNumber {
        self.known(id).unwrap_or_else(|| self.add(id))
    }

    #[inline]
    pub fn known(&self, id: Id) -> Option<ThreadNumber> {
        self.latest.get(&id).copied()
    }

    #[cold]
    fn add(&mut self, id: Id) -> ThreadNumber {
        let thread = match id {
            Id::Tid(tid) => Thread { tid, ..Thread::default() },
            Id::Outer(tid) => {
                let name = Some(b"(outside)"[..].into());
                Thread { tid, name, is_outside: true, ..Thread::default() }
            }
            Id::Idle(_) => Thread { pid: Some(0), ..Thread::default() },
        };
        self.latest.insert(id, self.all.len());
        self.all.push((thread, T::default()));
        self.all.len() - 1
    }

    pub fn rename(&mut self, comm: &Comm) -> ThreadNumber {
        let number = self.find(Id::Tid(comm.tid));
        let thread = &mut self.all[number].0;
        (thread.pid, thread.name) = (Some(comm.pid), Some(comm.name.into()));
        number
    }

    /// A made-up record describes a thread that was there before the recording.
    pub fn fork(&mut self, task: &Task, is_made_up: bool) -> ThreadNumber {
        let id = Id::Tid(task.tid);
        let parent = self.known(Id::Tid(task.parent_tid));
        let name = parent.and_then(|parent| self.all[parent].0.name.clone());
        let number = if is_made_up { self.find(id) } else { self.add(id) };
        let thread = &mut self.all[number].0;
        (thread.pid, thread.parent) = (Some(task.pid), Some(task.parent_tid));
        thread.name = thread.name.take().or(name);
        number
    }
}
