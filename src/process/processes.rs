//! The table of processes that side-band records build.

use std::collections::BTreeSet;
use std::sync::{Arc, OnceLock};

use prec_kernel_abi::record::{Record, misc, record_type};
use prec_kernel_abi::side_band::{Comm, FileId, Mmap, SideBand, Task};
use prec_kernel_abi::{Cursor, until_nul};
use rustc_hash::{FxHashMap, FxHashSet};

use super::mapping::{self, Object, ObjectKind, Objects, Use};
use super::names::StoredNames;
use super::space::AddressSpace;
use super::timeline::{During, Timeline};
use crate::sys::procfs;

/// A thread's name, which need not be UTF-8.
pub(crate) type Name = Arc<[u8]>;

#[derive(Default)]
struct ThreadHistory {
    pid: i32,
    names: Timeline<Option<Name>>,
    /// When it last showed that it was alive.
    seen: u64,
    exited: Option<u64>,
}

#[derive(Default)]
struct ProcessHistory {
    spaces: Timeline<AddressSpace>,
    last_fork: u64,
    last_exec: u64,
    /// When the first program that generated code started. Zero is before any record.
    jit_started: Option<u64>,
    jitdump: Option<Arc<Object>>,
}

/// Everything that side-band records say about the tasks and the kernel of one machine.
#[derive(Default)]
pub(crate) struct Processes {
    threads: FxHashMap<i32, ThreadHistory>,
    processes: FxHashMap<i32, ProcessHistory>,
    kernel: Timeline<AddressSpace>,
    objects: Objects,
    pub names: StoredNames,
    empty: AddressSpace,
    /// The source of address spaces' versions.
    revision: u64,
    /// By object id. It is built when first asked for after a change.
    current_uses: OnceLock<FxHashMap<u64, Vec<Use>>>,
}

/// A thread at one time.
pub(crate) struct Snapshot<'a> {
    pub name: Name,
    pub user: &'a AddressSpace,
    pub kernel: &'a AddressSpace,
    pub names: &'a StoredNames,
    /// When all of this holds, until the next [`Processes::apply`].
    pub during: During,
}

impl Processes {
    /// Takes in a record. One without a time has time 0. One that is older than the last for
    /// the same task takes effect when that one did.
    pub fn apply(&mut self, time: u64, record: &SideBand) {
        self.revision += 1;
        self.current_uses.take();
        match record {
            SideBand::Mmap(mmap) => {
                if let Some(kind) = mapping::kind_of(mmap) {
                    self.map(time, mmap, kind);
                }
            }
            SideBand::Comm(comm) => self.rename(time, comm),
            SideBand::Fork { task, synthetic } => self.fork(time, task, *synthetic),
            SideBand::Exit(task) => {
                // The kernel still samples a task after this, so all of it stays.
                self.threads.entry(task.tid).and_modify(|thread| thread.exited = Some(time));
            }
            _ => {}
        }
    }

    /// Takes in a record of any type. One that says nothing of processes, or is damaged, is ignored.
    pub fn apply_record(&mut self, record: Record, time: u64) {
        const UNREGISTER: u16 = 1;
        if let Ok(Some(side_band)) = SideBand::decode(record) {
            self.apply(time, &side_band);
        } else if record.header.record_type == record_type::PADDING {
            self.names.apply(record);
        } else if record.header.record_type == record_type::KSYMBOL {
            let cursor = &mut Cursor::new(record.body());
            if let (Ok(start), Ok(length), Ok([_, flags])) =
                (cursor.read(), cursor.read::<u32>(), cursor.read::<[u16; 2]>())
                && flags & UNREGISTER == 0
            {
                self.add_kernel_function(time, start, length.into(), until_nul(cursor.rest()));
            }
        }
    }

    /// Takes in a function that the kernel generated (`PERF_RECORD_KSYMBOL`).
    pub fn add_kernel_function(&mut self, time: u64, start: u64, length: u64, name: &[u8]) {
        self.revision += 1;
        let mmap = Mmap {
            cpu_mode: misc::KERNEL,
            executable: true,
            pid: -1,
            tid: -1,
            start,
            length,
            file_offset: 0,
            file: FileId::None,
            protection: 0,
            flags: 0,
            path: name,
        };
        self.map(time, &mmap, ObjectKind::Generated);
    }

