//! The spellings that perf takes and clap does not: an optional value right after its letter
//! (`-z3`, `-Iax,bx`), and the opposite of any long flag (`--no-group`, `--buffering`).

use std::ffi::OsString;

use clap::{Arg, ArgAction, Command};

use crate::cli::refused::refusal;

/// Makes `prec` take its `arguments`, which start with its own name, if they are a recording's.
pub(in crate::cli) fn accept_perf_spellings(prec: Command, arguments: &mut [OsString]) -> Command {
    let is_named = arguments.get(1).is_some_and(|first| first == "record");
    let flags = arguments.get_mut(1 + usize::from(is_named)..).unwrap_or_default();
    match respell(&prec, flags) {
        opposites if opposites.is_empty() => prec,
        opposites if is_named => prec.mut_subcommand("record", |record| record.args(opposites)),
        opposites => prec.args(opposites),
    }
}

/// Inserts the `=` that clap wants, and gives the opposites that are used. Declaring all of
/// them would slow every start.
fn respell(command: &Command, arguments: &mut [OsString]) -> Vec<Arg> {
    let (mut arguments, mut opposites) = (arguments.iter_mut(), Vec::<Arg>::new());
    let has_value = |flag: &&Arg| {
        flag.get_action().takes_values() && flag.get_num_args().is_none_or(|it| it.takes_values())
    };
    while let Some(argument) = arguments.next() {
        // The first word that is not a flag or its value starts the recorded command.
        let word = argument.to_str().and_then(|word| word.strip_prefix('-'));
        let Some(word) = word.filter(|word| !matches!(*word, "" | "-")) else { break };
        let takes_next = if let Some(long) = word.strip_prefix('-') {
            let flag = find(command, long);
            if flag.is_none() && opposites.iter().all(|it| it.get_id() != long) {
                opposites.extend(opposite(command, long));
            }
            flag.filter(has_value).is_some_and(|flag| !flag.is_require_equals_set())
        } else {
            let find = |(at, letter)| {
                let flag = command.get_arguments().find(|flag| flag.get_short() == Some(letter));
                Some((at + 1, flag.filter(has_value)?))
            };
            let Some((end, flag)) = word.char_indices().find_map(find) else { continue };
            let (letters, value) = word.split_at(end);
            let takes_next = value.is_empty() && !flag.is_require_equals_set();
            if flag.is_require_equals_set() && !value.is_empty() && !value.starts_with('=') {
                *argument = format!("-{letters}={value}").into();
            }
            takes_next
        };
        if takes_next {
            arguments.next();
        }
    }
    opposites
}

fn find<'c>(command: &'c Command, long: &str) -> Option<&'c Arg> {
    command.get_arguments().find(|flag| flag.get_long() == Some(long))
}

/// A flag that undoes every earlier use of another.
fn opposite(command: &Command, long: &str) -> Option<Arg> {
    let undone = long.strip_prefix("no-").and_then(|name| find(command, name));
    let undone = undone.or_else(|| find(command, &format!("no-{long}")))?;
    if refusal("record", &format!("--{long}")).is_some() {
        return None;
    }
    let name: &'static str = String::leak(long.to_owned());
    let flag = Arg::new(name).long(name).hide(true).action(ArgAction::SetTrue);
    let short_form = (long == "no-call-graph").then_some("graph");
    Some(flag.overrides_with(undone.get_id()).overrides_with_all(short_form))
}
