//! What this processor makes of a request for precise samples.

use std::path::Path;

use super::pmu::{SYSFS_PMUS, entries};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum PreciseSampling {
    /// The kernel accepts only a precision that the counters have, as on Intel.
    Checked,
    /// The event goes to AMD's instruction-based sampling, which is a PMU of its own.
    Ibs,
    /// Arm's drivers accept any precision, and do nothing with it.
    Ignored,
}

pub(crate) fn precise_sampling() -> PreciseSampling {
    let root = Path::new(SYSFS_PMUS);
    let is_arm_core =
        |name: String| !name.starts_with("cpu") && root.join(name).join("cpus").exists();
    if root.join("ibs_op").exists() {
        PreciseSampling::Ibs
    } else if entries(root).any(is_arm_core) {
        PreciseSampling::Ignored
    } else {
        PreciseSampling::Checked
    }
}
