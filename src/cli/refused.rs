//! The flags that perf has and prec does not. The manual's table of them is the only list.

use std::ffi::OsString;

use clap::Command;

use crate::error::Error;

const TABLE: &str = include_str!("../../docs/refused-flags.md");

/// Each flag that `subcommand` lacks, as `-x/--long` or `--long`, with what to do instead.
fn refused(subcommand: &str) -> impl Iterator<Item = (&'static str, &'static str)> {
    let rows = TABLE.lines().filter_map(move |line| {
        let mut cells = line.strip_prefix("| ")?.strip_suffix(" |")?.split(" | ");
        let (subcommands, flags, remedy) = (cells.next()?, cells.next()?, cells.next()?);
        subcommands.split(", ").any(|it| it == subcommand).then_some((flags, remedy))
    });
    rows.flat_map(|(flags, remedy)| flags.split(", ").map(move |it| (it.trim_matches('`'), remedy)))
}

/// Why `subcommand` does not take `flag`, if it is listed.
pub(super) fn refusal(subcommand: &str, flag: &str) -> Option<Error> {
    let (names, remedy) = refused(subcommand).find(|(it, _)| it.split('/').any(|it| it == flag))?;
    Some(Error::usage(format!("prec does not have perf's {names}")).remedy(remedy))
}

/// Why `parent` does not have the subcommand `name`, if it is listed.
pub(super) fn subcommand_refusal(parent: &str, name: &str) -> Option<Error> {
    let (_, remedy) = refused(parent).find(|&(it, _)| it == name)?;
    Some(Error::usage(format!("prec does not have perf's `{parent} {name}`")).remedy(remedy))
}

/// The subcommand that `arguments` call, and its name in the table.
fn called<'c>(prec: &'c Command, arguments: &[OsString]) -> Option<(&'c Command, String)> {
    let under = |parent: &'c Command, at: usize| parent.find_subcommand(arguments.get(at)?);
    let first = under(prec, 1).or_else(|| prec.find_subcommand("record"))?;
    Some(match under(first, 2).filter(|_| first.get_name() == "sched") {
        Some(action) if action.get_name() == "record" => (action, "record".to_owned()),
        Some(action) => (action, format!("sched {}", action.get_name())),
        None => (first, first.get_name().to_owned()),
    })
}

/// Replaces clap's complaint about a flag that it does not know and perf does.
pub(super) fn explain(
    prec: &Command,
    arguments: &[OsString],
    error: &clap::Error,
) -> Option<Error> {
    let is_unknown = error.kind() == clap::error::ErrorKind::UnknownArgument;
    let word = error.get(clap::error::ContextKind::InvalidArg).filter(|_| is_unknown)?.to_string();
    let flag = word.split('=').next()?;
    let (command, name) = &called(prec, arguments)?;
    refusal(name, flag).or_else(|| {
        // perf takes the opposite of every long flag.
        let long = flag.strip_prefix("--")?;
        let undone = long.strip_prefix("no-").map_or_else(|| format!("no-{long}"), str::to_owned);
        let is_own = command.get_arguments().any(|it| it.get_long() == Some(&undone));
        (is_own || refusal(name, &format!("--{undone}")).is_some()).then(|| {
            Error::usage(format!("prec does not have perf's {flag}"))
                .remedy(format!("leave it out, and also --{undone}, which it undoes"))
        })
    })
}
