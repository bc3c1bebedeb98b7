//! The loaded BPF program, and its snapshots until their samples come.

use std::collections::BTreeMap;
use std::io;
use std::os::fd::{AsFd, OwnedFd};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, Weak};

use rustc_hash::FxHashMap;
use rustix::event::{PollFd, PollFlags, poll};
use rustix::pipe::{PipeFlags, pipe_with};

use super::layout::Layout;
use super::program::{self, Maps, SEEN_SLOTS, TARGET_SIZE, VARIABLES_SIZE};
use super::snapshot::{Head, Snapshot};
use crate::sys::bpf::objects::{Map, MapKind, Program, Queue};
use crate::sys::poison::IgnorePoison;
use crate::sys::{CpuMap, procfs, scheduling};

const MAX_TARGETS: u32 = 1 << 14;
/// A snapshot and its sample are made in one interrupt, at most this many nanoseconds apart.
const NEARNESS: u64 = 500_000;
/// The bytes of snapshots that may wait. Those whose samples were lost are never taken.
const MAX_WAITING: usize = 16 << 20;

/// Who is told of a process's new code, to read its names before it is freed.
pub(super) trait Learner: Send + Sync {
    fn learn(&self, snapshot: Snapshot);
}

pub(super) struct Probe {
    pub program: Program,
    targets: Map,
    namespace: Option<(u64, u64)>,
    /// By process id. Around an exec, one can have several, of which the program knows the last.
    watched: Mutex<FxHashMap<u32, Vec<Watched>>>,
    serials: AtomicU64,
    inbox: Mutex<Inbox>,
    /// The thread that empties the queue ends when this closes.
    _lifeline: OwnedFd,
}

struct Watched {
    serial: u64,
    target: Vec<u8>,
    learner: Weak<dyn Learner>,
}

struct Inbox {
    queue: Queue,
    /// By time and task.
    waiting: BTreeMap<(u64, u64), Vec<u8>>,
    size: usize,
}

/// The program reads a process for as long as this lives.
pub(super) struct Watch {
    probe: Arc<Probe>,
    pid: u32,
    serial: u64,
}

impl Probe {
    pub fn load() -> io::Result<Arc<Self>> {
        let cpus = CpuMap::online().map_or(1, |it| it.len());
        let size = (cpus << 17).next_power_of_two().clamp(1 << 20, 32 << 20);
        let targets = Map::new(MapKind::Hash, TARGET_SIZE, MAX_TARGETS)?;
        let queue = Queue::new(size)?;
        let maps = Maps {
            targets: &targets,
            variables: &Map::new(MapKind::ArrayPerCpu, VARIABLES_SIZE, 1)?,
            seen: &Map::new(MapKind::Array, 8, SEEN_SLOTS)?,
            queue: &queue,
            watermark: size as i32 / 4,
        };
        let namespace = procfs::own_pid_namespace()?;
        let code = program::assemble(&maps, namespace);
        let program = Program::load("prec_python", &code.instructions, &code.functions)?;
        let (end, _lifeline) = pipe_with(PipeFlags::CLOEXEC)?;
        let signal = queue.as_fd().try_clone_to_owned()?;
        let inbox = Mutex::new(Inbox { queue, waiting: BTreeMap::new(), size: 0 });
        let (watched, serials) = Default::default();
        let probe =
            Arc::new(Self { program, targets, namespace, watched, serials, inbox, _lifeline });
        let weak = Arc::downgrade(&probe);
        std::thread::Builder::new().name("prec-python".into()).spawn(move || {
            scheduling::prefer_this_thread();
            while let Some(()) = weak.upgrade().map(|probe| probe.collect()) {
                // A signal only ends the wait early.
                let _ = poll(&mut [&signal, &end].map(|it| PollFd::new(it, PollFlags::IN)), None);
            }
        })?;
        Ok(probe)
    }

    pub fn watch(
        self: &Arc<Self>,
        pid: u32,
        runtime: u64,
        layout: &Layout,
        learner: Weak<dyn Learner>,
    ) -> io::Result<Watch> {
        // The kernel tells a program the ids of only the first namespace and a process's own.
        if self.namespace.is_some() && self.namespace != Some(procfs::pid_namespace(pid)?) {
            return Err(io::Error::other("it is in a container within prec's own"));
        }
        let serial = self.serials.fetch_add(1, Ordering::Relaxed);
        let target = program::target(runtime, serial, layout);
        let mut watched = self.watched.lock().ignore_poison();
        self.targets.insert(pid, &target)?;
        watched.entry(pid).or_default().push(Watched { serial, target, learner });
        Ok(Watch { probe: Arc::clone(self), pid, serial })
    }

    fn take(&self, task: u64, time: u64, stack_pointer: u64) -> Option<Vec<u8>> {
        self.collect();
        let mut inbox = self.inbox.lock().ignore_poison();
        let near = (time.saturating_sub(NEARNESS), 0)..(time.saturating_add(NEARNESS), 0);
        let own = inbox.waiting.range(near).filter(|(key, _)| key.1 == task);
        let (&key, bytes) = own.min_by_key(|(key, _)| key.0.abs_diff(time))?;
        if Snapshot::new(bytes)?.get(Head::StackPointer) != stack_pointer {
            return None;
        }
        inbox.size -= bytes.len();
        inbox.waiting.remove(&key)
    }

    fn collect(&self) {
        let mut lessons = Vec::new();
        {
            let Inbox { queue, waiting, size } = &mut *self.inbox.lock().ignore_poison();
            queue.drain(|bytes| {
                let Some(snapshot) = Snapshot::new(bytes) else { return };
                lessons.extend((snapshot.get(Head::HasNewCode) != 0).then(|| bytes.to_vec()));
                let key = (snapshot.get(Head::Time), snapshot.get(Head::Task));
                *size += bytes.len();
                *size -= waiting.insert(key, bytes.to_vec()).map_or(0, |it| it.len());
            });
            while *size > MAX_WAITING
                && let Some((_, oldest)) = waiting.pop_first()
            {
                *size -= oldest.len();
            }
        }
        for snapshot in lessons.iter().filter_map(|bytes| Snapshot::new(bytes)) {
            let pid = (snapshot.get(Head::Task) >> 32) as u32;
            let learners: Vec<_> = {
                let watched = self.watched.lock().ignore_poison();
                watched.get(&pid).into_iter().flatten().map(|it| it.learner.clone()).collect()
            };
            learners.iter().filter_map(Weak::upgrade).for_each(|it| it.learn(snapshot));
        }
    }
}

impl Watch {
    /// The snapshot that goes with a sample, whose time is that of the monotonic clock.
    pub fn take(&self, tid: u32, time: u64, stack_pointer: u64) -> Option<Vec<u8>> {
        self.probe.take(u64::from(self.pid) << 32 | u64::from(tid), time, stack_pointer)
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        let mut watched = self.probe.watched.lock().ignore_poison();
        let own = watched.entry(self.pid).or_default();
        own.retain(|it| it.serial != self.serial);
        // After a failure, samples are marked, or snapshots are made that nobody takes.
        let _ = match own.last() {
            Some(other) => self.probe.targets.insert(self.pid, &other.target),
            None => {
                watched.remove(&self.pid);
                self.probe.targets.remove(self.pid)
            }
        };
    }
}
