//! `perf-PID.map`: lines of `START SIZE NAME`, with both numbers in hexadecimal.

use std::io::{self, BufRead, BufReader, Read};

use super::code::Code;

pub(super) const MAX_MAP_SIZE: u64 = 4 << 30;
const MAX_LINE_SIZE: usize = 1 << 20;
const LINE_ENDS: [char; 2] = ['\n', '\r'];

/// Skips lines that are not of that form, since runtimes put line ends in names.
pub(super) fn parse(file: impl Read) -> io::Result<Vec<Code>> {
    let (mut file, mut decoder) = (BufReader::new(file), encoding_rs::UTF_8.new_decoder());
    let (mut all, mut text, mut is_blank) = (Vec::new(), String::new(), true);
    loop {
        let (chunk, known) = (file.fill_buf()?, text.len());
        let is_last = chunk.is_empty();
        text.reserve(decoder.max_utf8_buffer_length(chunk.len()).unwrap_or_default());
        let (_, count, _) = decoder.decode_to_string(chunk, &mut text, is_last);
        file.consume(count);
        let ended = text[known..].rfind(LINE_ENDS).map_or(0, |end| known + end + 1);
        let lines = &text[..if is_last { text.len() } else { ended }];
        is_blank &= lines.trim().is_empty();
        all.extend(lines.split(LINE_ENDS).filter_map(parse_line));
        text.drain(..ended);
        if text.len() > MAX_LINE_SIZE {
            return Err(io::Error::other("a line is longer than the limit of 1 MiB"));
        } else if is_last && all.is_empty() && !is_blank {
            return Err(io::Error::other("no line has the form START SIZE NAME, in hexadecimal"));
        } else if is_last {
            return Ok(all);
        }
    }
}

pub(crate) fn print(all: &[Code]) -> String {
    all.iter().map(|code| format!("{:x} {:x} {}\n", code.start, code.size, code.name)).collect()
}

fn parse_line(line: &str) -> Option<Code> {
    let (start, rest) = number(line.trim())?;
    let (size, name) = number(rest)?;
    Some(Code { start, size: size.max(1), name: name.into(), ..Code::default() })
}

fn number(text: &str) -> Option<(u64, &str)> {
    let (word, rest) = text.split_once(char::is_whitespace)?;
    let digits = word.strip_prefix("0x").or_else(|| word.strip_prefix("0X")).unwrap_or(word);
    Some((u64::from_str_radix(digits, 16).ok()?, rest.trim_start()))
}
