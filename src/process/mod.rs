//! Threads, their names and their address spaces, over time.
//!
//! Records go in through [`Processes::apply`], oldest first. Any number of threads can then ask
//! what a task looked like at a given time.

mod language;
mod mapping;
mod names;
mod processes;
mod space;
mod spans;
#[cfg(test)]
mod tests;
mod timeline;
mod tracking;

pub(crate) use self::language::Language;
pub(crate) use self::mapping::{Mapping, Object, ObjectKind, Use, is_jitdump, kind_of, object_key};
pub(crate) use self::names::{FrameName, Site, encode_folded};
pub(crate) use self::processes::{Name, Processes, Snapshot};
pub(crate) use self::space::AddressSpace;
pub(crate) use self::timeline::During;
pub(crate) use self::tracking::Tracking;
