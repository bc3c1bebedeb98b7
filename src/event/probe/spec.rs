//! What a probe names, and where that turns out to be.

use std::fs::File;

use crate::error::Result;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ProbeKind {
    Entry,
    Return,
    Usdt,
    KernelEntry,
    KernelReturn,
}

impl ProbeKind {
    /// The kind whose events start with this word.
    pub fn of(word: &str) -> Option<Self> {
        Some(match word {
            "uprobe" => Self::Entry,
            "uretprobe" => Self::Return,
            "usdt" => Self::Usdt,
            "kprobe" => Self::KernelEntry,
            "kretprobe" => Self::KernelReturn,
            _ => return None,
        })
    }

    pub fn is_in_kernel(self) -> bool {
        matches!(self, Self::KernelEntry | Self::KernelReturn)
    }

    pub fn is_return(self) -> bool {
        matches!(self, Self::Return | Self::KernelReturn)
    }

    pub fn pmu(self) -> &'static str {
        if self.is_in_kernel() { "kprobe" } else { "uprobe" }
    }
}

/// Finds a probe in its binary. It gets the running processes that are watched.
pub(crate) type Locator = fn(&Probe, &[u32]) -> Result<Located>;

#[derive(Clone, Debug)]
pub(crate) struct Probe {
    pub kind: ProbeKind,
    /// Empty for the kernel.
    pub binary: String,
    /// A function, or `PROVIDER:NAME`.
    pub point: String,
    /// The user vouches that no exception passes the function.
    pub never_throws: bool,
    /// Events know no symbols, so whoever does has to set this.
    pub locator: Option<Locator>,
}

impl PartialEq for Probe {
    fn eq(&self, other: &Self) -> bool {
        (self.kind, &self.binary, &self.point) == (other.kind, &other.binary, &other.point)
    }
}

#[derive(Debug)]
pub(crate) struct Located {
    pub file: File,
    pub sites: Vec<ProbeSite>,
    /// What the user should know of them.
    pub notices: Vec<String>,
}

/// One instruction to probe. Both numbers are offsets in the file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct ProbeSite {
    pub offset: u64,
    /// The counter that tells the program that it is watched, or 0.
    pub semaphore: u32,
    /// It is an x86 instruction by which Linux, from 6.12, knows the start of a function.
    pub is_known_entry: bool,
}
