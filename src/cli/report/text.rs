//! A report as text, in the layout of `perf report --stdio`.

use std::io::{self, Write};

use rayon::prelude::*;

use super::graph::Branch;
use super::graph_style::{Shape, Unit};
use super::{Section, View};
use crate::cli::analyse::rows::{Row, percent};
use crate::cli::analyse::table::Table;
use crate::escape::printable;
use crate::profile::Profile;

const MARGIN: &str = "            ";
/// The indent under a branch that has a sibling below it, and under one that has none.
const OPEN: &str = "|          ";
const CLOSED: &str = "           ";

type Figure = fn(&Row, u64) -> String;

pub(super) fn write<'a>(
    out: &mut impl Write,
    view: &View,
    profile: &Profile,
    sections: impl Iterator<Item = Section<'a>>,
) -> io::Result<()> {
    let figures: [(bool, (&str, usize), Figure); 4] = [
        (view.children, ("Children", 8), |row, whole| {
            format!("{:.2}%", percent(row.total.period, whole))
        }),
        (true, (if view.children { "Self" } else { "Overhead" }, 8), |row, whole| {
            format!("{:.2}%", percent(row.own.period, whole))
        }),
        (view.args.show_nr_samples, ("Samples", 12), |row, _| row.own.samples.to_string()),
        (view.args.show_total_period, ("Period", 12), |row, _| row.own.period.to_string()),
    ];
    let (headings, figures): (Vec<_>, Vec<_>) = figures
        .into_iter()
        .filter_map(|(shown, heading, it)| shown.then_some((heading, it)))
        .unzip();
    writeln!(out, "# Total Lost Samples: {}", profile.lost_samples())?;
    for Section { event, whole, rows, graphs } in sections {
        writeln!(out, "#\n# Samples: {} of event '{}'", event.samples(), printable(event.name()))?;
        writeln!(out, "# Event count (approx.): {whole}\n#")?;
        let table = Table::new(&headings, &view.args.sort, rows.iter().map(|row| &row.cells[..]));
        table.write_headings(out)?;
        let render = |index: usize| {
            let (row, mut text) = (&rows[index], Vec::new());
            table.write_row(
                &mut text,
                figures.iter().map(|figure| figure(row, whole)),
                &row.cells,
            )?;
            match graphs.get(index).filter(|branches| !branches.is_empty()) {
                Some(chains) if matches!(view.shape, Shape::Flat | Shape::Folded) => {
                    write_list(&mut text, view, chains)?
                }
                Some(branches) => write_tree(&mut text, view, row, branches)?,
                None => {}
            }
            io::Result::Ok(text)
        };
        // A row's graph can be long, so fewer of those wait in memory.
        let mut start = 0;
        while start < rows.len() {
            let has_graph = graphs.get(start).is_some_and(|graph| !graph.is_empty());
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

fn amount(view: &View, branch: &Branch) -> String {
    match view.style().unit {
        Unit::Percent => format!("{:.2}%", branch.percent),
        Unit::Period => branch.weight.period.to_string(),
        Unit::Count => branch.weight.samples.to_string(),
    }
}

fn names(branch: &Branch, separator: &str) -> String {
    let names = branch.functions.iter().map(|it| printable(&it.to_string()).into_owned());
    names.collect::<Vec<_>>().join(separator)
}

fn write_list(out: &mut impl Write, view: &View, chains: &[Branch]) -> io::Result<()> {
    const LINE: &str = "\n                ";
    chains.iter().try_for_each(|chain| match view.shape {
        Shape::Folded => writeln!(out, "{} {}", amount(view, chain), names(chain, ";")),
        _ => writeln!(out, "{CLOSED}{}{LINE}{}\n", amount(view, chain), names(chain, LINE)),
    })
}

fn write_tree(out: &mut impl Write, view: &View, row: &Row, branches: &[Branch]) -> io::Result<()> {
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
            write!(out, "{indent}{}--{}--", &below[..1], amount(view, branch))?;
            indent += below;
        }
        writeln!(out, "{}", names(branch, &format!("\n{indent}")))?;
        ends.push(indent.len());
    }
    writeln!(out)
}
