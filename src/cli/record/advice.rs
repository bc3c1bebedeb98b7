//! The line that suggests `--stacks` after a recording whose stacks are of little use.

use std::ffi::OsString;
use std::time::Duration;

use crate::data::read::Recording;
use crate::escape::printable;
use crate::record::Summary;
use crate::sample::{FEWEST_STACKS, Machine, StackFault, common_fault};
use crate::symbols::Options;

/// Opening a recording takes time by its size, so one is looked at only if it has at most this
/// many bytes, or an eighth of that for each second that it took.
const SMALL: u64 = 32 << 20;
const LARGEST: u64 = 1 << 30;

/// `command` is the one that was recorded. A recording that cannot be read again gets no advice.
pub(super) fn better_command(
    summary: &Summary,
    took: Duration,
    command: &[OsString],
) -> Option<String> {
    let limit = (SMALL / 8).saturating_mul(took.as_secs()).clamp(SMALL, LARGEST);
    let is_on_disk =
        summary.path.as_os_str() != "-" && (summary.path.is_file() || summary.path.is_dir());
    if summary.samples < FEWEST_STACKS || summary.bytes > limit || !is_on_disk {
        return None;
    }
    let recording = Recording::open(&summary.path).ok()?;
    let machine = Machine::of(&recording, Options::default()).ok()?;
    let fault = match common_fault(&recording, &machine).ok()?? {
        StackFault::Broken => "are broken",
        StackFault::UnnamedCode => "have generated code with no names",
    };
    let words: Vec<_> = std::env::args_os().skip(1).collect();
    let own = words.len().saturating_sub(command.len());
    let (mut line, mut flags) = ("prec".to_owned(), words[..own].iter().peekable());
    line.extend(flags.next_if(|word| *word == "record").map(|_| " record"));
    line += " --stacks";
    while let Some(word) = flags.next() {
        if word == "--call-graph" {
            flags.next();
        } else if word != "-g" && !word.as_encoded_bytes().starts_with(b"--call-graph=") {
            line += &quoted(word);
        }
    }
    line.extend(command.iter().map(quoted));
    Some(format!("most stacks {fault}; for better ones, run: {line}"))
}

/// A space, and the word as a shell takes it.
fn quoted(word: &OsString) -> String {
    let text = printable(word.as_encoded_bytes());
    let is_plain = |c: char| c.is_alphanumeric() || "-_./,:=@%+".contains(c);
    if !text.is_empty() && text.chars().all(is_plain) {
        format!(" {text}")
    } else {
        format!(" '{}'", text.replace('\'', r"'\''"))
    }
}
