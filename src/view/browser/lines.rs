//! Drawing an outline: columns of figures, and then cells or an indented name.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::{Color, Style};
use ratatui::text::{self as styled, Span};
use ratatui::widgets::Widget;

use super::outline::{Heads, Line, Outline};
use super::scene::heat;
use super::text;
use crate::analysis::browse::{Column, Table};
use crate::analysis::call_tree::Direction;
use crate::analysis::keys::SortKey;

/// Columns fit these first rows as well as those on the screen, so that scrolling seldom moves them.
const MEASURED_ROWS: usize = 100;
const GAP: &str = "  ";

#[derive(Clone, Copy, PartialEq, Eq)]
enum Figure {
    Own,
    Total,
    /// Of the function whose calls are shown.
    Share,
    Samples,
    Period,
}

impl Figure {
    fn heading(self) -> (&'static str, usize) {
        match self {
            Self::Own => ("Self", 7),
            Self::Total => ("Total", 7),
            Self::Share => ("Share", 7),
            Self::Samples => ("Samples", 9),
            Self::Period => ("Period", 13),
        }
    }
}

struct Painter<'a> {
    outline: &'a Outline,
    figures: Vec<Figure>,
    /// The table's columns, with their widths.
    keys: Vec<(SortKey, usize)>,
    /// The width that the figures leave.
    room: usize,
    /// The levels of indentation that are left out, so that deep lines keep room for a name.
    shift: u32,
}

/// The first line of `area` is the heading.
pub(super) fn draw(outline: &mut Outline, area: Rect, buffer: &mut Buffer) {
    let (lines, chosen) = outline.window(usize::from(area.height).saturating_sub(1));
    let figures = figures(outline);
    let taken: usize = figures.iter().map(|figure| figure.heading().1 + GAP.len()).sum();
    let room = usize::from(area.width).saturating_sub(taken + 1);
    let depth = lines.get(chosen).map_or(0, |line| line.indent);
    let shift = depth.saturating_sub(room as u32 / 6) / 4 * 4;
    let mut painter = Painter { outline, figures, keys: Vec::new(), room, shift };
    if let Heads::Rows(table) = &outline.heads {
        painter.keys = painter.widths(table, &lines);
    }
    let mut rows = area.rows();
    rows.next().into_iter().for_each(|row| painter.heading().render(row, buffer));
    for (index, (line, row)) in lines.iter().zip(rows).enumerate() {
        painter.line(line).render(row, buffer);
        if index == chosen {
            buffer.set_style(row, Style::new().fg(Color::Reset).reversed());
        }
    }
}

fn figures(outline: &Outline) -> Vec<Figure> {
    let (settings, has_callers) = (&outline.scene.settings, outline.scene.event().has_callers);
    let is_calls = matches!(outline.heads, Heads::Calls);
    let is_table = matches!(outline.heads, Heads::Rows(_));
    let has_total = !is_table || has_callers && (settings.shows_total || settings.layout.children);
    let all = [
        (is_calls, Figure::Share),
        (!is_calls, Figure::Own),
        (has_total, Figure::Total),
        (settings.shows_samples, Figure::Samples),
        (settings.shows_period, Figure::Period),
    ];
    all.into_iter().filter_map(|(is_shown, figure)| is_shown.then_some(figure)).collect()
}

