//! Names and numbers as text that is safe for a terminal, and fits its columns.

use ratatui::text::Span;

use crate::analysis::browse::{Event, Status, Zoom};
use crate::analysis::keys::{Cell, FunctionName, SortKey};
use crate::error::Error;
use crate::escape::printable;
use crate::profile::Frame;
use crate::sample::UNKNOWN;
use crate::symbols::short_name;

pub(crate) fn width(text: &str) -> usize {
    Span::raw(text).width()
}

/// As many of the characters as fit.
fn take(characters: impl Iterator<Item = char>, columns: usize) -> impl Iterator<Item = char> {
    let mut used = 0;
    characters.take_while(move |c| {
        used += width(c.encode_utf8(&mut [0; 4]));
        used <= columns
    })
}

/// With `~` in place of the end, if it is too wide.
pub(crate) fn cut(text: &str, columns: usize) -> String {
    if width(text) <= columns {
        return text.into();
    }
    take(text.chars(), columns.saturating_sub(1)).chain(take("~".chars(), columns)).collect()
}

/// With `~` in place of the middle, since a qualified name says most at its end.
pub(super) fn squeeze(text: &str, columns: usize) -> String {
    if width(text) <= columns {
        return text.into();
    }
    let start = cut(text, columns.div_ceil(3));
    let end: Vec<_> = take(text.chars().rev(), columns.saturating_sub(width(&start))).collect();
    // An accent whose letter is gone would land on the `~`.
    let end = end.into_iter().rev().skip_while(|c| width(c.encode_utf8(&mut [0; 4])) == 0);
    start.chars().chain(end).collect()
}

/// Exactly `columns` wide.
pub(crate) fn fit(text: &str, columns: usize) -> String {
    let text = cut(text, columns);
    format!("{text}{:1$}", "", columns.saturating_sub(width(&text)))
}

/// Breaks a line after a space where it can, and anywhere where it must.
pub(super) fn wrap(mut text: &str, columns: usize) -> Vec<String> {
    let mut lines = Vec::new();
    loop {
        let fits: usize = take(text.chars(), columns.max(2)).map(char::len_utf8).sum();
        let space = text[..fits].rfind(' ').filter(|&at| fits < text.len() && at > fits / 2);
        let (line, rest) =
            text.split_at(space.map_or(text.ceil_char_boundary(fits.max(1)), |at| at + 1));
        lines.push(line.to_owned());
        if rest.is_empty() {
            return lines;
        }
        text = rest;
    }
}

pub(crate) fn heading(key: SortKey) -> &'static str {
    match key {
        SortKey::Comm => "Thread",
        SortKey::Pid => "PID",
        SortKey::Tid => "TID",
        SortKey::Cpu => "CPU",
        SortKey::Dso => "Object",
        SortKey::Sym => "Function",
        SortKey::Srcline => "Line",
        SortKey::Srcfile => "File",
        _ => key.name(),
    }
}

pub(crate) fn cell(cell: &Cell, is_full: bool) -> String {
    let text = match *cell {
        Cell::Function(function @ FunctionName { name: Ok(name), .. }) if !is_full => {
            Cell::Function(FunctionName { name: Ok(&short_name(name)), ..function }).to_string()
        }
        _ => cell.to_string(),
    };
    printable(&text).into_owned()
}

/// The cause, and then the remedy. There is at least one line.
pub(super) fn message(error: &Error) -> Vec<String> {
    error.to_string().split('\n').map(|line| printable(line.trim()).into_owned()).collect()
}

/// With perf's mark for kernel or user code.
pub(crate) fn function(frame: &Frame, is_full: bool) -> String {
    cell(&Cell::Function(FunctionName::of(frame)), is_full)
}

/// Without that mark.
pub(super) fn name(frame: &Frame, is_full: bool) -> String {
    function(frame, is_full).split_off("[.] ".len())
}

pub(super) fn object(frame: &Frame) -> String {
    printable(frame.object.as_ref().map_or(UNKNOWN, |names| &names.short)).into_owned()
}

/// Says which threads a zoom keeps.
pub(super) fn threads(zoom: &Zoom) -> String {
    let Zoom::Threads(keys, origin) = zoom else { return String::new() };
    let part = |key: &SortKey| {
        Some(format!("{} {}", heading(*key).to_lowercase(), cell(&key.of_origin(origin)?, true)))
    };
    keys.iter().filter_map(part).collect::<Vec<_>>().join(", ")
}

pub(crate) fn status(status: &Status, event: &Event) -> String {
    let seconds = status.elapsed.map(|elapsed| elapsed.as_secs());
    let mut text = seconds.map_or(String::new(), |it| format!("{}:{:02}  ", it / 60, it % 60));
    let (name, lost) = (printable(&event.name), status.lost_samples);
    text += &format!("{name}  {} samples, {lost} lost", event.samples);
    if status.lost_side_band > 0 {
        text += &format!(", {} mappings or names lost", status.lost_side_band);
    }
    if status.throttles > 0 {
        text += &format!(", throttled {} times", status.throttles);
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wide_characters_never_overflow_a_column() {
        let name = "a計算e\u{301}::関数b";
        for columns in 0..20 {
            assert_eq!(width(&fit(name, columns)), columns);
            assert!(width(&squeeze(name, columns)) <= columns);
            let lines = wrap(name, columns);
            assert!(lines.concat() == name && lines.iter().all(|it| width(it) <= columns.max(2)));
        }
        assert_eq!([cut(name, 5), squeeze(name, 9)], ["a計~", "a~::関数b"]);
    }
}
