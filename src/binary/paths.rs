//! Paths that a recording names, and those that a build id stands for.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Component, Path, PathBuf};

use prec_kernel_abi::side_band::BuildId;

pub(super) const DEBUG_ROOT: &str = "/usr/lib/debug";

pub(crate) fn build_id_path(tree: &Path, id: &BuildId) -> PathBuf {
    let digits = id.to_string();
    tree.join(".build-id").join(&digits[..2]).join(&digits[2..])
}

/// `path` as it would be if `root` were `/`, above which `..` does not lead.
pub(crate) fn under(root: &Path, path: &Path) -> PathBuf {
    let mut depth = 0_usize;
    let stays_inside = |part: &Component| match part {
        Component::Normal(_) => {
            depth += 1;
            true
        }
        Component::ParentDir => depth.checked_sub(1).map(|above| depth = above).is_some(),
        _ => false,
    };
    root.components().chain(path.components().filter(stays_inside)).collect()
}

/// A mapping's path without the mark that the kernel adds once the file is deleted.
pub(crate) fn undeleted(path: &[u8]) -> &[u8] {
    path.strip_suffix(b" (deleted)").unwrap_or(path)
}

pub(crate) fn as_path(bytes: &[u8]) -> &Path {
    OsStr::from_bytes(bytes).as_ref()
}