impl Painter<'_> {
    fn cell(&self, table: &Table, head: usize, key: SortKey) -> (String, bool) {
        let scene = &self.outline.scene;
        let cell = table.cell(&scene.model, &table.rows[head], key);
        (text::cell(&cell, scene.settings.has_full_names), cell.is_number())
    }

    /// The function, or else the last column, gets what the others leave.
    fn widths(&self, table: &Table, lines: &[Line]) -> Vec<(SortKey, usize)> {
        let heads = (0..table.rows.len().min(MEASURED_ROWS)).chain(lines.iter().map(|it| it.head));
        let widest = table.keys.iter().position(|&key| key == SortKey::Sym);
        let widest = widest.unwrap_or(table.keys.len().saturating_sub(1));
        let most = (self.room / (table.keys.len() + 2)).clamp(8, 32);
        let width = |(index, &key): (usize, &SortKey)| {
            let widths = heads.clone().map(|head| text::width(&self.cell(table, head, key).0));
            let least = text::heading(key).len() + 1;
            (key, if index == widest { 0 } else { widths.fold(least, usize::max).min(most) })
        };
        let mut keys: Vec<_> = table.keys.iter().enumerate().map(width).collect();
        let taken: usize = keys.iter().map(|(_, width)| width + GAP.len()).sum();
        if let Some((_, width)) = keys.get_mut(widest) {
            *width = (self.room + GAP.len()).saturating_sub(taken).max(8);
        }
        keys
    }

    /// An arrow marks the column that the table is sorted by, and points to the larger values.
    fn heading(&self) -> styled::Line<'static> {
        let layout = &self.outline.scene.settings.layout;
        let mark = |column: Column| match matches!(column, Column::Key(_)) == layout.is_reversed {
            _ if self.keys.is_empty() || column != layout.order() => "",
            true => "▼",
            false => "▲",
        };
        let mut line = String::from(" ");
        for figure in &self.figures {
            let (heading, width) = figure.heading();
            let mark = match figure {
                Figure::Own => mark(Column::Own),
                Figure::Total => mark(Column::Total),
                _ => "",
            };
            line += &format!("{:>width$}{GAP}", format!("{mark}{heading}"));
        }
        for &(key, width) in &self.keys {
            let heading = format!("{}{}", text::heading(key), mark(Column::Key(key)));
            line += &(text::fit(&heading, width) + GAP);
        }
        if self.keys.is_empty() {
            line += "Function";
        }
        styled::Line::styled(line, Style::new().bold().underlined())
    }

    fn line(&self, line: &Line) -> styled::Line<'static> {
        let mark = line.fold.map_or(" ", |_| if line.is_open() { "-" } else { "+" });
        let (margin, name) = match &self.outline.heads {
            Heads::Rows(table) if line.depth == 0 => (mark, self.cells(table, line.head).into()),
            _ => (" ", self.name(line, mark)),
        };
        let figures = self.figures.iter().map(|&figure| self.figure(line, figure));
        [margin.into()].into_iter().chain(figures).chain([name]).collect()
    }

    fn figure(&self, line: &Line, figure: Figure) -> Span<'static> {
        let Outline { scene, heads, trees, .. } = self.outline;
        let is_row = matches!(heads, Heads::Rows(_)) && line.depth == 0;
        let is_fractal = matches!(heads, Heads::Rows(_)) && !is_row && scene.settings.is_fractal;
        let whole = if is_fractal { line.parent_period } else { scene.whole };
        let counted = if is_row { line.own } else { line.total };
        let (width, blank) = (figure.heading().1, matches!(heads, Heads::Calls) && line.depth == 0);
        let plain = |number: String| Span::raw(format!("{number:>width$}{GAP}"));
        let percent = match figure {
            _ if blank => return plain(String::new()),
            Figure::Samples => return plain(format!("{:.0}", counted.samples)),
            Figure::Period => return plain(format!("{:.0}", counted.period)),
            Figure::Share => line.total.percent_of(trees[&line.head].nodes[0].total.period),
            Figure::Total => line.total.percent_of(whole),
            Figure::Own if is_row || !self.figures.contains(&Figure::Total) => {
                counted.percent_of(whole)
            }
            // No sample was taken in a caller.
            Figure::Own if self.outline.direction(line.head) == Direction::Callee => {
                return plain(String::new());
            }
            Figure::Own if line.own.samples == 0.0 => return plain(String::new()),
            Figure::Own => line.own.percent_of(whole),
        };
        plain(format!("{percent:.2}%")).style(heat(percent))
    }

    fn cells(&self, table: &Table, head: usize) -> String {
        let cell = |&(key, width): &(SortKey, usize)| match self.cell(table, head, key) {
            (number, true) if width < 16 => format!("{number:>width$}{GAP}"),
            (name, _) if key == SortKey::Sym => {
                text::fit(&text::squeeze(&name, width), width) + GAP
            }
            (name, _) => text::fit(&name, width) + GAP,
        };
        self.keys.iter().map(cell).collect()
    }

    fn name(&self, line: &Line, mark: &str) -> Span<'static> {
        let Outline { scene, heads, .. } = self.outline;
        let is_upward = self.outline.direction(line.head) == Direction::Callee;
        let name = match (line.function, heads) {
            (Some(function), _) => scene.label(function),
            _ if line.folded > 0 => format!("{} more", line.folded),
            (_, Heads::Calls) => {
                let heading = if is_upward { "Callers" } else { "Callees" };
                format!("{heading}{}", if line.fold.is_none() { ": none" } else { "" })
            }
            _ if scene.matches.is_empty() => "all stacks".into(),
            _ => "the stacks that match".into(),
        };
        let arrow = if is_upward && line.depth > 0 { "<- " } else { "" };
        let start = match line.indent.checked_sub(self.shift) {
            Some(depth) => {
                format!("{:1$}{mark} {arrow}", "", (2 * depth as usize).min(self.room / 2))
            }
            None => format!("«{mark} {arrow}"),
        };
        let name = text::squeeze(&name, self.room.saturating_sub(text::width(&start)));
        let style = match line.function {
            _ if scene.is_match(line.function) => Style::new().fg(Color::Magenta).bold(),
            None if line.folded > 0 => Style::new().dim(),
            None => Style::new().bold(),
            Some(_) => Style::new(),
        };
        Span::styled(start + &name, style)
    }
}
