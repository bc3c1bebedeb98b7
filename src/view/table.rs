//! Rows by their sort keys: as columns that are laid out as in perf's reports, and as JSON.

use std::io::{self, Write};

use serde_json::{Map, Value};

use crate::analysis::keys::{Cell, FunctionName, SortKey};
use crate::escape::printable;

/// A longer name pushes the rest of its own line aside, instead of widening every line.
const MAX_WIDTH: usize = 60;

struct Column {
    heading: String,
    width: usize,
    is_number: bool,
}

/// Columns of figures, and then one for each sort key.
pub(super) struct Table<'s> {
    columns: Vec<Column>,
    /// The columns' indices, from left to right.
    order: Vec<usize>,
    /// It takes the place of all padding.
    pub separator: Option<&'s str>,
}

impl Table<'_> {
    /// `figures` are headings with their widths.
    pub fn new<'a>(
        figures: &[(&str, usize)],
        keys: &[SortKey],
        rows: impl Iterator<Item = &'a [Cell<'a>]> + Clone,
    ) -> Self {
        let names = keys.iter().enumerate().map(|(index, key)| {
            let widths = rows.clone().map(|cells| width_of(&cells[index]));
            Column {
                heading: heading(*key).into(),
                width: widths.fold(heading(*key).len(), usize::max).min(MAX_WIDTH),
                is_number: matches!(
                    key,
                    SortKey::Pid | SortKey::Tid | SortKey::Cpu | SortKey::Cycles
                ) || key.is_label()
                    && rows.clone().all(|cells| cells[index].is_number()),
            }
        });
        let mut table = Self::of(figures, names);
        // As in perf, an event has no column for a field that it lacks.
        let is_lacking = |index: usize| {
            keys[index].is_label() && rows.clone().all(|cells| cells[index] == Cell::Number(None))
        };
        table.order.retain(|it| !it.checked_sub(figures.len()).is_some_and(is_lacking));
        table
    }

    /// All keys share one column, since each row shows one of them.
    pub fn nested(figures: &[(&str, usize)], keys: &[SortKey]) -> Self {
        let heading = keys.iter().map(|&key| heading(key)).collect::<Vec<_>>().join(" / ");
        Self::of(figures, [Column { width: heading.len(), heading, is_number: false }])
    }

    fn of(figures: &[(&str, usize)], names: impl IntoIterator<Item = Column>) -> Self {
        let figure =
            |&(it, width): &(&str, _)| Column { heading: it.into(), width, is_number: true };
        let columns: Vec<_> = figures.iter().map(figure).chain(names).collect();
        Self { order: (0..columns.len()).collect(), columns, separator: None }
    }

    /// Moves these columns to the left, in this order.
    pub fn put_first(&mut self, first: &[usize]) {
        self.order
            .sort_by_key(|index| first.iter().position(|it| it == index).unwrap_or(first.len()));
    }

    pub fn write_headings(&self, out: &mut impl Write) -> io::Result<()> {
        self.write_line(out, "# ", self.columns.iter().map(|it| it.heading.clone()).collect())?;
        if self.separator.is_some() {
            return Ok(());
        }
        self.write_line(out, "# ", self.columns.iter().map(|it| ".".repeat(it.width)).collect())?;
        writeln!(out, "#")
    }

    pub fn write_row(
        &self,
        out: &mut impl Write,
        figures: impl IntoIterator<Item = String>,
        cells: &[Cell],
    ) -> io::Result<()> {
        let texts = figures.into_iter().chain(cells.iter().map(Cell::to_string)).collect();
        self.write_line(out, if self.separator.is_some() { "" } else { "  " }, texts)
    }

    fn write_line(&self, out: &mut impl Write, prefix: &str, texts: Vec<String>) -> io::Result<()> {
        for (place, &index) in self.order.iter().enumerate() {
            let gap = if place == 0 { prefix } else { self.separator.unwrap_or("  ") };
            let text = printable(&texts[index]);
            match (&self.columns[index], self.separator) {
                (_, Some(separator)) => write!(out, "{gap}{}", text.replace(separator, "."))?,
                (Column { is_number: true, width, .. }, _) => write!(out, "{gap}{text:>width$}")?,
                _ if place + 1 == self.order.len() => write!(out, "{gap}{text}")?,
                (Column { width, .. }, _) => write!(out, "{gap}{text:width$}")?,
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
        SortKey::Parent => "Parent symbol",
        SortKey::Field(name) => name,
        SortKey::Parallelism => "Parallelism",
        SortKey::DsoFrom => "Source Shared Object",
        SortKey::DsoTo => "Target Shared Object",
        SortKey::SymFrom => "Source Symbol",
        SortKey::SymTo => "Target Symbol",
        SortKey::SrclineFrom => "From Source:Line",
        SortKey::SrclineTo => "To Source:Line",
        SortKey::AddrFrom => "Source Address",
        SortKey::AddrTo => "Target Address",
        SortKey::Mispredict => "Branch Mispredicted",
        SortKey::InTransaction => "Branch in transaction",
        SortKey::Abort => "Transaction abort",
        SortKey::Cycles => "Basic Block Cycles",
    }
}

/// The fields that name a row in JSON.
pub(super) fn json_row(keys: &[SortKey], cells: &[Cell]) -> Value {
    let mut fields = Map::new();
    for (key, cell) in keys.iter().zip(cells) {
        let value = match cell {
            Cell::Number(number) => Value::from(*number),
            Cell::Unsigned(number) => Value::from(*number),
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
