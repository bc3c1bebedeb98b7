//! What a profile keeps of each sample.

use super::latency::Latency;
use crate::sample::Filter;
use crate::sys::CpuMap;

/// Whatever is left out saves time and memory.
#[derive(Clone, Debug, Default)]
pub(crate) struct Retention {
    pub filter: Filter,
    pub by_process: bool,
    pub by_thread: bool,
    pub by_cpu: bool,
    /// The fields of tracepoints that become the labels of stacks, as the user wrote them.
    pub fields: Vec<&'static str>,
    /// The field that takes the place of periods. Events that lack it are left out.
    pub weight: Option<String>,
    pub latency: Latency,
    /// The number of running threads becomes a label.
    pub by_parallelism: bool,
    /// If there are any, samples are left out unless one of them is that number.
    pub parallelism: CpuMap,
    pub callers: bool,
    /// Each branch of a sample counts once, as a stack of its source and its target. It excludes
    /// `callers` and `inlines`.
    pub branches: bool,
    pub functions: bool,
    /// Like `lines`, it needs `functions`.
    pub inlines: Inlines,
    pub lines: bool,
    pub detail: Detail,
}

/// Whose inlined frames to look up.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Inlines {
    #[default]
    None,
    /// Not those of the kernel and the system's libraries. Nearly every stack passes through
    /// them, and unpacking their debug files can cost more than all the rest.
    Application,
    All,
}

/// How much a profile says about time. Each level includes those before it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Detail {
    #[default]
    Sums,
    /// When the recording was made, which can take a scan.
    Times,
    /// Each sample, and the lives of threads. Memory grows with the samples.
    Ticks,
    /// The raw data of tracepoints.
    Fields,
    /// The same as text, and when samples were lost.
    Traces,
}
