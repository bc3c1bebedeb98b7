//! The times that go with a measurement.

use std::time::Duration;

use crate::sys::clock;

/// Time spent on a CPU.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct CpuTime {
    pub user: Duration,
    pub system: Duration,
}

impl CpuTime {
    /// The total of the children that this process has waited for.
    pub fn of_children() -> Option<Self> {
        clock::of_children().map(|(user, system)| Self { user, system })
    }

    pub fn since(self, earlier: Self) -> Self {
        Self {
            user: self.user.saturating_sub(earlier.user),
            system: self.system.saturating_sub(earlier.system),
        }
    }
}
