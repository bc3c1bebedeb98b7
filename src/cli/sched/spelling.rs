//! The command lines that `perf sched` takes and clap does not.

use std::ffi::OsString;

use clap::Command;

use crate::cli::{record, refused};
use crate::error::Result;

/// Where the word after `sched` is, among the arguments of `prec`.
const ACTION: usize = 2;

/// Makes `prec` take its `arguments`, if they are those of `prec sched`. perf has `-i` and its
/// like in front of a reader's name as well as after it.
pub(in crate::cli) fn accept_perf_spellings(
    prec: Command,
    arguments: &mut [OsString],
) -> Result<Command> {
    let is_sched = arguments.get(1).is_some_and(|first| first == "sched");
    let Some(at) = action_in(arguments).filter(|_| is_sched) else { return Ok(prec) };
    let action = prec.find_subcommand("sched").and_then(|it| it.find_subcommand(&arguments[at]));
    match action.map(Command::get_name) {
        None => {
            let refusal = refused::subcommand_refusal("sched", &arguments[at].to_string_lossy());
            refusal.map_or(Ok(prec), Err)
        }
        // A second `record` is the program to record, so no flags follow.
        Some("record") if arguments.get(at + 1).is_some_and(|next| next == "record") => Ok(prec),
        Some("record") => Ok(prec.mut_subcommand("sched", |sched| {
            sched.mut_subcommand("record", |it| {
                record::accept_perf_spellings(it, &mut arguments[at..])
            })
        })),
        Some(_) => {
            arguments[ACTION..=at].rotate_right(1);
            Ok(prec)
        }
    }
}

/// The first word after `sched` that is neither a flag nor the name of the input.
fn action_in(arguments: &[OsString]) -> Option<usize> {
    let names_input = |word: &[u8]| {
        let letters = word.strip_prefix(b"-").and_then(|it| it.strip_suffix(b"i"));
        word == b"--input" || letters.is_some_and(|it| it.iter().all(|it| b"fvD".contains(it)))
    };
    (ACTION..arguments.len()).find(|&at| {
        !arguments[at].as_encoded_bytes().starts_with(b"-")
            && !names_input(arguments[at - 1].as_encoded_bytes())
    })
}
