//! Where a recording was made.

use std::path::PathBuf;

use prec_kernel_abi::side_band::BuildId;

use super::build_id;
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
}

impl Origin {
    /// Whether the recording's pids and inode numbers can mean something here.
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
