//! Annotated functions as text.

use std::cmp::Reverse;
use std::io::{self, Write};

use crate::analysis::annotation::{Annotation, Instruction, Line, Listing};
use crate::analysis::rows::percent;
use crate::escape::printable;
use crate::profile::Weight;
use crate::sample::UNKNOWN;
use crate::symbols::short_name;

/// A source line, or an instruction. The text is safe for a terminal.
pub(crate) struct Row {
    pub instruction: Option<usize>,
    pub text: String,
}

/// The instructions, with a source line wherever that changes.
pub(crate) fn rows(listing: &Listing) -> Vec<Row> {
    let all = &listing.instructions;
    let label = |it: &Instruction| it.label_name().map_or_else(String::new, |name| name + ":");
    let address_width = all.last().map_or(0, |last| format!("{:x}", last.address).len());
    let label_width = all.iter().map(|it| label(it).len()).max().unwrap_or(0);
    let (mut rows, mut before) = (Vec::new(), String::new());
    for (index, it) in all.iter().enumerate() {
        if let Some(line) =
            it.line.as_deref().filter(|_| index == 0 || it.line != all[index - 1].line)
        {
            let text = source(line) + &inlining(line);
            if text != before {
                rows.push(Row { instruction: None, text: text.clone() });
                before = text;
            }
        }
        let (address, label, text) = (it.address, label(it), printable(&it.text));
        let text = format!("  {address:address_width$x}  {label:label_width$}  {text}");
        rows.push(Row { instruction: Some(index), text });
    }
    rows
}

pub(crate) fn write(out: &mut impl Write, annotations: &[Annotation]) -> io::Result<()> {
    for (index, it) in annotations.iter().enumerate() {
        let object = it.object.as_ref().map_or(UNKNOWN, |object| &object.short);
        let [name, object, event] = [&*it.name, object, &it.event].map(printable);
        let (gap, samples) = (if index == 0 { "" } else { "\n" }, it.weight.samples);
        let noun = if samples == 1 { "sample" } else { "samples" };
        writeln!(out, "{gap}{name} in {object}: {samples} {noun}, {:.2}% of {event}", it.percent)?;
        let figures = |Weight { period, samples }| match samples {
            0 => " ".repeat(16),
            _ => format!("{:6.2}% {samples:8}", percent(period, it.weight.period)),
        };
        let has_code = !it.listing.instructions.is_empty();
        let mut lines = Vec::from_iter(it.lines.iter().filter(|line| line.1.samples > 0));
        lines.sort_by_key(|line| Reverse(line.1));
        if !lines.is_empty() {
            let heading = if has_code { "Line" } else { "Line, with what it calls" };
            writeln!(out, "\nPercent  Samples  {heading}")?;
        }
        for (line, weight) in lines {
            writeln!(out, "{}  {}", figures(*weight), source(line))?;
        }
        if has_code {
            writeln!(out, "\nPercent  Samples  Code")?;
        }
        for Row { instruction, text } in rows(&it.listing) {
            let weight = instruction.map(|index| it.weights[index]).unwrap_or_default();
            writeln!(out, "{}  {text}", figures(weight))?;
        }
    }
    Ok(())
}

fn source(line: &Line) -> String {
    let mark = if line.is_stale { " (changed)" } else { "" };
    let text = line.text.as_deref().unwrap_or_default().trim().replace('\t', " ");
    printable(format!("{}{mark}  {text}", place(&line.file, line.number)).trim_end()).into_owned()
}

/// Names the function that the line is in, and the line of ours that leads there.
fn inlining(line: &Line) -> String {
    let (Some(inner), Some(outer)) = (line.inlined.first(), line.inlined.last()) else {
        return String::new();
    };
    let name = short_name(inner.name.as_deref().unwrap_or(UNKNOWN));
    let call = outer.file.as_deref().zip(outer.line).map(|it| format!(" at {}", place(it.0, it.1)));
    printable(&format!("  [{name}, inlined{}]", call.unwrap_or_default())).into_owned()
}

fn place(file: &str, number: u32) -> String {
    format!("{}:{number}", file.rsplit('/').next().unwrap_or(file))
}
