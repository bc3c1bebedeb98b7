//! The threads that empty the rings.

mod duplicates;
mod handoff;
mod horizon;
mod layout;
mod peek;
mod pinning;
mod samples;
mod staging;
mod targets;
mod tracker;
mod wake_ups;
mod worker;

pub(super) use duplicates::{Duplicates, OpenedAs};
pub(super) use handoff::Failure;
pub(super) use horizon::Horizon;
pub(crate) use layout::{DrainLayout, DrainMask};
pub(super) use peek::samples_in;
pub(crate) use samples::SampleTimes;
pub(super) use samples::{RingTally, SampleDrain, SampleRing};
pub(super) use staging::Staging;
pub(super) use targets::Targets;
pub(super) use tracker::{Tracker, TrackerMemory};
pub(super) use wake_ups::WakeUps;
pub(super) use worker::{Reply, Worker};
