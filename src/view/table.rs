//! Rows by their sort keys: as columns that are laid out as in perf's reports, and as JSON.

use std::io::{self, Write};

use serde_json::{Map, Value};

use crate::analysis::keys::{Cell, FunctionName, SortKey};
use crate::escape::printable;

/// A longer name pushes the rest of its own line aside, instead of widening every line.
const MAX_WIDTH: usize = 60;

struct Column {
    heading: &'static str,
    width: usize,
    is_number: bool,
}

/// Columns of figures, and then one for each sort key.
pub(super) struct Table(Vec<Column>);

impl Table {
    /// `figures` are headings with their widths.
    pub fn new<'a>(
        figures: &[(&'static str, usize)],
        keys: &[SortKey],
        rows: impl Iterator<Item = &'a [Cell<'a>]> + Clone,
    ) -> Self {
        let figures =
            figures.iter().map(|&(heading, width)| Column { heading, width, is_number: true });
        let names = keys.iter().enumerate().map(|(index, key)| {
            let widths = rows.clone().map(|cells| width_of(&cells[index]));
            Column {
                heading: heading(*key),
                width: widths.fold(heading(*key).len(), usize::max).min(MAX_WIDTH),
                is_number: matches!(key, SortKey::Pid | SortKey::Tid | SortKey::Cpu),
            }
        });
        Self(figures.chain(names).collect())
    }

    pub fn write_headings(&self, out: &mut impl Write) -> io::Result<()> {
        self.write_line(out, "# ", self.0.iter().map(|column| column.heading.to_owned()))?;
        self.write_line(out, "# ", self.0.iter().map(|column| ".".repeat(column.width)))?;
        writeln!(out, "#")
    }

    pub fn write_row(
        &self,
        out: &mut impl Write,
        figures: impl IntoIterator<Item = String>,
        cells: &[Cell],
    ) -> io::Result<()> {
        self.write_line(out, "  ", figures.into_iter().chain(cells.iter().map(Cell::to_string)))
    }

    fn write_line(
        &self,
        out: &mut impl Write,
        prefix: &str,
        texts: impl Iterator<Item = String>,
    ) -> io::Result<()> {
        for (index, (column, text)) in self.0.iter().zip(texts).enumerate() {
            let (gap, text) = (if index == 0 { prefix } else { "  " }, printable(&text));
            match column {
                Column { is_number: true, width, .. } => write!(out, "{gap}{text:>width$}")?,
                _ if index + 1 == self.0.len() => write!(out, "{gap}{text}")?,
                Column { width, .. } => write!(out, "{gap}{text:width$}")?,
            }
        }
        writeln!(out)
    }
}

fn width_of(cell: &Cell) -> usize {
    match cell {
        Cell::Text(text) => printable(&**text).chars().count(),
        _ => printable(&cell.to_string()).chars().count(),
    }
}

fn heading(key: SortKey) -> &'static str {
    match key {
        SortKey::Comm => "Command",
        SortKey::Pid => "Pid",
        SortKey::Tid => "Tid",
        SortKey::Cpu => "CPU",
        SortKey::Dso => "Shared Object",
        SortKey::Sym => "Symbol",
        SortKey::Srcline => "Source:Line",
        SortKey::Srcfile => "Source File",
    }
}

/// The fields that name a row in JSON.
pub(super) fn json_row(keys: &[SortKey], cells: &[Cell]) -> Value {
    let mut fields = Map::new();
    for (key, cell) in keys.iter().zip(cells) {
        let value = match cell {
            Cell::Number(number) => Value::from(*number),
            Cell::Text(text) => text.as_ref().into(),
            Cell::Function(function) => function.bare_name().into(),
        };
        fields.insert(key.name().into(), value);
        if let Cell::Function(FunctionName { inlined: true, .. }) = cell {
            fields.insert("inlined".into(), true.into());
        }
    }
    fields.into()
}
