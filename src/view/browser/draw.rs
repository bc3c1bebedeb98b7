//! One frame of the screen: two lines above the page, and two below it.

use ratatui::Frame;
use ratatui::buffer::Buffer;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::{Color, Style};
use ratatui::text::{Line, Span};
use ratatui::widgets::Widget;

use super::keys::Action;
use super::outline::{Heads, Outline};
use super::overlay::Overlay;
use super::place::Page;
use super::sheet::Sheet;
use super::state::Browser;
use super::{lines, text};
use crate::escape::printable;
use crate::view::threads;

pub(crate) fn draw(frame: &mut Frame, browser: &mut Browser, has_colour: bool) {
    let line = Constraint::Length(1);
    let [status, tabs, page, detail, footer] =
        Layout::vertical([line, line, Constraint::Fill(1), line, line]).areas(frame.area());
    let (buffer, keys) = (frame.buffer_mut(), browser.keys());
    let page = draw_threads(browser, page, buffer);
    browser.size = (page.width.into(), usize::from(page.height).saturating_sub(1));
    let position = draw_page(browser, page, buffer, has_colour);
    put(&title(browser), &warnings(browser), status, buffer, Style::new().bold());
    where_am_i(browser, tabs.width.into()).render(tabs, buffer);
    put(&describe_choice(browser), &position, detail, buffer, Style::new().dim());
    put(&prompt(browser), "", footer, buffer, Style::new().reversed());
    if let Some(overlay) = &mut browser.overlay {
        overlay.draw(tabs.union(detail), buffer, keys);
    }
    if !has_colour {
        buffer.set_style(buffer.area, Style::new().fg(Color::Reset).bg(Color::Reset));
    }
}

/// One text at the left of a line, and one at its right.
fn put(left: &str, right: &str, area: Rect, buffer: &mut Buffer, style: Style) {
    let room = usize::from(area.width).saturating_sub(text::width(right));
    Line::styled(text::fit(&text::squeeze(left, room), room) + right, style).render(area, buffer);
}

/// Above the table of a recording of wall time, its threads get a third of the page. Gives the rest.
fn draw_threads(browser: &Browser, area: Rect, buffer: &mut Buffer) -> Rect {
    let all = &browser.model.status.threads;
    if all.is_empty() || !matches!(browser.place.page, Page::Table) {
        return area;
    }
    let lines = threads::lines(all, usize::from(area.height / 3).saturating_sub(2), "w lists all");
    let height = Constraint::Length(lines.len() as u16 + 1);
    let [above, rest] = Layout::vertical([height, Constraint::Fill(1)]).areas(area);
    for (index, (line, row)) in lines.iter().zip(above.rows()).enumerate() {
        let style = if index == 0 { Style::new().bold().underlined() } else { Style::new() };
        Line::styled(line, style).render(row, buffer);
    }
    rest
}

/// Gives the cursor's position, as text.
fn draw_page(browser: &mut Browser, area: Rect, buffer: &mut Buffer, has_colour: bool) -> String {
    let [first, rest] = Layout::vertical([Constraint::Length(1), Constraint::Fill(1)]).areas(area);
    let (page, why_empty) = (browser.place.page.clone(), why_empty(browser));
    let (mut position, bold) = (String::new(), Style::new().bold());
    let is_empty = match browser.sheet() {
        Sheet::Outline(outline) => {
            if let (Page::Calls(subject), Some(tree)) = (&page, outline.trees.get(&0)) {
                let (root, scene) = (&tree.nodes[0], &outline.scene);
                let [own, total] = [root.own, root.total].map(|it| it.percent_of(scene.whole));
                let name = text::function(&subject.frame, scene.settings.has_full_names);
                put(&name, &format!("  Self {own:.2}%  Total {total:.2}%"), first, buffer, bold);
            }
            lines::draw(outline, if matches!(page, Page::Calls(_)) { rest } else { area }, buffer);
            if let Outline { heads: Heads::Rows(table), .. } = &*outline {
                position =
                    format!("  {}/{}", table.rows.len().min(outline.index() + 1), table.rows.len());
            }
            outline.len() == 0
        }
        Sheet::Annotation(annotation) => {
            let (name, figures) = annotation.summary();
            put(&name, &figures, first, buffer, bold.underlined());
            annotation.draw(rest, buffer);
            false
        }
        Sheet::Flame(flame) => {
            if !flame.is_empty() && !rest.is_empty() {
                flame.draw(rest, buffer, has_colour);
                put(&flame.summary(), "", first, buffer, bold);
            }
            flame.is_empty()
        }
    };
    if let Some(row) = rest.rows().nth(1).filter(|_| is_empty) {
        put(&format!("  {why_empty}"), "", row, buffer, Style::new());
    }
    position
}

