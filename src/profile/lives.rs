//! When threads began and ended, and what they ran. An exec ends one life and begins another.

use prec_kernel_abi::record::misc;
use prec_kernel_abi::side_band::{BuildId, Comm, Mmap, SideBand};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::data::read::Recording;
use crate::sample::Machine;

#[derive(Clone, Debug)]
pub(crate) struct Life {
    /// 0 if it was there before the recording.
    pub start: u64,
    pub end: Option<u64>,
    /// The last time at which the id still means this life.
    last: u64,
    /// The name that it had at its end.
    pub name: String,
    /// The executable's build id, once one is mapped. Only a process's main thread has one.
    pub program: Option<Option<BuildId>>,
}

static UNKNOWN: Life =
    Life { start: 0, end: None, last: u64::MAX, name: String::new(), program: None };

/// By thread id, oldest first. The first starts at 0.
#[derive(Debug, Default)]
pub(crate) struct Lives(FxHashMap<i32, Vec<Life>>);

impl Lives {
    /// Keeps only those of `tids`.
    pub(super) fn of(
        recording: &Recording,
        machine: &Machine,
        tids: impl Iterator<Item = i32>,
    ) -> Self {
        let mut this = Self::default();
        for (record, identity) in recording.side_band() {
            match (SideBand::decode(record).ok().flatten(), identity.time) {
                (Some(SideBand::Fork { task, synthetic: false }), time @ 1..) => {
                    let program = this.at(task.parent_pid, None).program;
                    this.begin(task.tid, time).program = program.filter(|_| task.pid == task.tid);
                }
                (Some(SideBand::Comm(Comm { tid, exec: true, .. })), time @ 1..) => {
                    this.begin(tid, time);
                }
                (Some(SideBand::Exit(task)), time @ 1..) => this.latest(task.tid).end = Some(time),
                // An exec maps the program first, and /proc lists it first.
                (
                    Some(SideBand::Mmap(Mmap {
                        cpu_mode: misc::USER,
                        executable: true,
                        pid,
                        path,
                        file,
                        ..
                    })),
                    _,
                ) if path.starts_with(b"/") && !path.starts_with(b"//") => {
                    this.latest(pid).program.get_or_insert_with(|| machine.build_id(path, file));
                }
                _ => {}
            }
        }
        // An empty profile is shown as the task -1.
        let named = |tid| {
            let mut lives = this.0.remove(&tid).unwrap_or_else(|| vec![UNKNOWN.clone()]);
            lives.iter_mut().for_each(|life| life.name = machine.thread_name(tid, life.last));
            (tid, lives)
        };
        Self(tids.chain([-1]).collect::<FxHashSet<_>>().into_iter().map(named).collect())
    }

    /// A sample with no time belongs to the latest.
    #[inline]
    pub fn at(&self, tid: i32, time: Option<u64>) -> &Life {
        let lives = self.0.get(&tid).map_or(&[][..], Vec::as_slice);
        let begun = lives.partition_point(|life| life.start <= time.unwrap_or(u64::MAX));
        lives[..begun].last().unwrap_or(&UNKNOWN)
    }

    fn latest(&mut self, tid: i32) -> &mut Life {
        let lives = self.0.entry(tid).or_insert_with(|| vec![UNKNOWN.clone()]);
        let last = lives.len() - 1;
        &mut lives[last]
    }

    fn begin(&mut self, tid: i32, time: u64) -> &mut Life {
        let before = self.latest(tid);
        before.last = time - 1;
        before.end.get_or_insert(time);
        self.0.entry(tid).or_default().push(Life { start: time, ..UNKNOWN.clone() });
        self.latest(tid)
    }
}
