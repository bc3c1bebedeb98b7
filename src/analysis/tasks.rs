//! The threads of a recording, each under the one that started it.

use prec_kernel_abi::side_band::SideBand;
use rustc_hash::FxHashMap;

use crate::data::read::Recording;

#[derive(Default)]
pub(crate) struct TaskLine {
    pub pid: i32,
    pub tid: i32,
    /// The thread that started it, if that is known.
    pub parent: Option<i32>,
    /// The last that it had.
    pub name: Vec<u8>,
    pub depth: usize,
    children: Vec<usize>,
}

#[derive(Default)]
struct Family {
    /// A parent is before its children.
    tasks: Vec<TaskLine>,
    /// An id can be used again, by another task.
    latest: FxHashMap<i32, usize>,
}

impl Family {
    fn add(&mut self, task: TaskLine) -> usize {
        self.latest.insert(task.tid, self.tasks.len());
        self.tasks.push(task);
        self.tasks.len() - 1
    }

    fn find(&mut self, pid: i32, tid: i32) -> usize {
        self.latest.get(&tid).copied().unwrap_or_else(|| {
            let name = if tid == 0 { "swapper".to_owned() } else { format!(":{tid}") };
            self.add(TaskLine { pid, tid, name: name.into(), ..TaskLine::default() })
        })
    }
}

/// Each task is followed by those that it started.
pub(crate) fn task_tree(recording: &Recording) -> Vec<TaskLine> {
    let mut family = Family::default();
    family.find(0, 0);
    for (record, _) in recording.side_band() {
        match SideBand::decode(record).ok().flatten() {
            Some(SideBand::Mmap(mmap)) if mmap.pid >= 0 => _ = family.find(mmap.pid, mmap.tid),
            Some(SideBand::Comm(comm)) => {
                let index = family.find(comm.pid, comm.tid);
                family.tasks[index].name = comm.name.into();
            }
            Some(SideBand::Fork { task, .. }) => {
                let parent = family.find(task.parent_pid, task.parent_tid);
                let child = family.add(TaskLine {
                    pid: task.pid,
                    tid: task.tid,
                    parent: Some(task.parent_tid),
                    name: family.tasks[parent].name.clone(),
                    depth: family.tasks[parent].depth + 1,
                    children: Vec::new(),
                });
                family.tasks[parent].children.push(child);
            }
            _ => {}
        }
    }
    let (mut tasks, mut lines) = (family.tasks, Vec::new());
    let mut pending: Vec<_> = (0..tasks.len()).rev().filter(|&it| tasks[it].depth == 0).collect();
    while let Some(index) = pending.pop() {
        pending.extend(tasks[index].children.iter().rev());
        lines.push(std::mem::take(&mut tasks[index]));
    }
    lines
}
