//! Sampling in the background, into a store of counts by build id.

mod config;
mod daemon;
mod fold;
mod journal;
mod optimizer;
mod saver;
mod store;
mod supervisor;
mod survey;
mod window;

pub(crate) use self::config::Config;
pub(crate) use self::daemon::{Setup, Signal, run};
pub(crate) use self::journal::Message;
pub(crate) use self::store::{State, Store, default_store, now};
pub(crate) use self::survey::{Candidate, Lack, Survey};
