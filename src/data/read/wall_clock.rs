//! From a recording's clock to nanoseconds since 1970.

use std::path::Path;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use prec_kernel_abi::feature::bit;
use prec_kernel_abi::{Cursor, Truncated};

use super::Recording;

/// perf gives its off-CPU sums made-up times from here up.
pub(crate) const NO_REAL_TIME: u64 = u64::MAX << 32;

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct WallClock {
    pub offset: i64,
    pub is_exact: bool,
}

impl WallClock {
    pub fn at(self, time: u64) -> i64 {
        (time as i64).wrapping_add(self.offset)
    }
}

/// One moment on the wall clock and on the recording's own.
pub(crate) struct ClockReference {
    pub clock: i32,
    pub wall: u64,
    pub own: u64,
}

impl ClockReference {
    pub fn read(body: &mut Cursor) -> Result<Self, Truncated> {
        let ([_version, clock], [wall, own]): ([i32; 2], [u64; 2]) = (body.read()?, body.read()?);
        Ok(Self { clock, wall, own })
    }
}

impl Recording {
    /// Exact with `-k`. Failing that and an estimate in the accounts, the last record is taken to
    /// be as old as the newest file. Only then is `span` asked for the first and the last sample's
    /// times, which can take a scan.
    pub fn wall_clock(&self, span: impl FnOnce() -> Option<(u64, u64)>) -> WallClock {
        if let Some(ClockReference { wall, own, .. }) = self.clock_reference() {
            return WallClock { offset: wall.wrapping_sub(own) as i64, is_exact: true };
        }
        let by_age = || {
            let last_sample = span().map(|span| span.1).filter(|&time| time < NO_REAL_TIME);
            let last_change = self.side_band().last().map(|(_, identity)| identity.time);
            let last = last_sample.max(last_change).unwrap_or(0);
            (self.last_written().as_nanos() as i64).wrapping_sub(last as i64)
        };
        let stored = self.accounts.as_ref().and_then(|accounts| accounts.clock_offset);
        WallClock { offset: stored.unwrap_or_else(by_age), is_exact: false }
    }

    /// Only `-k` gives one.
    pub fn clock_reference(&self) -> Option<ClockReference> {
        ClockReference::read(&mut Cursor::new(self.features.raw(bit::CLOCK_DATA)?)).ok()
    }

    /// When the newest file was written, since 1970. A stream's is now.
    pub fn last_written(&self) -> Duration {
        let on_disk = self.files.iter().filter(|file| file.path != Path::new("-"));
        let files = on_disk.filter_map(|file| file.path.metadata().ok().filter(|it| it.is_file()));
        let newest = files.filter_map(|file| file.modified().ok()).max();
        newest.unwrap_or_else(SystemTime::now).duration_since(UNIX_EPOCH).unwrap_or_default()
    }
}
