//! Where a recording was made.

use std::path::PathBuf;
use std::sync::Arc;

use prec_kernel_abi::side_band::{BuildId, FileId};
use rustc_hash::FxHashMap;

use super::archive::Archive;
use super::build_id;
use super::jit::JitProcesses;
use crate::sys::{host, kernel_image};

/// What a recording says of its machine. Whatever is unknown counts as another machine's.
#[derive(Clone, Debug, Default)]
pub(crate) struct Origin {
    pub host: Option<String>,
    pub kernel_release: Option<String>,
    pub kernel_build_id: Option<BuildId>,
    /// The symbol in the name of the kernel's mapping (`_text`), and its address then, which is
    /// that mapping's file offset.
    pub kernel_text: Option<(String, u64)>,
    /// Whether sample times are on `CLOCK_MONOTONIC`, as a jitdump's are.
    pub monotonic_clock: bool,
    /// The recording, if it is a directory: it may hold `kcore_dir/kallsyms`.
    pub directory: Option<PathBuf>,
    /// That directory, if `prec archive` made it.
    pub archive: Option<Arc<Archive>>,
    /// For files with no build id: a time, in nanoseconds since 1970, by which each was mapped.
    pub mapped_by: FxHashMap<FileId, i128>,
    /// The processes that generated code.
    pub jit: JitProcesses,
}

impl Origin {
    /// Whether the recording's pids and inode numbers are to be looked up here.
    pub fn has_processes_here(&self) -> bool {
        self.archive.is_none() && self.is_this_host()
    }

    /// For what is being recorded here and now.
    pub fn this_host() -> Self {
        let (host, kernel_release) = (Some(host::name()), Some(host::kernel_release()));
        Self { host, kernel_release, ..Self::default() }
    }

    pub fn is_this_host(&self) -> bool {
        self.host == Some(host::name())
    }

    /// Whether the running kernel is the same build, though perhaps of another boot.
    pub fn is_this_kernel(&self) -> bool {
        match self.kernel_build_id.zip(build_id::in_notes(&kernel_image::notes())) {
            Some((recorded, running)) => recorded.matches(&running),
            None => self.is_this_host() && self.kernel_release == Some(host::kernel_release()),
        }
    }
}