fn why_empty(browser: &Browser) -> &'static str {
    match &browser.place {
        place if !place.search.is_empty() => "nothing matches",
        place if !place.zooms.is_empty() => "there are no samples here: Esc goes back",
        _ if browser.settings.layout.limit > 0.0 => "nothing reaches the limit: L changes it",
        _ if browser.is_live() => "waiting for samples",
        _ => "there are no samples",
    }
}

fn title(browser: &Browser) -> String {
    let (model, event) = (&browser.model, browser.settings.event);
    let command = if browser.is_live() { "top" } else { "report" };
    let paused = if browser.is_paused { "PAUSED  " } else { "" };
    let status = text::status(&model.status, &model.events[event]);
    match model.events.len() {
        1 => format!("prec {command}  {paused}{status}"),
        count => format!("prec {command}  {paused}{status}  (event {} of {count})", event + 1),
    }
}

fn warnings(browser: &Browser) -> String {
    match browser.model.status.warnings.len() {
        0 => String::new(),
        1 => "  i: 1 warning".into(),
        count => format!("  i: {count} warnings"),
    }
}

/// The tabs of the pages, and whatever leaves samples out.
fn where_am_i(browser: &Browser, width: usize) -> Line<'static> {
    let (place, settings) = (&browser.place, &browser.settings);
    let current = match &place.page {
        Page::Table => 0,
        Page::Calls(_) => 1,
        Page::Tree => 2,
        Page::Flame => 3,
        Page::Annotation(..) => 4,
    };
    let threads = place.page.subject().and_then(|subject| subject.threads.as_ref());
    let mut parts: Vec<_> = place.zooms.iter().map(|(_, label)| label.clone()).collect();
    parts.extend(threads.map(text::threads).filter(|label| !parts.contains(label)));
    parts.extend((!place.search.is_empty()).then(|| format!("\"{}\"", printable(&place.search))));
    parts.extend(settings.is_relative.then(|| "relative".into()));
    parts.extend((settings.layout.limit > 0.0).then(|| format!("from {}%", settings.layout.limit)));
    let tab = |(index, name): (usize, &str)| {
        let style = match index {
            _ if index == current => Style::new().reversed(),
            _ if (1..4).contains(&index) && !browser.has_callers() => Style::new().dim(),
            _ => Style::new(),
        };
        Span::styled(format!(" {name} "), style)
    };
    let mut line: Line = ["1 Table", "2 Calls", "3 Tree", "4 Flame", "a Code"]
        .into_iter()
        .enumerate()
        .map(tab)
        .collect();
    let parts = text::squeeze(&parts.join(" > "), width.saturating_sub(line.width() + 2));
    line.push_span(Span::styled(format!("  {parts}"), Style::new().fg(Color::Cyan).bold()));
    line
}

fn describe_choice(browser: &mut Browser) -> String {
    let choice = browser.sheet().choice();
    match (&choice.function, &choice.frame) {
        (Some(it), _) => format!("{} in {}", text::name(&it.frame, true), text::object(&it.frame)),
        (_, Some(frame)) => printable(frame.object().unwrap_or_default()).into_owned(),
        _ => String::new(),
    }
}

fn prompt(browser: &Browser) -> String {
    if browser.awaited.is_some() {
        return "reading the function's code and source...".into();
    }
    let specific = match browser.place.page {
        Page::Annotation(..) => "Tab next hottest  Enter follow jump  s source".into(),
        Page::Table if !browser.has_callers() => "Enter menu  a annotate  d binary".into(),
        Page::Table => "Enter calls  + chains  a annotate  s sort".into(),
        Page::Calls(_) => "Enter follow  + chains  a annotate  Esc back".into(),
        Page::Tree => format!(
            "Enter open  {} open all  o only this  Esc back",
            browser.keys().key(Action::FoldBranch)
        ),
        Page::Flame => "arrows move  Enter widen  c calls  Esc back".into(),
    };
    let pause = if browser.is_live() { "  p pause" } else { "" };
    match (&browser.overlay, &browser.hint) {
        (Some(Overlay::Search), _) => format!("search: {}_", printable(&browser.place.search)),
        (Some(Overlay::Limit(text)), _) => {
            format!("hide below this percentage: {}_", printable(text))
        }
        (Some(Overlay::Menu { .. }), _) => "Enter choose  Esc close".into(),
        (Some(Overlay::Text { .. }), _) => "Up and Down scroll; any other key goes back".into(),
        (None, Some(hint)) => hint.clone(),
        (None, None) if browser.keys().is_annotation => {
            format!("q back  ? help  / search  {specific}")
        }
        (None, None) => format!("q quit  ? help  / search{pause}  {specific}"),
    }
}
