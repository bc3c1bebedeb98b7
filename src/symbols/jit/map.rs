//! `perf-PID.map`: lines of `START SIZE NAME`, with both numbers in hexadecimal.

use super::code::Code;
use crate::symbols::kallsyms::hex_prefix;

/// Skips lines that are not of that form.
pub(super) fn parse(text: &[u8]) -> Vec<Code> {
    text.split(|&byte| byte == b'\n').filter_map(parse_line).collect()
}

pub(super) fn print<'a>(all: impl Iterator<Item = &'a Code>) -> String {
    all.map(|code| format!("{:x} {:x} {}\n", code.start, code.size, code.name)).collect()
}

fn parse_line(line: &[u8]) -> Option<Code> {
    let (start, rest) = number(line)?;
    let (size, name) = number(rest).filter(|(_, name)| !name.is_empty())?;
    let name = String::from_utf8_lossy(name).into();
    Some(Code { start, size: size.max(1), time: 0, name, lines: Vec::new() })
}

fn number(text: &[u8]) -> Option<(u64, &[u8])> {
    let text = text.trim_ascii_start();
    let (value, rest) = hex_prefix(text.strip_prefix(b"0x").unwrap_or(text))?;
    rest.split_first().filter(|(gap, _)| gap.is_ascii_whitespace()).map(|(_, rest)| (value, rest))
}
