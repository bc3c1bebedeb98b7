//! Whether a file is the one that was recorded.

use prec_kernel_abi::side_band::FileId;

use super::elf::Elf;
use super::origin::Origin;

/// `perf inject` gives this generation to the files that it writes after the recording.
const INJECTED: u64 = 1;

/// How a file was reached.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum ReachedBy {
    Path,
    /// A path at which the recording says that the mapped file no longer was.
    StalePath,
    /// A running process's mapping.
    Mapping,
}

/// Tells recorded files from others.
pub(super) struct FileCheck<'a> {
    pub origin: &'a Origin,
    /// Whether files are searched under `--symfs`, where they are copies.
    pub has_symfs: bool,
}

impl FileCheck<'_> {
    /// Whether the recording's inodes are those of the files that are searched.
    pub fn is_local(&self) -> bool {
        !self.has_symfs && self.origin.has_processes_here()
    }

    /// What shows that `elf` is not the recorded file, if anything does.
    pub fn difference(&self, elf: &Elf, id: FileId, reached_by: ReachedBy) -> Option<String> {
        match id {
            FileId::BuildId(id) => elf.lacks_build_id(&id),
            FileId::Inode { inode: number @ 1.., generation, .. } if self.is_local() => {
                let inode = elf.inode;
                let is_reused = generation > INJECTED
                    && inode.generation.is_some_and(|found| u64::from(found) != generation);
                // Overlay file systems put their own bits above the inode number.
                if inode.number as u32 != number as u32 || is_reused {
                    return Some("it has another inode".to_owned());
                }
                // `cp -p` sets the mtime back, so the ctime counts. But that also moves when a
                // running program is deleted or renamed, and nothing may write to one; and when
                // any run of perf links a file with a build id into its cache.
                let by_mtime = reached_by == ReachedBy::Mapping || elf.build_id.is_some();
                let time = if by_mtime { inode.written.min(inode.changed) } else { inode.changed };
                let mapped = self.origin.mapped_by.get(&id).filter(|_| generation != INJECTED)?;
                (time > *mapped).then(|| "it has changed since it was mapped".to_owned())
            }
            _ => (reached_by == ReachedBy::StalePath && !self.has_symfs)
                .then(|| "that one was deleted".to_owned()),
        }
    }
}
