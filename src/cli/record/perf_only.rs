//! The flags of `perf record` that prec has no use for, or does not have.

use clap::{Arg, ArgAction, ArgMatches, Command, FromArgMatches};

use crate::error::{Error, Result};

/// A flag's long name, its letter, and whether it needs a value.
type Flag = (&'static str, Option<char>, bool);

/// These tune work that prec does not do, or ask for what it always does. Each has its help text.
const UNNEEDED: &[(Flag, &str)] = &[
    (("aio", None, false), "Each ring has its own writing thread already"),
    (("no-buildid", Some('B'), false), "There is no pass at the end to leave out"),
    (("no-buildid-cache", Some('N'), false), "No binaries are copied to a cache"),
    (("no-bpf-event", None, false), "No BPF events are collected"),
    (("buildid-mmap", None, false), "Mappings always carry build ids"),
    (("buildid-all", None, false), "Every mapped binary has its build id, with or without samples"),
    (("sample-identifier", None, false), "Samples always carry their event's id"),
    (("timestamp-boundary", None, false), "The first and last sample times are always stored"),
];

const USE_PERF: &str = "leave it out, or use stock perf for this recording";

/// Each has what to do instead.
const REFUSED: &[(Flag, &str)] = &[
    (("affinity", None, true), "leave it out: each drain thread stays near its ring's CPU"),
    (("aux-sample", None, false), USE_PERF),
    (("clang-opt", None, true), USE_PERF),
    (("clang-path", None, true), USE_PERF),
    (("code-page-size", None, false), USE_PERF),
    (("data-mmap", None, false), "use -d, which records data mappings"),
    (("data-page-size", None, false), USE_PERF),
    (("debuginfod", None, false), "leave it out: symbols are found when a recording is read"),
    (("dry-run", None, false), "record `true` to /dev/null instead"),
    (("exclude-perf", None, false), "use --filter with a condition on common_pid"),
    (("group", None, false), "write the group in braces: -e '{a,b}'"),
    (("kcore", None, false), USE_PERF),
    (("kernel-callchains", None, false), USE_PERF),
    (("latency", None, false), "use --switch-events"),
    (("mmap-flush", None, true), "leave it out: a ring is drained at an eighth of its size (-m)"),
    (("no-buffering", None, false), "leave it out: every ring is drained twice a second"),
    (("no-samples", Some('n'), false), "use `prec stat`"),
    (("num-thread-synthesize", None, true), "leave it out: /proc is read in parallel"),
    (("off-cpu-thresh", None, true), "leave it out: --off-cpu records every block"),
    (("proc-map-timeout", None, true), "leave it out: mappings are always read whole"),
    (("realtime", Some('r'), true), "run prec under `chrt`"),
    (("running-time", None, false), USE_PERF),
    (("sample-mem-info", None, false), "use -d"),
    (("setup-filter", None, true), USE_PERF),
    (
        ("snapshot", Some('S'), false),
        "hardware traces need stock perf; for samples, use --overwrite",
    ),
    (("switch-output-event", None, true), "use --switch-output and send SIGUSR2"),
    (("synth", None, true), "leave it out: running processes are always described"),
    (("tail-synthesize", None, false), "leave it out: every piece gets the context that it needs"),
    (("timestamp-filename", None, false), "put the time into the name that you give -o"),
    (("transaction", None, false), USE_PERF),
    (("user-callchains", None, false), USE_PERF),
    (("vmlinux", None, true), USE_PERF),
];

/// The first refused flag that was given, and its remedy.
#[derive(Debug)]
pub(super) struct PerfOnlyArgs(Option<&'static (Flag, &'static str)>);

impl PerfOnlyArgs {
    pub fn check(&self) -> Result<()> {
        let Some(((name, letter, _), remedy)) = self.0 else { return Ok(()) };
        let letter = letter.map(|letter| format!("-{letter}/")).unwrap_or_default();
        Err(Error::usage(format!("prec does not have perf's {letter}--{name}")).remedy(*remedy))
    }
}

impl clap::Args for PerfOnlyArgs {
    fn augment_args(command: Command) -> Command {
        let plain = |(name, letter, _): Flag| Arg::new(name).long(name).short(letter);
        let optional_value =
            |arg: Arg| arg.action(ArgAction::Set).num_args(0..=1).require_equals(true);
        let unneeded = UNNEEDED.iter().map(|&(flag, help)| {
            let arg = plain(flag)
                .help(help)
                .help_heading("Accepted from perf's command line, and not needed");
            if flag.0 == "aio" {
                optional_value(arg).value_name("N").value_parser(clap::value_parser!(u32))
            } else {
                arg.action(ArgAction::SetTrue)
            }
        });
        let refused = REFUSED.iter().map(|&(flag, _)| {
            let arg = plain(flag).hide(true);
            if flag.2 { arg.allow_hyphen_values(true) } else { optional_value(arg) }
        });
        command.args(unneeded).args(refused)
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl FromArgMatches for PerfOnlyArgs {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        Ok(Self(REFUSED.iter().find(|((name, ..), _)| matches.contains_id(name))))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|parsed| *self = parsed)
    }
}
