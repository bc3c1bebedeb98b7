//! The running kernel's vdso.

use std::fs::File;
use std::os::unix::fs::FileExt;
use std::path::Path;

use super::bytes::Bytes;
use super::elf::Elf;
use crate::sys::procfs::Maps;

/// A copy of the vdso that this process has mapped.
pub(super) fn own() -> Option<Elf> {
    // /proc may belong to another pid namespace, in which this process has another number.
    let pid = std::fs::read_link("/proc/self").ok()?.to_str()?.parse().ok()?;
    let maps = Maps::read(pid);
    let mapping = maps.iter().find(|mapping| mapping.path == b"[vdso]")?;
    let mut image = vec![0; usize::try_from(mapping.end - mapping.start).ok()?];
    File::open("/proc/self/mem").ok()?.read_exact_at(&mut image, mapping.start).ok()?;
    Elf::new(Path::new("[vdso]"), Bytes::new(image)).ok()
}
