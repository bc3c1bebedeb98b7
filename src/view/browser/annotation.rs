//! The annotation of a function: its source and instructions, with their shares.

use std::sync::Arc;

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::{Color, Style};
use ratatui::text::{Line, Span};
use ratatui::widgets::Widget;

use super::keys::Action;
use super::place::{Choice, Code, Cursor, Place, Subject};
use super::scene::{Scene, heat};
use super::text;
use crate::analysis::browse::{Amount, Search};

pub(super) struct Annotation {
    pub scene: Scene,
    /// Its index is that of the chosen row, once it has a path.
    pub cursor: Cursor,
    subject: Subject,
    code: Arc<Code>,
    /// One for each instruction.
    amounts: Vec<Amount>,
    sum: Amount,
    /// The rows that are shown.
    shown: Vec<usize>,
    /// The chosen one's index in `shown`.
    at: usize,
    /// The indices in `shown` of the instructions that have samples, the hottest first.
    hot: Vec<usize>,
    /// For each of `shown`, whether the search finds it.
    found: Vec<bool>,
}

impl Annotation {
    pub fn new(scene: Scene, place: &Place, subject: &Subject, code: &Arc<Code>) -> Self {
        let (Code { listing, rows }, model) = (&**code, &scene.model);
        let (mut amounts, mut sum) =
            (vec![Amount::default(); listing.instructions.len()], Amount::default());
        for (frame, amount) in
            model.find(subject.id).into_iter().flat_map(|it| scene.selection.hits(model, it))
        {
            if let Some(index) = listing.index_of(frame.offset) {
                amounts[index] += amount;
                sum += amount;
            }
        }
        let is_shown =
            |&row: &usize| scene.settings.shows_source || rows[row].instruction.is_some();
        let shown: Vec<_> = (0..rows.len()).filter(is_shown).collect();
        let amount =
            |at: usize| rows[shown[at]].instruction.map_or(Amount::default(), |it| amounts[it]);
        let mut hot: Vec<_> = (0..shown.len()).filter(|&at| amount(at).samples > 0.0).collect();
        hot.sort_by(|&a, &b| amount(b).period.total_cmp(&amount(a).period));
        let mut search = Search::new(&place.search);
        let is_found = |&row: &usize| search.as_mut().is_some_and(|it| it.is_in(&rows[row].text));
        let found = shown.iter().map(is_found).collect();
        let (cursor, subject, code) = (place.cursor.clone(), subject.clone(), code.clone());
        let at = match cursor.path.is_empty() {
            true => hot.first().copied().unwrap_or(0),
            false => shown.partition_point(|&row| row < cursor.index),
        };
        let mut this = Self { scene, cursor, subject, code, amounts, sum, shown, at, hot, found };
        if place.cursor.path.is_empty() {
            this.jump(at);
        }
        this.at = at.min(this.shown.len().saturating_sub(1));
        this
    }

    pub fn choice(&self) -> Choice {
        let Subject { frame, threads, .. } = self.subject.clone();
        Choice { function: Some(self.subject.clone()), frame: Some(frame), threads }
    }

    fn choose(&mut self, at: usize) {
        self.at = at.min(self.shown.len().saturating_sub(1));
        self.cursor.index = self.shown.get(self.at).copied().unwrap_or(0);
        self.cursor.path = vec![self.subject.id];
    }

    /// A line that was out of sight comes to the middle of the screen.
    fn jump(&mut self, at: usize) {
        self.cursor.y = self
            .cursor
            .y
            .saturating_add(at)
            .checked_sub(self.at)
            .filter(|_| at != self.at)
            .unwrap_or(usize::MAX);
        self.choose(at);
    }

    /// The cursor at the target of the chosen jump.
    pub fn target(&self) -> Option<Cursor> {
        let Code { listing, rows } = &*self.code;
        let target = listing.instructions[rows[*self.shown.get(self.at)?].instruction?].jump?;
        let index = rows.iter().position(|row| row.instruction == Some(target))?;
        Some(Cursor { index, y: usize::MAX, ..self.cursor.clone() })
    }

    /// Goes to the next match, which may be the chosen line if `skipped` is 0.
    pub fn find(&mut self, skipped: usize) {
        let count = self.shown.len();
        let mut onward = (0..count).map(|step| (self.at + skipped + step) % count);
        if let Some(at) = onward.find(|&at| self.found[at]).filter(|&at| at != self.at) {
            self.jump(at);
        }
    }

    /// Gives false if the action is not for it.
    pub fn act(&mut self, action: Action, page: usize) -> bool {
        let (rank, count) = (self.hot.iter().position(|&at| at == self.at), self.hot.len().max(1));
        let rank = match (action, action.distance(page)) {
            (_, Some(distance)) => {
                self.cursor.y = self
                    .cursor
                    .y
                    .min(page)
                    .saturating_add_signed(distance)
                    .min(page.saturating_sub(1));
                self.choose(self.at.saturating_add_signed(distance));
                return true;
            }
            (Action::NextMatch, _) => {
                self.find(1);
                return true;
            }
            (Action::Hottest, _) => 0,
            (Action::NextHot, _) => rank.map_or(0, |rank| (rank + 1) % count),
            (Action::PreviousHot, _) => rank.map_or(0, |rank| (rank + count - 1) % count),
            _ => return false,
        };
        if let Some(&at) = self.hot.get(rank).filter(|&&at| at != self.at) {
            self.jump(at);
        }
        true
    }

    /// The function's name, and its figures.
    pub fn summary(&self) -> (String, String) {
        let name = text::function(&self.subject.frame, self.scene.settings.has_full_names);
        let (share, samples) = (self.sum.percent_of(self.scene.whole), self.sum.samples);
        let base = if self.scene.settings.is_local { "function" } else { "event" };
        (name, format!("  Self {share:.2}%  {samples:.0} samples  % of the {base}"))
    }

    pub fn draw(&mut self, area: Rect, buffer: &mut Buffer) {
        let height = usize::from(area.height);
        let y = if self.cursor.y < height { self.cursor.y } else { height / 2 };
        let top = self.at.saturating_sub(y).min(self.shown.len().saturating_sub(height));
        self.cursor.y = self.at - top;
        let settings = &self.scene.settings;
        let whole = if settings.is_local { self.sum.period } else { self.scene.whole };
        let target = self.target().map(|cursor| cursor.index);
        for (at, area) in (top..self.shown.len()).zip(area.rows()) {
            let row = &self.code.rows[self.shown[at]];
            let amount = row.instruction.map(|it| self.amounts[it]).filter(|it| it.samples > 0.0);
            let percent = amount.map_or(0.0, |it| it.percent_of(whole));
            let mut figures =
                format!("{:>8}", amount.map_or(String::new(), |_| format!("{percent:.2}%")));
            if settings.shows_samples {
                figures += &format!(
                    "{:>9}",
                    amount.map_or(String::new(), |it| format!("{:.0}", it.samples))
                );
            }
            let mark = if target == Some(self.shown[at]) { " →" } else { "  " };
            let style = match row.instruction {
                _ if self.found[at] => Style::new().fg(Color::Magenta).bold(),
                Some(_) => heat(percent),
                None => Style::new().fg(Color::Cyan),
            };
            let text =
                text::cut(&row.text, usize::from(area.width).saturating_sub(figures.len() + 2));
            let spans =
                [Span::styled(figures, heat(percent)), mark.into(), Span::styled(text, style)];
            Line::from_iter(spans).render(area, buffer);
            if at == self.at {
                buffer.set_style(area, Style::new().fg(Color::Reset).reversed());
            }
        }
    }
}
