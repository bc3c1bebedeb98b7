//! The files in which runtimes describe the code that they generate.

pub(crate) mod code;
pub(crate) mod dump;
pub(crate) mod files;
pub(crate) mod index;
pub(crate) mod map;
#[cfg(test)]
mod tests;

use std::fmt;

use rustc_hash::FxHashMap;

use crate::process::AddressSpace;

/// What a recording says of the processes that generated code, to tell their files from others.
/// Times are in nanoseconds since 1970.
#[derive(Clone, Debug, Default)]
pub(crate) struct JitProcesses {
    pub by_pid: FxHashMap<u32, JitProcess>,
    /// A process that started after this is none of the recording's. `None` while it goes on.
    pub recorded_by: Option<i128>,
}

#[derive(Clone)]
pub(crate) struct JitProcess {
    /// `None` if its program ran before the recording began.
    pub started_after: Option<i128>,
    /// Its last mappings.
    pub space: AddressSpace,
}

impl fmt::Debug for JitProcess {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("JitProcess").field("started_after", &self.started_after).finish()
    }
}
