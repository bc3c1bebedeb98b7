//! The kernel's settings and this process's limits, as far as they bear on perf events.

use std::sync::OnceLock;

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use rustix::thread::{CapabilitySet, capabilities};

use super::{host, value_file};

/// The value of the sysctl `kernel.NAME`.
pub(crate) fn kernel_setting(name: &str) -> Option<i64> {
    value_file::read(format!("/proc/sys/kernel/{name}"))
}

/// Whether this process is exempt from `perf_event_paranoid`, up to level 2.
pub(crate) fn has_perf_capability() -> bool {
    has_any_of(CapabilitySet::PERFMON | CapabilitySet::SYS_ADMIN)
}

fn has_any_of(wanted: CapabilitySet) -> bool {
    capabilities(None).is_ok_and(|sets| sets.effective.intersects(wanted)) && !in_user_namespace()
}

/// As in a rootless container. Capabilities held there count for nothing with perf events.
pub(crate) fn in_user_namespace() -> bool {
    std::fs::read_to_string("/proc/self/uid_map")
        .is_ok_and(|map| !map.split_whitespace().eq(["0", "0", "4294967295"]))
}

/// Whether this process may read the mappings of other users' processes.
pub(crate) fn sees_all_mappings() -> bool {
    // A security module can hide init alone, even from root.
    has_any_of(CapabilitySet::SYS_PTRACE) || std::fs::File::open("/proc/1/maps").is_ok()
}

/// `RLIMIT_MEMLOCK` in bytes, if there is a limit.
pub(crate) fn locked_memory() -> Option<u64> {
    getrlimit(Resource::Memlock).current
}

/// Before Linux 5.11, even root's BPF maps count as locked memory, but root may lift the limit.
pub(crate) fn make_room_for_bpf() {
    if host::kernel_version().is_some_and(|version| version < (5, 11)) {
        // On failure, making a map fails, and that is reported.
        let _ = setrlimit(Resource::Memlock, Rlimit { current: None, maximum: None });
    }
}

static ORIGINAL_DESCRIPTORS: OnceLock<Rlimit> = OnceLock::new();

/// The descriptor limit from before [`raise_descriptors`], for commands to start with.
pub(super) fn original_descriptors() -> Rlimit {
    *ORIGINAL_DESCRIPTORS.get_or_init(|| getrlimit(Resource::Nofile))
}

/// Raises the soft descriptor limit to the hard one, and gives the limit now in force.
pub(crate) fn raise_descriptors() -> u64 {
    let maximum = original_descriptors().maximum;
    // On failure the old limit stays, and that is the one reported.
    let _ = setrlimit(Resource::Nofile, Rlimit { current: maximum, maximum });
    getrlimit(Resource::Nofile).current.unwrap_or(u64::MAX)
}
