//! The first argument, which is a subcommand or a program to record.

use std::ffi::OsString;
use std::path::Path;

use clap::Command;

use crate::error::{Error, ErrorKind, Result};

/// Names that are, or may become, subcommands. They never run a program, so that no command
/// line changes its meaning in a later release.
const RESERVED: &[&str] = &[
    "annotate",
    "archive",
    "bolt",
    "buildid-list",
    "convert",
    "diff",
    "doctor",
    "evlist",
    "export",
    "info",
    "inject",
    "list",
    "lock",
    "mem",
    "optimize",
    "probe",
    "report",
    "sched",
    "script",
    "service",
    "stat",
    "top",
    "trace",
    "version",
];

/// perf's first word is always a subcommand, so it never names a program to record.
pub(super) fn answer_as_perf(prec: &Command, first: &mut OsString) -> Result<()> {
    match &*first.to_string_lossy() {
        "--version" | "-v" => *first = "version".into(),
        "--help" | "-h" | "help" => {}
        name if prec.find_subcommand(name).is_some() => {}
        name => {
            return Err(Error::usage(format!(
                "this `perf` is prec, which has no subcommand `{name}`"
            ))
            .remedy("use stock perf for it"));
        }
    }
    Ok(())
}

/// Refuses a reserved name, and a misspelt subcommand unless there is a program of that name.
pub(super) fn check(prec: &Command, word: &str) -> Result<()> {
    if word == "help"
        || word.starts_with('-')
        || word.contains('/')
        || prec.find_subcommand(word).is_some()
    {
        return Ok(());
    }
    if RESERVED.contains(&word) {
        let cause =
            format!("`{word}` is reserved for a subcommand that this release does not have");
        return Err(Error::usage(cause)
            .remedy(format!("to record a program of that name, run `prec -- {word}`")));
    }
    let Some(name) = nearest_subcommand(prec, word).filter(|_| is_missing_from_path(word)) else {
        return Ok(());
    };
    let local = if Path::new(word).is_file() {
        format!(", or `prec ./{word}` to record that program")
    } else {
        String::new()
    };
    let cause = format!("cannot run {word}: it is no subcommand, and no program in PATH");
    Err(Error::new(ErrorKind::CommandNotFound, cause)
        .remedy(format!("did you mean `prec {name}`{local}?")))
}

/// `record` and `report` are subcommands of `perf stat`. To `prec stat` they are programs.
pub(super) fn check_counted(command: &[OsString]) -> Result<()> {
    match command.first().and_then(|word| word.to_str()) {
        Some(word @ ("record" | "report")) if is_missing_from_path(word) => {
            let cause = format!(
                "cannot run {word}: it is no program in PATH, and prec does not have perf's `stat {word}`"
            );
            Err(Error::new(ErrorKind::CommandNotFound, cause)
                .remedy("keep counts with `prec stat -j -o FILE`"))
        }
        _ => Ok(()),
    }
}

/// One slip of a finger is allowed in a short name, and two in a long one.
fn nearest_subcommand<'a>(prec: &'a Command, word: &str) -> Option<&'a str> {
    let names = prec.get_subcommands().filter(|it| !it.is_hide_set()).map(Command::get_name);
    let word = word.to_lowercase();
    let distances = names.chain(["help"]).map(|name| (strsim::osa_distance(name, &word), name));
    distances
        .filter(|&(distance, name)| distance <= 1 + usize::from(name.len() > 5))
        .min()
        .map(|it| it.1)
}

/// Without `PATH`, only running it can tell.
fn is_missing_from_path(program: &str) -> bool {
    std::env::var_os("PATH")
        .is_some_and(|path| !std::env::split_paths(&path).any(|it| it.join(program).exists()))
}
