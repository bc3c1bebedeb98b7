//! The cgroup hierarchy that perf events follow.

use std::fs::{self, File};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use crate::error::{Error, ErrorKind, Result};

/// A version 1 hierarchy with the `perf_event` controller, or else the version 2 one.
fn root() -> Result<PathBuf> {
    let mounts =
        String::from_utf8_lossy(&fs::read("/proc/self/mounts").unwrap_or_default()).into_owned();
    let find = |wanted: fn(&str, &str) -> bool| {
        mounts.lines().find_map(|line| match line.split(' ').collect::<Vec<_>>()[..] {
            [_, path, kind, options, ..] if wanted(kind, options) => Some(PathBuf::from(path)),
            _ => None,
        })
    };
    find(|kind, options| {
        kind == "cgroup" && options.split(',').any(|option| option == "perf_event")
    })
    .or_else(|| find(|kind, _| kind == "cgroup2"))
    .ok_or_else(|| {
        Error::new(ErrorKind::NotFound, "no cgroup file system is mounted")
            .remedy("run `mount -t cgroup2 none /sys/fs/cgroup`")
    })
}

/// Opens a cgroup by its path within the hierarchy.
pub(crate) fn open(name: &str) -> Result<File> {
    let root = root()?;
    // The dot makes anything but a directory an error.
    File::open(root.join(name.trim_start_matches('/')).join(".")).map_err(|error| {
        Error::io(format_args!("open the cgroup `{name}`"), error)
            .remedy(format!("give the path of a directory below {}", root.display()))
    })
}

/// The id and the path of every cgroup.
pub(crate) fn all() -> Result<Vec<(u64, PathBuf)>> {
    let root = root()?;
    let (mut found, mut pending) = (Vec::new(), vec![PathBuf::new()]);
    while let Some(relative) = pending.pop() {
        let path = root.join(&relative);
        let entries = fs::read_dir(&path).into_iter().flatten().flatten();
        let children = entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()));
        pending.extend(children.map(|entry| relative.join(entry.file_name())));
        // On a 64-bit kernel, a cgroup's id is its inode number.
        found.extend(
            path.metadata().map(|metadata| (metadata.ino(), Path::new("/").join(relative))),
        );
    }
    Ok(found)
}
