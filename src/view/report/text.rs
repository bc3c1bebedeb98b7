//! A report as text, in the layout of `perf report --stdio`.

use std::io::{self, Write};

use rayon::prelude::*;

use crate::analysis::call_tree::{CallBranch, Shape};
use crate::analysis::report::{Report, Section};
use crate::analysis::rows::{Row, percent};
use crate::escape::printable;
use crate::view::table::Table;

const MARGIN: &str = "            ";
/// The indent under a branch that has a sibling below it, and under one that has none.
const OPEN: &str = "|          ";
const CLOSED: &str = "           ";

/// The numbers that are shown beside the shares.
#[derive(Clone, Copy)]
pub(crate) struct Figures {
    pub samples: bool,
    pub period: bool,
    pub unit: BranchFigure,
}

/// What the branches of a call tree are measured in.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum BranchFigure {
    #[default]
    Percent,
    Period,
    Count,
}

type Figure = fn(&Row, u64) -> String;

pub(crate) fn write(out: &mut impl Write, report: &Report, shown: Figures) -> io::Result<()> {
    let (Report { profile, options, .. }, shape) = (report, report.options.trees.shape);
    let figures: [(bool, (&str, usize), Figure); 4] = [
        (options.children, ("Children", 8), |row, whole| {
            format!("{:.2}%", percent(row.total.period, whole))
        }),
        (true, (if options.children { "Self" } else { "Overhead" }, 8), |row, whole| {
            format!("{:.2}%", percent(row.own.period, whole))
        }),
        (shown.samples, ("Samples", 12), |row, _| row.own.samples.to_string()),
        (shown.period, ("Period", 12), |row, _| row.own.period.to_string()),
    ];
    let (headings, figures): (Vec<_>, Vec<_>) = figures
        .into_iter()
        .filter_map(|(shown, heading, it)| shown.then_some((heading, it)))
        .unzip();
    writeln!(out, "# Total Lost Samples: {}", profile.lost_samples())?;
    for Section { event, weight, whole, rows, trees } in report.sections() {
        writeln!(out, "#\n# Samples: {} of event '{}'", weight.samples, printable(event.name()))?;
        writeln!(out, "# Event count (approx.): {whole}\n#")?;
        let table = Table::new(&headings, &options.keys, rows.iter().map(|row| &row.cells[..]));
        table.write_headings(out)?;
        let render = |index: usize| {
            let (row, mut text) = (&rows[index], Vec::new());
            table.write_row(
                &mut text,
                figures.iter().map(|figure| figure(row, whole)),
                &row.cells,
            )?;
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
