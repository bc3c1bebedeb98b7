//! System calls, the mapped ring, /proc and sysfs. All of the crate's `unsafe` is in here.
#![allow(unsafe_code)]

pub(crate) mod arch;
pub(crate) mod bpf;
pub(crate) mod byte_lock;
pub(crate) mod cgroup;
pub(crate) mod clock;
pub(crate) mod command;
mod cpu_map;
pub(crate) mod descriptor;
pub(crate) mod foreign;
pub(crate) mod heap;
pub(crate) mod host;
pub(crate) mod inode;
pub(crate) mod kernel_image;
pub(crate) mod known_code;
pub(crate) mod libpfm;
pub(crate) mod limits;
pub(crate) mod linking;
pub(crate) mod mapped_file;
pub(crate) mod maps_query;
pub(crate) mod perf_event;
pub(crate) mod poison;
pub(crate) mod prefetch;
pub(crate) mod procfs;
pub(crate) mod ring;
pub(crate) mod scheduling;
pub(crate) mod signal;
pub(crate) mod switch_repeats;
mod thread_map;
pub(crate) mod value_file;

pub use cpu_map::CpuMap;
pub use procfs::Thread;
pub use thread_map::ThreadMap;
