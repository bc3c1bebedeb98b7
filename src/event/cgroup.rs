//! Confining events to cgroups.

use std::fs::File;
use std::os::fd::AsFd;
use std::sync::Arc;

use super::{Event, Group};
use crate::error::{Error, Result};
use crate::sys::cgroup;
use crate::sys::perf_event::{Place, Subject};

#[derive(Clone, Debug)]
pub(crate) struct Cgroup {
    /// As it was typed.
    pub name: String,
    directory: Arc<File>,
}

impl PartialEq for Cgroup {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

/// Gives each event in turn the next cgroup, or none for an empty name. A single name is for all.
pub(crate) fn set_cgroups(groups: &mut [Group], names: &[String], system_wide: bool) -> Result<()> {
    let events: Vec<_> = groups.iter_mut().flat_map(|group| &mut group.events).collect();
    if !names.is_empty() && !system_wide {
        return Err(Error::usage("cgroups can be watched only system-wide").remedy("add -a"));
    }
    if names.len() > events.len() {
        return Err(Error::usage("there are more cgroups than events")
            .remedy("give an event for each cgroup"));
    }
    let names_in_turn =
        names.iter().cycle().take(if names.len() == 1 { events.len() } else { names.len() });
    for (event, name) in events.into_iter().zip(names_in_turn).filter(|(_, name)| !name.is_empty())
    {
        event.cgroup =
            Some(Cgroup { name: name.clone(), directory: Arc::new(cgroup::open(name)?) });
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
