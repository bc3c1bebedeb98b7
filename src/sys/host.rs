//! Facts about this machine, for a recording's header.

use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::os::unix::fs::MetadataExt;

use prec_kernel_abi::attr::{Attr, Flags};
use rustix::system::uname;

use super::cpu_map::SYSFS_CPUS;
use super::perf_event::{PerfEvent, Place, Subject};
use super::{arch, value_file};

pub(crate) fn name() -> String {
    uname().nodename().to_string_lossy().into_owned()
}

pub(crate) fn kernel_release() -> String {
    uname().release().to_string_lossy().into_owned()
}

/// The first two numbers of the release.
pub(crate) fn kernel_version() -> Option<(u32, u32)> {
    let release = kernel_release();
    let mut numbers = release.split(|c: char| !c.is_ascii_digit()).map(str::parse);
    numbers.next()?.ok().zip(numbers.next()?.ok())
}

pub(crate) fn architecture() -> String {
    uname().machine().to_string_lossy().into_owned()
}

pub(crate) fn memory_kib() -> u64 {
    let info = rustix::system::sysinfo();
    info.totalram * u64::from(info.mem_unit) / 1024
}

/// The processor's name, and perf's identifier for it.
pub(crate) fn processor() -> (Option<String>, Option<String>) {
    // Only the first entry: the kernel takes long to print those of a large machine.
    let lines =
        File::open("/proc/cpuinfo").into_iter().flat_map(|file| BufReader::new(file).lines());
    let entry: Vec<_> = lines.map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    arch::describe_cpu(&entry.join("\n"))
}

/// Where a CPU sits. An offline CPU has no lists, and -1 for its ids.
#[derive(Debug)]
pub(crate) struct CpuTopology {
    pub core: i32,
    pub cluster: i32,
    pub die: i32,
    pub package: i32,
    pub package_cpus: Option<String>,
    pub die_cpus: Option<String>,
    pub core_cpus: Option<String>,
}

pub(crate) fn cpu_topology(cpu: u32) -> CpuTopology {
    let path = |name| format!("{SYSFS_CPUS}/cpu{cpu}/topology/{name}");
    CpuTopology {
        core: value_file::read(path("core_id")).unwrap_or(-1),
        cluster: value_file::read(path("cluster_id")).unwrap_or(-1),
        die: value_file::read(path("die_id")).unwrap_or(-1),
        package: value_file::read(path("physical_package_id")).unwrap_or(-1),
        package_cpus: value_file::read(path("core_siblings_list")),
        die_cpus: value_file::read(path("die_cpus_list")),
        core_cpus: value_file::read(path("thread_siblings_list")),
    }
}

/// The level of each of a CPU's caches, with the first of the CPUs that share it.
pub(crate) fn cpu_caches(cpu: u32) -> impl Iterator<Item = (u8, i32)> {
    (0u32..).map_while(move |index| {
        let path = |name: &str| format!("{SYSFS_CPUS}/cpu{cpu}/cache/index{index}/{name}");
        let level: u8 = value_file::read(path("level"))?;
        let sharers: String = value_file::read(path("shared_cpu_list"))?;
        Some((level, sharers.split([',', '-']).next()?.parse::<i32>().ok()?))
    })
}

/// A number that changes each time that a CPU comes online, because the kernel then makes its
/// topology directory anew.
pub(crate) fn cpu_incarnation(cpu: u32) -> u64 {
    fs::metadata(format!("{SYSFS_CPUS}/cpu{cpu}/topology")).map_or(0, |directory| directory.ino())
}

#[derive(Debug)]
pub(crate) struct NumaNode {
    pub number: u32,
    pub total_kib: u64,
    pub free_kib: u64,
    pub cpus: String,
}

pub(crate) fn numa_nodes() -> Vec<NumaNode> {
    const NODES: &str = "/sys/devices/system/node";
    let describe = |number| {
        let memory = fs::read_to_string(format!("{NODES}/node{number}/meminfo")).ok()?;
        let kib = |key| {
            let value = value_file::field(&memory, &format!("Node {number} {key}"))?;
            value.strip_suffix(" kB")?.parse().ok()
        };
        let cpus = value_file::read(format!("{NODES}/node{number}/cpulist"))?;
        Some(NumaNode { number, total_kib: kib("MemTotal")?, free_kib: kib("MemFree")?, cpus })
    };
    // Nodes are listed in the same syntax as CPUs.
    let online: super::CpuMap = value_file::read(format!("{NODES}/online")).unwrap_or_default();
    online.iter().filter_map(describe).collect()
}

/// The name and event type of each PMU.
pub(crate) fn pmu_types() -> Vec<(String, u32)> {
    let entries = fs::read_dir("/sys/bus/event_source/devices").into_iter().flatten().flatten();
    let describe = |entry: fs::DirEntry| {
        Some((entry.file_name().into_string().ok()?, value_file::read(entry.path().join("type"))?))
    };
    entries.filter_map(describe).collect()
}

/// The id of a user who is given by name or by number.
pub(crate) fn user_id(user: &str) -> Option<u32> {
    let name = std::ffi::CString::new(user).ok()?;
    let mut entry = std::mem::MaybeUninit::<libc::passwd>::uninit();
    let mut strings = vec![0; 64 << 10];
    let mut found = std::ptr::null_mut();
    // SAFETY: every pointer is valid for its stated size. `found` stays null, or points to
    // `entry` once that is filled in.
    let named = unsafe {
        libc::getpwnam_r(
            name.as_ptr(),
            entry.as_mut_ptr(),
            strings.as_mut_ptr(),
            strings.len(),
            &raw mut found,
        );
        found.as_ref().map(|entry| entry.pw_uid)
    };
    named.or_else(|| user.parse().ok())
}

/// Whether a CPU takes events. It is listed as online a moment before it does.
pub(crate) fn is_cpu_up(cpu: u32) -> bool {
    let attr = Attr { flags: Flags::DISABLED, ..Attr::dummy() };
    let outcome =
        PerfEvent::open(&attr, Place { subject: Subject::Everything, cpu: Some(cpu) }, None);
    !outcome.is_err_and(|error| error.raw_os_error() == Some(libc::ENODEV))
}