    pub fn at(&self, pid: i32, tid: i32, time: u64) -> Snapshot<'_> {
        let mut during = During::ALWAYS;
        let name = self.threads.get(&tid).and_then(|thread| thread.names.at(time, &mut during));
        let user = self.processes.get(&pid).and_then(|it| it.spaces.at(time, &mut during));
        let kernel = self.kernel.at(time, &mut during);
        Snapshot {
            name: name.cloned().flatten().unwrap_or_else(|| default_name(tid)),
            user: user.unwrap_or(&self.empty),
            kernel: kernel.unwrap_or(&self.empty),
            names: &self.names,
            during,
        }
    }

    /// The processes that have an object mapped and still run here, the highest id first.
    pub fn current_uses(&self, object: &Object) -> &[Use] {
        let all = self.current_uses.get_or_init(|| {
            let running = self.threads.values().filter(|thread| thread.exited.is_none());
            let pids: BTreeSet<i32> = running.map(|thread| thread.pid).collect();
            let mut all = FxHashMap::<_, Vec<_>>::default();
            for &pid in pids.iter().rev().filter(|&&pid| procfs::is_process_alive(pid as u32)) {
                for mapping in self.at(pid, pid, u64::MAX).user.mappings() {
                    let range = mapping.start..mapping.end;
                    all.entry(mapping.object.id).or_default().push(Use { pid, range });
                }
            }
            all
        });
        all.get(&object.id).map_or(&[], Vec::as_slice)
    }

    /// Everything that is mapped at any time that is not forgotten.
    pub fn objects(&self) -> impl Iterator<Item = &Arc<Object>> {
        self.objects.all()
    }

    /// Whether a process has been seen, and is not forgotten.
    pub fn knows(&self, pid: i32) -> bool {
        self.processes.contains_key(&pid)
    }

    /// The processes that generated code, each with the time at which its program started if the
    /// records tell.
    pub fn jit_processes(&self) -> impl Iterator<Item = (i32, Option<u64>)> {
        let all = self.processes.iter().filter_map(|(&pid, it)| Some((pid, it.jit_started?)));
        all.map(|(pid, started)| (pid, (started != 0).then_some(started)))
    }

    /// The `jit-N.dump` that describes some anonymous code.
    pub fn jitdump_of(&self, object: &Object) -> Option<&Object> {
        let process = self.processes.get(&object.first_use.pid)?;
        process.jitdump.as_deref().filter(|_| object.kind == ObjectKind::Anonymous)
    }

    /// Frees what only questions about times before `time` need.
    pub fn forget_before(&mut self, time: u64) {
        let processes = &self.processes;
        self.threads.retain(|&tid, thread| {
            thread.names.forget_before(time);
            // A thread that execs takes over the process's id, and its own ends with no record.
            let exec = processes.get(&thread.pid).map(|process| process.last_exec);
            let replaced = exec.filter(|&exec| tid != thread.pid && exec > thread.seen);
            thread.exited.or(replaced).is_none_or(|end| end >= time)
        });
        let alive: FxHashSet<i32> = self.threads.values().map(|thread| thread.pid).collect();
        self.processes.retain(|pid, process| {
            process.spaces.forget_before(time);
            alive.contains(pid)
        });
        self.kernel.forget_before(time);
        self.objects.forget_unused();
    }

    /// How many threads, processes and objects are held.
    #[cfg(test)]
    pub(super) fn sizes(&self) -> (usize, usize, usize) {
        (self.threads.len(), self.processes.len(), self.objects.len())
    }

    fn living_thread(&mut self, pid: i32, tid: i32, time: u64) -> &mut ThreadHistory {
        let thread = self.threads.entry(tid).or_default();
        (thread.pid, thread.seen) = (pid, thread.seen.max(time));
        thread.exited.take_if(|exited| *exited <= time);
        thread
    }

    fn map(&mut self, time: u64, mmap: &Mmap, kind: ObjectKind) {
        let Some(mapping) = self.objects.mapping(mmap, kind) else { return };
        let spaces = if mmap.cpu_mode == misc::KERNEL {
            &mut self.kernel
        } else {
            self.living_thread(mmap.pid, mmap.tid, time);
            let process = self.processes.entry(mmap.pid).or_default();
            if mapping::is_jitdump(mmap.path) {
                process.jitdump = Some(mapping.object.clone());
            } else if mapping.is_code(ObjectKind::Anonymous) {
                process.jit_started.get_or_insert(process.last_exec.max(process.last_fork));
            }
            &mut process.spaces
        };
        if !spaces.latest().is_some_and(|space| space.has(&mapping)) {
            spaces.change(time).map(mapping, self.revision);
        }
    }

    fn rename(&mut self, time: u64, comm: &Comm) {
        self.living_thread(comm.pid, comm.tid, time).set_name(time, Some(comm.name.into()));
        // With no time, samples of both programs have to share one address space.
        if comm.exec && time != 0 {
            let process = self.processes.entry(comm.pid).or_default();
            process.last_exec = time;
            process.spaces.change(time).exec(self.revision);
        }
    }

    fn fork(&mut self, time: u64, task: &Task, synthetic: bool) {
        // A parent in another process than the record says is a stale user of the same id.
        let parent = self.threads.get(&task.parent_tid).filter(|it| it.pid == task.parent_pid);
        let name = parent.and_then(|parent| parent.names.at(time, &mut { During::ALWAYS }));
        let idle = (task.parent_tid == 0).then(|| default_name(0));
        let name = name.cloned().flatten().or(idle);
        let thread = self.living_thread(task.pid, task.tid, time);
        if !synthetic || thread.names.latest().is_none() {
            thread.set_name(time, name);
        }
        if task.pid != task.parent_pid && task.pid == task.tid && !synthetic {
            let space = self.at(task.parent_pid, task.parent_tid, time).user.forked(self.revision);
            let process = self.processes.entry(task.pid).or_default();
            process.last_fork = time;
            *process.spaces.change(time) = space;
        }
    }
}

impl ThreadHistory {
    fn set_name(&mut self, time: u64, name: Option<Name>) {
        if self.names.latest() != Some(&name) {
            *self.names.change(time) = name;
        }
    }
}

/// What perf calls a thread that no record has named.
fn default_name(tid: i32) -> Name {
    if tid == 0 { b"swapper"[..].into() } else { format!(":{tid}").as_bytes().into() }
}
