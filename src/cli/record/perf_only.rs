//! The flags of `perf record` that prec takes, and has no use for.

use clap::{Arg, ArgAction, ArgMatches, Command, FromArgMatches};

#[derive(Debug)]
struct PerfFlag {
    name: &'static str,
    letter: Option<char>,
    value: FlagValue,
    /// Why it is not needed.
    text: &'static str,
}

#[derive(Clone, Copy, Debug)]
enum FlagValue {
    None,
    Optional,
    Required,
}

const fn flag(name: &'static str, value: FlagValue, text: &'static str) -> PerfFlag {
    PerfFlag { name, letter: None, value, text }
}

use FlagValue::{None as Bare, Optional, Required};

/// These tune work that prec does not do, or ask for what it always does. Their values are numbers.
const UNNEEDED: &[PerfFlag] = &[
    flag("aio", Optional, "Each ring has its own writing thread already"),
    PerfFlag { letter: Some('B'), ..flag("no-buildid", Bare, "There is no pass at the end") },
    PerfFlag { letter: Some('N'), ..flag("no-buildid-cache", Bare, "No binaries are copied") },
    flag("buildid-mmap", Bare, "Mappings always carry build ids"),
    flag("buildid-all", Bare, "Every mapped binary has its build id, with or without samples"),
    flag("num-thread-synthesize", Required, "/proc is read by as many threads as it is worth"),
    flag("off-cpu-thresh", Required, "Every block has a sample of its own, however short it is"),
    flag("proc-map-timeout", Required, "Mappings are always read whole"),
    flag("sample-identifier", Bare, "Samples always carry their event's id"),
    flag("timestamp-boundary", Bare, "The first and last sample times are always stored"),
];

impl PerfFlag {
    fn arg(&self) -> Arg {
        let arg = Arg::new(self.name).long(self.name).short(self.letter);
        match self.value {
            Bare => arg.action(ArgAction::SetTrue),
            Optional => arg.action(ArgAction::Set).num_args(0..=1).require_equals(true),
            Required => arg.action(ArgAction::Set).allow_hyphen_values(true),
        }
    }
}

#[derive(Debug)]
pub(super) struct PerfOnlyArgs;

impl clap::Args for PerfOnlyArgs {
    fn augment_args(command: Command) -> Command {
        let unneeded = UNNEEDED.iter().map(|flag| {
            let arg = flag.arg().help(flag.text);
            let arg = arg.help_heading("Accepted from perf's command line, and not needed");
            match flag.value {
                Bare => arg,
                _ => arg.value_name("N").value_parser(clap::value_parser!(u64)),
            }
        });
        command.args(unneeded)
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl FromArgMatches for PerfOnlyArgs {
    fn from_arg_matches(_: &ArgMatches) -> Result<Self, clap::Error> {
        Ok(Self)
    }

    fn update_from_arg_matches(&mut self, _: &ArgMatches) -> Result<(), clap::Error> {
        Ok(())
    }
}
