//! `-e`, `--pfm-events` and `--filter`, in the order in which they were typed, which derived parsing forgets.

use clap::{Arg, ArgAction, ArgMatches};

use crate::error::{Error, Result};
use crate::event::{self, Group};
use crate::symbols::probes;

#[derive(Debug)]
pub(super) struct Selection(Vec<Choice>);

#[derive(Debug)]
enum Choice {
    Events(String),
    LibpfmEvents(String),
    Filter(String),
    /// The filter that `--exclude-perf` stands for.
    ExcludeOwn(String),
}

impl Selection {
    pub fn groups(&self, parse: impl Fn(&str) -> Result<Vec<Group>>) -> Result<Vec<Group>> {
        let (mut groups, mut latest) = (Vec::new(), 0);
        for choice in &self.0 {
            match choice {
                Choice::Events(text) => {
                    latest = groups.len();
                    groups.extend(parse(text)?);
                }
                Choice::LibpfmEvents(text) => {
                    latest = groups.len();
                    groups.extend(event::vendor::parse_libpfm(text)?);
                }
                Choice::Filter(filter) => event::set_filter(&mut groups[latest..], filter)?,
                Choice::ExcludeOwn(filter) => event::set_filter(&mut groups[latest..], filter)
                    .map_err(|_| {
                        Error::usage("--exclude-perf filters tracepoints, and no other events")
                            .remedy("put it right after an -e that has only tracepoints")
                    })?,
            }
        }
        let events = groups.iter_mut().flat_map(|group| &mut group.events);
        events.filter_map(|it| it.probe.as_mut()).for_each(|it| it.locator = Some(probes::locate));
        Ok(groups)
    }
}

impl clap::Args for Selection {
    fn augment_args(command: clap::Command) -> clap::Command {
        let flag = |name| Arg::new(name).long(name).action(ArgAction::Append);
        command.args([
            flag("event").short('e').value_name("EVENTS").help(
                "The events, such as cycles:u,page-faults or uprobe:libc:malloc; see `prec list`",
            ),
            flag("pfm-events")
                .value_name("EVENTS")
                .help("Events in libpfm4's own syntax, such as INST_RETIRED:ANY_P:u:c=1"),
            flag("filter")
                .value_name("FILTER")
                .help("A condition on the fields of the tracepoints of the -e before it"),
        ])
    }

    fn augment_args_for_update(command: clap::Command) -> clap::Command {
        Self::augment_args(command)
    }
}

impl clap::FromArgMatches for Selection {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let placed = |id, choice: fn(String) -> Choice| {
            let values = matches.get_many::<String>(id).into_iter().flatten().cloned().map(choice);
            matches.indices_of(id).into_iter().flatten().zip(values)
        };
        let mut choices: Vec<_> = placed("event", Choice::Events)
            .chain(placed("pfm-events", Choice::LibpfmEvents))
            .chain(placed("filter", Choice::Filter))
            .collect();
        // Only `record` has this flag.
        if matches.try_contains_id("exclude-perf").unwrap_or(false) {
            choices.extend(placed("exclude-perf", Choice::ExcludeOwn));
        }
        choices.sort_by_key(|(index, _)| *index);
        Ok(Self(choices.into_iter().map(|(_, choice)| choice).collect()))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|new| *self = new)
    }
}
