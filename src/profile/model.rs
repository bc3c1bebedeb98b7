//! The result of reading a recording.

use rustc_hash::FxHashMap;

use super::event::Event;
use super::facts::{Facts, Times};
use super::frame::{Frame, FrameTable};
use super::lives::Lives;
use super::losses::Loss;
use super::thread_times::ThreadTimes;
use crate::tracepoint::Formats;

/// The samples of a recording, added up by event, thread and call stack.
#[derive(Debug)]
pub struct Profile {
    pub(crate) events: Vec<Event>,
    pub(super) frames: FrameTable,
    pub(crate) lost_samples: u64,
    pub(crate) complete: bool,
    pub(crate) warnings: Vec<String>,
    pub(crate) facts: Facts,
    /// The last name of each sampled process.
    pub(crate) process_names: FxHashMap<i32, String>,
    /// These three are empty below the `Detail` that names them.
    pub(crate) times: Times,
    pub(crate) lives: Lives,
    pub(crate) losses: Vec<Loss>,
    /// Only a recording of `--wall` has them.
    pub(crate) threads: Option<Vec<ThreadTimes>>,
    /// It is empty if nothing needed the fields of tracepoints.
    pub(crate) formats: Formats,
}

impl Profile {
    /// The recorded events, without those that exist only to track processes.
    pub fn events(&self) -> &[Event] {
        &self.events
    }

    /// How many samples were lost while recording.
    pub fn lost_samples(&self) -> u64 {
        self.lost_samples
    }

    /// False if the recording was cut off. The profile then holds every whole sample.
    pub fn is_complete(&self) -> bool {
        self.complete
    }

    /// What a user should know about this profile, such as a binary that has changed since.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    pub(crate) fn loss_warning(&self) -> Option<String> {
        let lost = self.lost_samples;
        (lost > 0).then(|| format!("samples were lost while recording: {lost}"))
    }

    /// What stacks index. The frames of one address are adjacent, innermost first.
    pub(crate) fn frames(&self) -> &[Frame] {
        &self.frames.0
    }
}
