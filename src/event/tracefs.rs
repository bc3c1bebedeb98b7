//! The file system that describes tracepoints.

use std::path::{Path, PathBuf};
use std::{fs, io};

use rustix::mount::{MountFlags, mount};

use super::glob;
use super::pmu::entries;
use crate::error::{Error, ErrorKind, Result};
use crate::sys::value_file;

const USUAL_PLACE: &str = "/sys/kernel/tracing";

#[derive(Clone, Debug)]
pub(crate) struct Tracefs {
    pub root: PathBuf,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Tracepoint {
    pub system: String,
    pub name: String,
    pub id: u64,
}

impl Tracepoint {
    pub fn full_name(&self) -> String {
        format!("{}:{}", self.system, self.name)
    }
}

impl Tracefs {
    /// Finds tracefs. Like perf, it mounts it if it is missing and this user may.
    pub fn open() -> Result<Self> {
        if let Some(found) = Self::mounted() {
            return found;
        }
        match mount("nodev", USUAL_PLACE, "tracefs", MountFlags::empty(), None) {
            Ok(()) => Self::at(USUAL_PLACE.as_ref()),
            Err(rustix::io::Errno::NODEV | rustix::io::Errno::NOENT) => {
                Err(Error::new(ErrorKind::Unsupported, "this kernel has no tracefs, so no tracepoints")
                    .remedy("use a kernel built with CONFIG_EVENT_TRACING"))
            }
            Err(error) => Err(Error::io("mount tracefs, which names the tracepoints", error).remedy(
                format!("run as root, or run `sudo mount -t tracefs -o mode=750,gid=$(id -g) nodev {USUAL_PLACE}`"),
            )),
        }
    }

    /// `None` if it is not mounted anywhere.
    pub(super) fn mounted() -> Option<Result<Self>> {
        let mounts = fs::read("/proc/mounts").unwrap_or_default();
        let mounts = String::from_utf8_lossy(&mounts);
        let listed =
            mounts.lines().filter_map(|line| match line.split(' ').collect::<Vec<_>>()[..] {
                [_, place, "tracefs", ..] => Some(PathBuf::from(place.replace("\\040", " "))),
                _ => None,
            });
        let listed: Vec<_> = listed.collect();
        let usual = [USUAL_PLACE, "/sys/kernel/debug/tracing"].map(PathBuf::from);
        let readable = usual.iter().chain(&listed).find_map(|root| Self::at(root).ok());
        readable.map(Ok).or_else(|| listed.first().map(|root| Self::at(root)))
    }

    fn at(root: &Path) -> Result<Self> {
        let probe = root.join("events/header_page");
        match fs::File::open(&probe) {
            Ok(_) => Ok(Self { root: root.to_owned() }),
            Err(error) if error.kind() == io::ErrorKind::PermissionDenied => {
                Err(Error::file("read the tracepoints in", root, error).remedy(format!(
                    "run as root, or run `sudo mount -o remount,mode=750,gid=$(id -g) {}`",
                    root.display()
                )))
            }
            Err(error) => Err(Error::file("read", &probe, error)
                .remedy("use a kernel built with CONFIG_EVENT_TRACING")),
        }
    }

    /// The tracepoints that match two patterns, in the kernel's order.
    pub fn find(&self, systems: &str, names: &str) -> Vec<Tracepoint> {
        let events = self.root.join("events");
        let mut found = Vec::new();
        for system in matching(&events, systems) {
            let directory = events.join(&system);
            found.extend(matching(&directory, names).into_iter().filter_map(|name| {
                let id = value_file::read(directory.join(&name).join("id"))?;
                Some(Tracepoint { system: system.clone(), name, id })
            }));
        }
        found
    }
}

/// An exact name saves listing the directory.
fn matching(directory: &Path, pattern: &str) -> Vec<String> {
    if !pattern.contains(['.', '/']) && !pattern.is_empty() && directory.join(pattern).is_dir() {
        return vec![pattern.to_owned()];
    }
    entries(directory).filter(|name| glob::matches(pattern, name)).collect()
}
