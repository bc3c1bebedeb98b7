//! The threads, names and mappings of processes that are already running.

use std::sync::atomic::{AtomicUsize, Ordering};

use prec_kernel_abi::attr::Flags;
use prec_kernel_abi::record::misc;
use prec_kernel_abi::side_band::{Comm, FileId, Mmap, SideBand, Task};
use zerocopy::IntoBytes;

use super::build_ids::BuildIds;
use super::encoder::Encoder;
use crate::error::Result;
use crate::sys::maps_query::executable_mappings;
use crate::sys::procfs::{self, Mapping, Maps, Stat, StatFile};

/// Fewer processes than this are not worth another thread.
const PROCESSES_PER_THREAD: usize = 256;
const MAX_THREADS: usize = 16;
const BATCH_SIZE: usize = 256 << 10;

/// Gives `write` the records in batches, from several threads. A process's records stay together.
pub(in crate::record) fn describe_processes(
    pids: &[u32],
    encoder: &Encoder,
    with_mappings: bool,
    write: &(impl Fn(Vec<u8>) -> Result<()> + Sync),
) -> Result<()> {
    let next = AtomicUsize::new(0);
    let work = || {
        let mut scanner =
            Scanner { encoder, with_mappings, build_ids: BuildIds::default(), out: Vec::new() };
        // Relaxed: the counter only hands out indices.
        while let Some(&pid) = pids.get(next.fetch_add(1, Ordering::Relaxed)) {
            scanner.process(pid);
            if scanner.out.len() >= BATCH_SIZE {
                write(std::mem::take(&mut scanner.out))?;
            }
        }
        write(scanner.out)
    };
    let cpus = || std::thread::available_parallelism().map_or(1, usize::from);
    let extra_threads = match pids.len() / PROCESSES_PER_THREAD {
        0 => 0,
        wanted => wanted.min(cpus().min(MAX_THREADS) - 1),
    };
    std::thread::scope(|scope| {
        // If a thread cannot start, the others do its share.
        let spawn = |_| std::thread::Builder::new().spawn_scoped(scope, work).ok();
        let others: Vec<_> = (0..extra_threads).filter_map(spawn).collect();
        work()?;
        others.into_iter().try_for_each(|other| {
            other.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        })
    })
}

struct Scanner<'a> {
    encoder: &'a Encoder,
    with_mappings: bool,
    build_ids: BuildIds,
    out: Vec<u8>,
}

impl Scanner<'_> {
    fn process(&mut self, pid: u32) {
        let Some(first) = StatFile::of_process(pid).and_then(|it| it.read()) else { return };
        self.thread(pid, pid, &first);
        // The first thread may have exited, and then shows no mappings.
        let mut live = (!first.exited).then_some(pid);
        if first.thread_count > 1 {
            for tid in procfs::threads_of(pid).map(|thread| thread.tid).filter(|&tid| tid != pid) {
                if let Some(stat) = StatFile::open(tid).and_then(|it| it.read()) {
                    self.thread(pid, tid, &stat);
                    live = live.or((!stat.exited).then_some(tid));
                }
            }
        }
        if let Some(tid) = live.filter(|_| self.with_mappings && !first.is_kernel_thread) {
            if self.encoder.attr.flags.contains(Flags::MMAP_DATA) {
                let maps = Maps::read(tid);
                maps.iter().filter(|it| it.protection != 0).for_each(|it| self.mapping(pid, &it));
            } else {
                executable_mappings(tid, |it| self.mapping(pid, it));
            }
        }
    }

    fn thread(&mut self, pid: u32, tid: u32, stat: &Stat) {
        let parent = if tid == pid { stat.parent_pid } else { pid } as i32;
        let task = Task {
            pid: pid as i32,
            parent_pid: parent,
            tid: tid as i32,
            parent_tid: parent,
            time: 0,
        };
        self.push(&SideBand::Fork { task, synthetic: true });
        self.push(&SideBand::Comm(Comm {
            pid: task.pid,
            tid: task.tid,
            exec: false,
            name: &stat.name,
        }));
        if self.encoder.attr.flags.contains(Flags::NAMESPACES) {
            let links = procfs::namespaces_of(tid);
            self.push(&SideBand::Namespaces {
                pid: task.pid,
                tid: task.tid,
                links: links.as_bytes(),
            });
        }
    }

    fn mapping(&mut self, pid: u32, mapping: &Mapping) {
        let Mapping { start, end, major, minor, inode, path, .. } = *mapping;
        // The kernel's records know no names for anonymous memory.
        let anonymous = path.is_empty() || path.starts_with(b"[anon:");
        let mut mmap = Mmap {
            cpu_mode: misc::USER,
            executable: mapping.is_executable(),
            pid: pid as i32,
            tid: pid as i32,
            start,
            length: end - start,
            file_offset: mapping.file_offset,
            file: FileId::Inode { major, minor, inode, generation: 0 },
            protection: mapping.protection,
            flags: if mapping.shared { libc::MAP_SHARED } else { libc::MAP_PRIVATE } as u32,
            path: if anonymous { b"//anon" } else { path },
        };
        self.build_ids.complete(&mut mmap);
        self.push(&SideBand::Mmap(mmap));
    }

    fn push(&mut self, record: &SideBand) {
        self.encoder.push(record, &mut self.out);
    }
}
