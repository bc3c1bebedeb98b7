//! Where and when a profile was recorded.

use prec_kernel_abi::Cursor;
use prec_kernel_abi::feature::bit;

use crate::data::read::{NO_REAL_TIME, Recording, WallClock};

#[derive(Debug)]
pub(crate) struct Facts {
    pub host: Option<String>,
    pub kernel_release: Option<String>,
    pub architecture: Option<String>,
    pub processor: Option<String>,
    pub online_cpus: Option<u32>,
    pub command_line: Option<Vec<String>>,
}

impl Facts {
    pub(super) fn of(recording: &Recording) -> Self {
        let features = recording.features();
        let text = |bit| features.string(bit).filter(|text| !text.is_empty());
        let cpus = features.raw(bit::NRCPUS).and_then(|it| Cursor::new(it).read::<[u32; 2]>().ok());
        Self {
            host: text(bit::HOSTNAME),
            kernel_release: text(bit::OSRELEASE),
            architecture: text(bit::ARCH),
            processor: text(bit::CPUDESC),
            online_cpus: cpus.map(|[_, online]| online),
            command_line: features.command_line(),
        }
    }
}

#[derive(Debug, Default)]
pub(crate) struct Times {
    /// Those of the first and the last sample of all, whatever was filtered.
    pub recorded: Option<(u64, u64)>,
    pub clock: WallClock,
}

impl Times {
    pub(super) fn of(recording: &Recording) -> Self {
        let span = match recording.features().sample_times() {
            [first, last] if first > 0 => Some((first, last)),
            _ => recording.tally(|_| ()).ok().and_then(|tally| tally.span),
        };
        let recorded = span.filter(|&(first, last)| first <= last && last < NO_REAL_TIME);
        Self { recorded, clock: recording.wall_clock(|| recorded) }
    }
}
