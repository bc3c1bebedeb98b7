//! The outcome of a recording.

use std::ops::{Add, Sub};
use std::path::PathBuf;

/// Totals of what the rings have held, and failed to hold. [`Summary`] says what each means.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Counts {
    pub samples: u64,
    pub lost_samples: u64,
    pub discarded_samples: u64,
    /// The samples that were drained from their ring, and could not be written.
    pub unwritten_samples: u64,
    pub lost_side_band: u64,
    pub throttles: u64,
}

impl Counts {
    fn combine(self, other: Self, operation: fn(u64, u64) -> u64) -> Self {
        Self {
            samples: operation(self.samples, other.samples),
            lost_samples: operation(self.lost_samples, other.lost_samples),
            discarded_samples: operation(self.discarded_samples, other.discarded_samples),
            unwritten_samples: operation(self.unwritten_samples, other.unwritten_samples),
            lost_side_band: operation(self.lost_side_band, other.lost_side_band),
            throttles: operation(self.throttles, other.throttles),
        }
    }
}

impl Add for Counts {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        self.combine(other, u64::saturating_add)
    }
}

impl Sub for Counts {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        self.combine(other, u64::saturating_sub)
    }
}

/// What a recording holds.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Summary {
    /// The samples that were written.
    pub samples: u64,
    /// The samples that the kernel took, but found no room for in their ring.
    pub lost_samples: u64,
    /// The samples that the kernel dropped for reasons of its own, before they reached a ring.
    pub discarded_samples: u64,
    /// The mappings, names, forks and exits that there was no room for.
    pub lost_side_band: u64,
    /// How often the kernel paused an event for taking too many samples.
    pub throttles: u64,
    /// The size of the recording.
    pub bytes: u64,
    /// Where the recording is.
    pub path: PathBuf,
    pub(crate) counts: Counts,
    /// The numbers cover this many pieces; `path` is the last.
    pub(crate) pieces: usize,
    pub(crate) ending: Ending,
    /// What unwinding has to say of the samples.
    pub(crate) stage_warning: Option<String>,
}

impl Summary {
    pub(super) fn new(
        path: PathBuf,
        counts: Counts,
        bytes: u64,
        pieces: usize,
        ending: Ending,
    ) -> Self {
        Self {
            samples: counts.samples,
            lost_samples: counts.lost_samples,
            discarded_samples: counts.discarded_samples,
            lost_side_band: counts.lost_side_band,
            throttles: counts.throttles,
            bytes,
            path,
            counts,
            pieces,
            ending,
            stage_warning: None,
        }
    }
}

/// Why a recording ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Ending {
    Stopped,
    CommandExited,
    TargetsExited,
    Duration,
    MaxSize,
    Failure,
}
