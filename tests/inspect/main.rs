//! Event syntax, `prec stat`, `prec list`, `prec doctor` and `prec version`, against the kernel
//! and stock perf.

#[path = "../support/attributes.rs"]
mod attributes;
#[path = "../support/mod.rs"]
mod support;

mod event_attributes;
mod event_samples;
mod machine;
mod perf_habits;
mod self_test;
mod stat_counts;
mod stat_output;
mod stat_timing;
mod topdown;
// libpfm4 has only the tables of its own architecture.
#[cfg(target_arch = "x86_64")]
mod vendor_names;

use support::{Scratch, has_pmu};

/// The line in a mount namespace of its own, where tracefs may be mounted.
fn unshared(line: &str) -> String {
    format!("unshare -m bash -o pipefail -c '{}'", line.replace('\'', r"'\''"))
}

/// The fields of each line of `-x,` output.
fn csv(text: &str) -> Vec<Vec<String>> {
    let lines = text.lines().filter(|line| !line.is_empty() && !line.starts_with('#'));
    lines.map(|line| line.split(',').map(|field| field.trim().to_owned()).collect()).collect()
}

/// A command that puts a hybrid processor's PMUs, from a tree on disk, in the kernel's place.
fn mount_hybrid_sysfs(scratch: &Scratch) -> &'static str {
    scratch.sh("mkdir -p pmus/cpu_{core,atom}/{format,events} && cd pmus
         echo 4 > cpu_core/type; echo 0 > cpu_core/cpus
         echo 4000 > cpu_atom/type; echo 1 > cpu_atom/cpus
         for pmu in cpu_*; do
             echo config:0-7,32-35 > $pmu/format/event; echo config:8-15 > $pmu/format/umask
             echo config:23 > $pmu/format/inv; echo config1:0-15 > $pmu/format/ldlat
             echo event=0xcd,umask=0x1,ldlat=3 > $pmu/events/slow-things
         done");
    "mount --bind pmus /sys/bus/event_source/devices"
}
