//! Confining events to cgroups.

use std::os::fd::AsFd;
use std::sync::Arc;

use super::definition::{Cgroup, Event, Group};
use crate::error::{Error, Result};
use crate::sys::cgroup;
use crate::sys::perf_event::{Place, Subject};

/// Gives each event that was typed the next cgroup, or none for an empty name. A single name is
/// for all.
pub(crate) fn set_cgroups(groups: &mut [Group], names: &[String], system_wide: bool) -> Result<()> {
    if names.is_empty() {
        return Ok(());
    }
    if !system_wide {
        return Err(Error::usage("cgroups can be watched only system-wide").remedy("add -a"));
    }
    let open = |name: &String| {
        let cgroup = |directory| Cgroup { name: name.clone(), directory: Arc::new(directory) };
        (!name.is_empty()).then(|| cgroup::open(name).map(cgroup)).transpose()
    };
    let mut events: Vec<_> = groups.iter_mut().flat_map(|group| &mut group.events).collect();
    events.sort_by_key(|event| event.mention);
    let typed: Vec<_> = events.chunk_by_mut(|a, b| a.mention == b.mention).collect();
    if names.len() > typed.len() {
        return Err(Error::usage("there are more cgroups than events")
            .remedy("give an event for each cgroup"));
    }
    let cgroups = names.iter().map(open).collect::<Result<Vec<_>>>()?;
    for (index, copies) in typed.into_iter().enumerate() {
        let cgroup = cgroups.get(if names.len() == 1 { 0 } else { index }).and_then(Option::as_ref);
        copies.iter_mut().for_each(|event| event.cgroup = cgroup.cloned());
    }
    Ok(())
}

impl Event {
    /// Narrows a system-wide place to this event's cgroup, if it has one.
    pub(super) fn confine<'a>(&'a self, place: Place<'a>) -> Place<'a> {
        match (&self.cgroup, place.subject) {
            (Some(cgroup), Subject::Everything) => {
                Place { subject: Subject::Cgroup(cgroup.directory.as_fd()), ..place }
            }
            _ => place,
        }
    }
}
