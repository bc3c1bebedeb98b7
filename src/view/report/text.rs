//! A report as text, in the layout of `perf report --stdio`.

use std::io::{self, Write};

use rayon::prelude::*;

use super::style::{BranchFigure, Figure, Style};
use crate::analysis::call_tree::{CallBranch, Shape};
use crate::analysis::report::{Report, Section};
use crate::analysis::rows::{Row, percent};
use crate::escape::printable;
use crate::view::table::Table;
use crate::view::threads;

/// More would push the rows off the screen.
const MOST_THREADS: usize = 40;

const MARGIN: &str = "            ";
/// The indent under a branch that has a sibling below it, and under one that has none.
const OPEN: &str = "|          ";
const CLOSED: &str = "           ";

/// The indent of each level of nested rows.
const LEVEL: &str = "   ";

pub(crate) fn write(out: &mut impl Write, report: &Report, style: &Style) -> io::Result<()> {
    let (Report { profile, options, .. }, shape) = (report, report.options.trees.shape);
    let (figures, shown) = (style.shown(options.children, options.prefers_latency), style.figures);
    if !style.is_quiet {
        writeln!(out, "# Total Lost Samples: {}", profile.lost_samples())?;
        if let Some(threads) = &profile.threads {
            writeln!(out, "#")?;
            threads::lines(threads, MOST_THREADS, "--json lists all")
                .iter()
                .try_for_each(|it| writeln!(out, "#{it}"))?;
        }
    }
    for section in report.sections() {
        let Section { rows, trees, .. } = &section;
        // Each figure has a column for each event that is weighed as it needs.
        let fits = |figure: Figure, side: &Section| figure.is_latency() == side.event.is_latency;
        let columns = figures.iter().flat_map(|&figure| {
            section.sides().filter(move |side| fits(figure, side)).map(move |_| figure)
        });
        let columns: Vec<_> = columns.collect();
        let headings: Vec<_> = columns.iter().map(|it| it.heading(&figures)).collect();
        let mut table = if options.is_nested {
            Table::nested(&headings, &options.keys)
        } else {
            Table::new(&headings, &options.keys, rows.iter().map(|row| &row.cells[..]))
        };
        table.put_first(&style.order(&columns, &options.keys));
        table.separator = style.separator;
        if !style.is_quiet {
            write_comments(out, &section)?;
            table.write_headings(out)?;
        }
        let render = |index: usize| {
            let row = &rows[index];
            let level = if options.is_nested { row.cells.len() - 1 } else { 0 };
            let mut text = LEVEL.repeat(level).into_bytes();
            let numbers = figures.iter().flat_map(|&figure| {
                let sides = row.weights().zip(section.sides()).filter(move |it| fits(figure, it.1));
                sides.map(move |(weights, side)| figure.text(weights, side.whole))
            });
            table.write_row(&mut text, numbers, &row.cells[level..])?;
            match trees.get(index).filter(|branches| !branches.is_empty()) {
                Some(chains) if matches!(shape, Shape::Flat | Shape::Folded) => {
                    write_list(&mut text, shape, shown.unit, chains)?
                }
                Some(branches) => write_tree(&mut text, shown.unit, row, branches)?,
                None => {}
            }
            io::Result::Ok(text)
        };
        // A row's graph can be long, so fewer of those wait in memory.
        let mut start = 0;
        while start < rows.len() {
            let has_graph = trees.get(start).is_some_and(|graph| !graph.is_empty());
            let end = rows
                .len()
                .min(start + if has_graph { 4 * rayon::current_num_threads() } else { 1024 });
            let texts: Vec<_> = (start..end).into_par_iter().map(render).collect();
            texts.into_iter().try_for_each(|text| out.write_all(&text?))?;
            start = end;
        }
        writeln!(out)?;
    }
    Ok(())
}

/// What a section counts, and the callers and callees of each function in focus.
fn write_comments(out: &mut impl Write, section: &Section) -> io::Result<()> {
    for Section { event, weight, whole, .. } in section.sides().filter(|it| !it.event.is_latency) {
        writeln!(out, "#\n# Samples: {} of event '{}'", weight.samples, printable(event.name()))?;
        match &event.weight_field {
            Some(field) => writeln!(out, "# Sum of {}: {whole}", printable(field))?,
            None => writeln!(out, "# Event count (approx.): {whole}")?,
        }
    }
    for it in &section.focus {
        let [total, own] = [it.total, it.own].map(|weight| percent(weight.period, section.whole));
        let name = it.function.to_string();
        writeln!(out, "#\n# Focus: {total:.2}% through {}, {own:.2}% in itself", printable(&name))?;
        for (relation, list) in [("called by", &it.callers), ("calls", &it.callees)] {
            for (function, weight) in list {
                let (share, name) = (percent(weight.period, section.whole), function.to_string());
                writeln!(out, "#   {relation:9} {share:7.2}%  {}", printable(&name))?;
            }
        }
    }
    writeln!(out, "#")
}

fn amount(unit: BranchFigure, branch: &CallBranch) -> String {
    match unit {
        BranchFigure::Percent => format!("{:.2}%", branch.percent),
        BranchFigure::Period => branch.weight.period.to_string(),
        BranchFigure::Count => branch.weight.samples.to_string(),
    }
}

fn names(branch: &CallBranch, separator: &str) -> String {
    let names = branch.functions.iter().map(|it| printable(&it.to_string()).into_owned());
    names.collect::<Vec<_>>().join(separator)
}

fn write_list(
    out: &mut impl Write,
    shape: Shape,
    unit: BranchFigure,
    chains: &[CallBranch],
) -> io::Result<()> {
    const LINE: &str = "\n                ";
    chains.iter().try_for_each(|chain| match shape {
        Shape::Folded => writeln!(out, "{} {}", amount(unit, chain), names(chain, ";")),
        _ => writeln!(out, "{CLOSED}{}{LINE}{}\n", amount(unit, chain), names(chain, LINE)),
    })
}

fn write_tree(
    out: &mut impl Write,
    unit: BranchFigure,
    row: &Row,
    branches: &[CallBranch],
) -> io::Result<()> {
    // The indent of the branches at each depth, down to the current one.
    let mut ends = vec![MARGIN.len()];
    let mut indent = MARGIN.to_owned();
    for branch in branches {
        ends.truncate(branch.depth + 1);
        indent.truncate(ends[branch.depth]);
        writeln!(out, "{indent}|")?;
        if branch.depth == 0 && branch.weight == row.total {
            write!(out, "{indent}---")?;
            indent += "   ";
        } else {
            let below = if branch.is_last_sibling { CLOSED } else { OPEN };
            write!(out, "{indent}{}--{}--", &below[..1], amount(unit, branch))?;
            indent += below;
        }
        writeln!(out, "{}", names(branch, &format!("\n{indent}")))?;
        ends.push(indent.len());
    }
    writeln!(out)
}
