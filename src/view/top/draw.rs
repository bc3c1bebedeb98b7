//! One frame of the full screen.

use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::{Color, Style};
use ratatui::widgets::Paragraph;

use super::state::{InputMode, KEYS, TopState};
use super::table::{self, Shares, TopTable};
use crate::escape::printable;
use crate::live::Row;

/// The percentages from which a row is red, and green. They are perf's.
const HOT: f64 = 5.0;
const WARM: f64 = 0.5;

pub(crate) fn draw(frame: &mut Frame, view: &mut TopState) {
    let line = Constraint::Length(1);
    let [status, title, heading, body, footer] =
        Layout::vertical([line, line, line, Constraint::Fill(1), line]).areas(frame.area());
    let paused = if view.paused { "PAUSED  " } else { "" };
    let text = format!("prec top  {paused}{}", table::status(&view.shown, view.event()));
    put(frame, status, text, Style::new().bold());
    put(frame, footer, prompt(view), Style::new().reversed());
    if view.mode == InputMode::Help {
        let keys = KEYS.iter().map(|(keys, effect)| format!("  {keys:<15}{effect}\n"));
        return put(frame, heading.union(body), keys.collect(), Style::new());
    }
    put(frame, title, describe(view), Style::new());

    view.page = usize::from(body.height).max(1);
    let (rows, chosen) = view.rows();
    let scroll = view.scroll.min(rows.len().saturating_sub(view.page));
    let scroll = scroll.clamp((chosen + 1).saturating_sub(view.page), chosen);
    let rows = &rows[scroll..rows.len().min(scroll + view.page)];
    let shares = if view.callees.is_empty() { Shares::of(view.event()) } else { Shares::OfCallee };
    let table = TopTable::new(rows, shares);
    put(frame, heading, table.heading(), Style::new().bold());
    for ((row, area), position) in rows.iter().zip(body.rows()).zip(scroll..) {
        let style = if position == chosen { Style::new().reversed() } else { colour(row) };
        put(frame, area, table.line(row), style);
    }
    if rows.is_empty() {
        put(frame, body, format!("  {}", why_empty(view)), Style::new());
    }
    view.scroll = scroll;
}

fn put(frame: &mut Frame, area: Rect, text: String, style: Style) {
    frame.render_widget(Paragraph::new(text).style(style), area);
}

fn colour(row: &Row) -> Style {
    match row.own {
        HOT.. => Style::new().fg(Color::Red),
        WARM.. => Style::new().fg(Color::Green),
        _ => Style::new(),
    }
}

fn describe(view: &TopState) -> String {
    if !view.callees.is_empty() {
        let names: Vec<_> = view.callees.iter().rev().map(|callee| &*callee.name).collect();
        return format!("Callers of {}", names.join(" > "));
    }
    let mut text = String::from("Functions");
    if view.query.by_thread {
        text += " by thread";
    }
    if !view.filter.is_empty() {
        text += &format!(" that match \"{}\"", printable(&view.filter));
    }
    if view.query.by_total && view.event().has_callers {
        text += ", sorted by Total";
    }
    text
}

fn why_empty(view: &TopState) -> &'static str {
    if !view.callees.is_empty() {
        "no callers were seen"
    } else if !view.filter.is_empty() {
        "nothing matches"
    } else {
        "waiting for samples"
    }
}

fn prompt(view: &TopState) -> String {
    const SHORT_HELP: &str = "q quit  p pause  / filter  t threads  Enter callers  e event  ? help";
    match view.mode {
        InputMode::TypingFilter => format!("filter: {}_", printable(&view.filter)),
        InputMode::Help => "press any key to go back".into(),
        InputMode::Table => view.hint.unwrap_or(SHORT_HELP).into(),
    }
}
