//! Sampling in the background, into a store of counts by build id.

mod config;
mod daemon;
mod fold;
mod journal;
mod lookup;
mod optimizer;
mod saver;
mod status;
mod store;
mod supervisor;
mod survey;
mod window;

pub(crate) use self::config::Config;
pub(crate) use self::daemon::{Setup, Signal, run};
pub(crate) use self::journal::Message;
pub(crate) use self::lookup::{candidate_of, stored_counts};
pub(crate) use self::status::{BuildStatus, Status};
pub(crate) use self::store::{State, Store, default_store, now};
pub(crate) use self::survey::{Candidate, Lack, Survey};
