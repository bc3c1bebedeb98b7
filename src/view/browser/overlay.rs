//! What takes the keys from the page for a while: a prompt, a menu or a text.

use ratatui::buffer::Buffer;
use ratatui::layout::{Constraint, Rect};
use ratatui::style::Style;
use ratatui::text::Line;
use ratatui::widgets::{Block, Clear, Widget};

use super::keys::{Action, Keys};
use super::place::{Choice, Page};
use super::text;
use crate::analysis::browse::Model;
use crate::escape::printable;

pub(super) enum Overlay {
    Search,
    Limit(String),
    Menu { items: Vec<(Action, String)>, chosen: usize },
    Text { lines: Vec<String>, scroll: usize },
}

impl Overlay {
    pub fn menu(choice: &Choice, has_callers: bool) -> Self {
        let name = choice.function.as_ref().map(|it| text::name(&it.frame, false));
        let calling = name.as_ref().filter(|_| has_callers);
        let object = choice.frame.as_ref().map(text::object);
        let items = [
            (Action::Annotate, name.as_ref().map(|it| format!("Annotate {it}"))),
            (Action::Calls, calling.map(|it| format!("Callers and callees of {it}"))),
            (Action::ZoomFunction, calling.map(|it| format!("Only the stacks through {it}"))),
            (
                Action::ZoomThread,
                choice.threads.as_ref().map(|it| format!("Zoom to {}", text::threads(it))),
            ),
            (Action::ZoomObject, object.map(|it| format!("Zoom to {it}"))),
            (Action::ZoomKernel, Some("Zoom to the kernel".into())),
            (Action::Info, Some("Details".into())),
        ];
        let items = items.into_iter().filter_map(|(action, text)| Some((action, text?))).collect();
        Self::Menu { items, chosen: 0 }
    }

    pub fn info(choice: &Choice, page: &Page, model: &Model) -> Self {
        let function = choice.function.as_ref().map(|it| ("Function", text::name(&it.frame, true)));
        let object = choice.frame.as_ref().and_then(|it| Some(("Object", it.object()?.into())));
        let warnings = model.status.warnings.iter().map(|it| ("Warning", it.clone()));
        let own =
            if let Page::Annotation(_, code) = page { &code.listing.warnings[..] } else { &[] };
        let warnings =
            own.iter().map(|it| ("Warning", text::message(it).join(" "))).chain(warnings);
        let events = model.events.iter().map(|it| ("Event", text::status(&model.status, it)));
        let all = function.into_iter().chain(object).chain(warnings).chain(events);
        let all = all.chain(model.status.facts.iter().cloned());
        let lines = all.map(|(label, text)| format!("{label}: {}", printable(&text))).collect();
        Self::Text { lines, scroll: 0 }
    }

    /// `area` is that of the page. A prompt is drawn in the last line instead.
    pub fn draw(&mut self, area: Rect, buffer: &mut Buffer, keys: Keys) {
        match self {
            Self::Search | Self::Limit(_) => {}
            Self::Menu { items, chosen } => {
                let widest = items.iter().map(|(_, text)| text::width(text)).max().unwrap_or(0);
                let [width, height] = [widest.min(200) + 7, items.len() + 2];
                let area = area
                    .centered(Constraint::Length(width as u16), Constraint::Length(height as u16));
                let (frame, inside) = (Block::bordered(), Block::bordered().inner(area));
                Clear.render(area, buffer);
                frame.render(area, buffer);
                for (index, ((action, text), row)) in items.iter().zip(inside.rows()).enumerate() {
                    let text = text::squeeze(text, usize::from(row.width).saturating_sub(5));
                    let style =
                        if index == *chosen { Style::new().reversed() } else { Style::new() };
                    let line = format!(" {}  {text}", keys.key(*action));
                    Line::styled(line, style).render(row, buffer);
                }
            }
            Self::Text { lines, scroll } => {
                let lines: Vec<_> =
                    lines.iter().flat_map(|it| text::wrap(it, area.width.into())).collect();
                *scroll = lines.len().saturating_sub(area.height.into()).min(*scroll);
                Clear.render(area, buffer);
                for (line, row) in lines[*scroll..].iter().zip(area.rows()) {
                    Line::raw(line).render(row, buffer);
                }
            }
        }
    }
}
