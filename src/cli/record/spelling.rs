//! perf lets an optional value follow its letter directly (`-z3`, `-Iax,bx`); clap wants `=`.

use std::ffi::OsString;

use clap::Command;

/// Inserts the `=` in the flags of `command`, which `arguments` starts with.
pub(in crate::cli) fn add_equals_signs(command: &Command, arguments: &mut [OsString]) {
    let mut arguments = arguments.iter_mut();
    while let Some(argument) = arguments.next() {
        // The first word that is not a flag or its value starts the recorded command.
        let Some(word) = argument
            .to_str()
            .and_then(|word| word.strip_prefix('-'))
            .filter(|word| !matches!(*word, "" | "-"))
        else {
            return;
        };
        let with_values =
            || command.get_arguments().filter(|flag| flag.get_action().takes_values());
        let takes_next = if let Some(long) = word.strip_prefix('-') {
            with_values().any(|flag| flag.get_long() == Some(long) && !flag.is_require_equals_set())
        } else {
            let find = |(at, letter)| {
                Some((at + 1, with_values().find(|flag| flag.get_short() == Some(letter))?))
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
}
