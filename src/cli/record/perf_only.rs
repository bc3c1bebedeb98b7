//! The flags of `perf record` that prec has no use for, or does not have.

use clap::{Arg, ArgAction, ArgMatches, Command, FromArgMatches};

use crate::error::{Error, Result};

#[derive(Debug)]
struct PerfFlag {
    name: &'static str,
    letter: Option<char>,
    value: FlagValue,
    /// The help of a flag that is not needed, or why one is refused and what to do instead.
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

const NO_TRACES: &str =
    "prec records no hardware traces; use stock perf, or --overwrite for samples";
const NO_BPF: &str = "prec compiles and loads no BPF programs; use stock perf for this recording";

const REFUSED: &[PerfFlag] = &[
    flag("aux-sample", Optional, NO_TRACES),
    flag("clang-opt", Required, NO_BPF),
    flag("clang-path", Required, NO_BPF),
    flag("debuginfod", Optional, "leave it out: symbols are found when a recording is read"),
    flag(
        "kcore",
        Optional,
        "prec copies no kernel code; `prec archive` keeps the kernel's symbols",
    ),
    flag("latency", Optional, "prec has no report of latency; use --switch-events or --off-cpu"),
    flag("no-timestamp", Optional, "leave it out: times put the records of all rings in order"),
    flag("setup-filter", Required, NO_BPF),
    PerfFlag { letter: Some('S'), ..flag("snapshot", Optional, NO_TRACES) },
    flag("vmlinux", Required, "leave it out: kernel symbols are found when a recording is read"),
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

/// The first refused flag that was given.
#[derive(Debug)]
pub(super) struct PerfOnlyArgs(Option<&'static PerfFlag>);

impl PerfOnlyArgs {
    pub fn check(&self) -> Result<()> {
        let Some(PerfFlag { name, letter, text, .. }) = self.0 else { return Ok(()) };
        let letter = letter.map(|letter| format!("-{letter}/")).unwrap_or_default();
        Err(Error::usage(format!("prec does not have perf's {letter}--{name}")).remedy(*text))
    }
}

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
        command.args(unneeded).args(REFUSED.iter().map(|flag| flag.arg().hide(true)))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl FromArgMatches for PerfOnlyArgs {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        Ok(Self(REFUSED.iter().find(|flag| matches.contains_id(flag.name))))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|parsed| *self = parsed)
    }
}
