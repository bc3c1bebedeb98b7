//! A copy of /proc/kallsyms as a person has saved it, put back into the kernel's format.

use std::fmt::Write;

/// The list, sorted, and the numbers of the lines that are no symbols.
#[derive(Debug, Default, PartialEq, Eq)]
pub(super) struct Tidied {
    pub text: String,
    pub skipped: Vec<usize>,
}

struct Line<'a> {
    address: u64,
    kind: &'a str,
    name: &'a str,
    module: Option<&'a str>,
}

pub(super) fn tidy(saved: &[u8]) -> Tidied {
    let (saved, ..) = encoding_rs::UTF_8.decode(saved);
    let (mut lines, mut tidied) = (Vec::new(), Tidied::default());
    let all = saved.lines().flat_map(|line| line.split('\r'));
    for (index, line) in all.enumerate().filter(|(_, line)| !line.trim().is_empty()) {
        match parse(line) {
            Some(line) => lines.push(line),
            None => tidied.skipped.push(index + 1),
        }
    }
    // Aliases keep their order, since the last one counts.
    lines.sort_by_key(|line| (line.module, line.address));
    for Line { address, kind, name, module } in lines {
        // Writing to memory cannot fail.
        _ = write!(tidied.text, "{address:x} {kind} {name}");
        tidied.text.extend(module.into_iter().flat_map(|module| ["\t", module]).chain(["\n"]));
    }
    tidied
}

fn parse(line: &str) -> Option<Line<'_>> {
    let mut words = line.split_whitespace();
    let (address, kind, name, module) = (words.next()?, words.next()?, words.next()?, words.next());
    let digits = address.strip_prefix("0x").or(address.strip_prefix("0X")).unwrap_or(address);
    let is_module = |word: &str| word.starts_with('[') && word.ends_with(']');
    let line = Line { address: u64::from_str_radix(digits, 16).ok()?, kind, name, module };
    (kind.len() == 1 && module.is_none_or(is_module) && words.next().is_none()).then_some(line)
}
