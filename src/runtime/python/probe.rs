//! The loaded BPF program, and its snapshots until their samples come.

use std::collections::BTreeMap;
use std::io;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::fs::MetadataExt;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, Weak};

use rustc_hash::FxHashMap;
use rustix::event::{PollFd, PollFlags, poll};
use rustix::pipe::{PipeFlags, pipe_with};

use super::layout::Layout;
use super::program::{self, Maps, SEEN_SLOTS, TARGET_SIZE, VARIABLES_SIZE};
use super::snapshot::{Head, Snapshot};
use crate::sys::CpuMap;
use crate::sys::bpf::objects::{Map, MapKind, Program, Queue};
use crate::sys::poison::IgnorePoison;

const MAX_TARGETS: u32 = 1 << 14;
/// A snapshot and its sample are made in one interrupt, at most this many nanoseconds apart.
const NEARNESS: u64 = 500_000;
/// The bytes of snapshots that may wait. Those whose samples were lost are never taken.
const MAX_WAITING: usize = 16 << 20;
/// The inode of the pid namespace whose ids the kernel itself uses.
const FIRST_NAMESPACE: u64 = 0xefff_fffc;

/// Who is told of a process's new code, to read its names before it is freed.
pub(super) trait Learner: Send + Sync {
    fn learn(&self, snapshot: Snapshot);
}

pub(super) struct Probe {
    pub program: Program,
    targets: Map,
    namespace: Option<(u64, u64)>,
    /// By process id, with the serial number of their [`Watch`].
    learners: Mutex<FxHashMap<u32, (u64, Weak<dyn Learner>)>>,
    serials: AtomicU64,
    inbox: Mutex<Inbox>,
    /// The thread that empties the queue ends when this closes.
    _lifeline: OwnedFd,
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
        let namespace = Some(namespace_of("self")?).filter(|it| it.1 != FIRST_NAMESPACE);
        let code = program::assemble(&maps, namespace);
        let program = Program::load("prec_python", &code.instructions, &code.functions)?;
        let (end, _lifeline) = pipe_with(PipeFlags::CLOEXEC)?;
        let signal = queue.as_fd().try_clone_to_owned()?;
        let inbox = Mutex::new(Inbox { queue, waiting: BTreeMap::new(), size: 0 });
        let (learners, serials) = Default::default();
        let probe =
            Arc::new(Self { program, targets, namespace, learners, serials, inbox, _lifeline });
        let weak = Arc::downgrade(&probe);
        std::thread::Builder::new().name("prec-python".into()).spawn(move || {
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
        if self.namespace.is_some() && self.namespace != Some(namespace_of(&pid.to_string())?) {
            return Err(io::Error::other("it is in a container within prec's own"));
        }
        let serial = self.serials.fetch_add(1, Ordering::Relaxed);
        let mut learners = self.learners.lock().ignore_poison();
        self.targets.insert(pid, &program::target(runtime, serial, layout))?;
        learners.insert(pid, (serial, learner));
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
            let learner = self.learners.lock().ignore_poison().get(&pid).map(|it| it.1.clone());
            learner.and_then(|it| it.upgrade()).inspect(|it| it.learn(snapshot));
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
        let mut learners = self.probe.learners.lock().ignore_poison();
        // After an exec, the id can have a newer watch.
        if learners.get(&self.pid).is_some_and(|it| it.0 == self.serial) {
            learners.remove(&self.pid);
            // It fails only for a key that is not there.
            let _ = self.probe.targets.remove(self.pid);
        }
    }
}

fn namespace_of(process: &str) -> io::Result<(u64, u64)> {
    std::fs::metadata(format!("/proc/{process}/ns/pid")).map(|it| (it.dev(), it.ino()))
}
