//! `-v` and `-vv`, which print the library's log.

use clap::{Arg, ArgAction, ArgMatches, Command};

use super::message;

const ID: &str = "log";

/// Those that read symbols or open events. `record`, `stat` and `optimize` have their own `-v`.
const SUBCOMMANDS: &[&str] = &[
    "annotate", "archive", "bolt", "convert", "diff", "doctor", "export", "list", "report",
    "script", "service", "top",
];

pub(super) fn add_flag(prec: Command) -> Command {
    let flag = Arg::new(ID)
        .short('v')
        .long("verbose")
        .action(ArgAction::Count)
        .global(true)
        .help_heading(None)
        .help("Say which files and events are tried, and why they are passed over; -vv says more");
    prec.mut_subcommands(|subcommand| {
        if SUBCOMMANDS.contains(&subcommand.get_name()) {
            subcommand.arg(&flag)
        } else {
            subcommand
        }
    })
}

pub(super) fn start_log(matches: &ArgMatches) {
    if let Some((name, matches)) = matches.subcommand()
        && SUBCOMMANDS.contains(&name)
    {
        message::show_log(matches.get_count(ID));
    }
}
