//! The times that go with a measurement.

use std::time::Duration;

/// Time spent on a CPU.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct CpuTime {
    pub user: Duration,
    pub system: Duration,
}

impl CpuTime {
    /// The total, in whole clock ticks, of the children that this process has waited for.
    pub fn of_children() -> Option<Self> {
        let stat = std::fs::read("/proc/self/stat").ok()?;
        let stat = String::from_utf8_lossy(&stat);
        // `cutime` and `cstime` are fields 16 and 17, and the name is field 2.
        let mut fields = stat.rsplit_once(')')?.1.split_whitespace().skip(13);
        let per_second = rustix::param::clock_ticks_per_second() as u32;
        let mut next = || Duration::from_secs(fields.next()?.parse().ok()?).checked_div(per_second);
        Some(Self { user: next()?, system: next()? })
    }

    pub fn since(self, earlier: Self) -> Self {
        Self {
            user: self.user.saturating_sub(earlier.user),
            system: self.system.saturating_sub(earlier.system),
        }
    }
}
