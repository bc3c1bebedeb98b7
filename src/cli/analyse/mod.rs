//! What `report` and `diff` share.

pub(super) mod keys;
pub(super) mod rows;
pub(super) mod table;

use super::message;
use super::output::progress_bar;
use crate::data::read::Recording;
use crate::error::Result;
use crate::profile::{Machine, Plan, Profile};

/// Runs the pass with a progress bar, and prints its warnings.
pub(in crate::cli) fn read_profile(
    recording: &Recording,
    machine: &Machine,
    plan: &Plan,
) -> Result<Profile> {
    let bar = progress_bar("reading", recording.data_size());
    let profile = plan.run(recording, machine, |size| bar.inc(size))?;
    bar.finish_and_clear();
    profile.warnings().iter().for_each(message::warning);
    Ok(profile)
}
