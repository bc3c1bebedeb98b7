//! One refresh of `top` as plain tables. Its full screen is the browser.

use std::io::{self, Write};

use super::browser::{Settings, text};
use crate::analysis::browse::{Model, Row, Selection, Table, Tree};
use crate::analysis::call_tree::Direction;
use crate::analysis::keys::SortKey;

const MAX_CALLERS: usize = 3;
/// Longer names of objects and threads are cut, to leave room for the function's.
const MAX_WIDTH: usize = 24;
const MIN_WIDTH: usize = "Object".len();

pub(crate) fn write_tables(
    out: &mut impl Write,
    model: &Model,
    settings: &Settings,
) -> io::Result<()> {
    for (index, event) in model.events.iter().enumerate() {
        let selection = settings.select(model, index);
        let table = Table::new(model, &selection, &settings.layout, event.whole, None);
        let cells = |row: &Row| -> Vec<_> {
            table.keys.iter().map(|&key| text::cell(&table.cell(model, row, key), true)).collect()
        };
        let rows: Vec<_> = table.rows.iter().map(cells).collect();
        let width = |at: usize| {
            rows.iter().map(|row| text::width(&row[at])).fold(MIN_WIDTH, usize::max).min(MAX_WIDTH)
        };
        let widths: Vec<_> = (0..table.keys.len()).map(width).collect();
        let join = |[own, total, samples]: [&str; 3], cells: &[String]| {
            let mut line = format!("{own:>7}");
            line.extend(event.has_callers.then(|| format!("  {total:>7}")));
            line.extend(settings.shows_samples.then(|| format!("  {samples:>9}")));
            for (at, (key, cell)) in table.keys.iter().zip(cells).enumerate() {
                line += &match key {
                    SortKey::Pid | SortKey::Tid | SortKey::Cpu => format!("  {cell:>7}"),
                    _ if at + 1 == cells.len() => format!("  {cell}"),
                    _ => format!("  {}", text::fit(cell, widths[at])),
                };
            }
            line
        };
        let headings: Vec<_> = table.keys.iter().map(|&key| text::heading(key).into()).collect();
        writeln!(out, "{}", text::status(&model.status, event))?;
        writeln!(out, "{}", join(["Self", "Total", "Samples"], &headings))?;
        for (row, cells) in table.rows.iter().zip(&rows) {
            let [own, total] =
                [row.own, row.total].map(|it| format!("{:.2}%", it.percent_of(event.whole)));
            writeln!(out, "{}", join([&own, &total, &format!("{:.0}", row.own.samples)], cells))?;
            if let Some(function) = table.function(model, row).filter(|_| event.has_callers) {
                write_callers(
                    out,
                    model,
                    &Selection::new(model, index, &table.threads(row)),
                    function,
                )?;
            }
        }
        writeln!(out)?;
    }
    Ok(())
}

fn write_callers(
    out: &mut impl Write,
    model: &Model,
    selection: &Selection,
    function: u32,
) -> io::Result<()> {
    let mut tree = Tree::around(model, selection, function, Direction::Callee);
    for caller in tree.children(model, 0).take(MAX_CALLERS).map(|index| &tree.nodes[index]) {
        let share = caller.total.percent_of(tree.nodes[0].total.period);
        let name = caller.function.map(|it| text::function(model.frame(it), true));
        writeln!(out, "{:18}<- {share:6.2}%  {}", "", name.unwrap_or_default())?;
    }
    Ok(())
}
