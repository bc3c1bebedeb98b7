//! What the keys do: going from place to place, and changing the settings.

use std::mem::discriminant;
use std::sync::Arc;

use ratatui::crossterm::event::KeyCode;

use super::keys::{Action, Keys};
use super::overlay::Overlay;
use super::place::{Code, Cursor, Page, Place, Subject};
use super::scene::Settings;
use super::sheet::Sheet;
use super::text;
use crate::analysis::annotation::Listing;
use crate::analysis::browse::{Column, Model, Zoom};
use crate::error::Error;
use crate::profile::Frame;
use crate::sample::UNKNOWN;
use crate::units::percentage;
use crate::view::{annotate, threads};

/// Why a key did nothing.
type Hint = String;

pub(crate) struct Browser {
    pub(super) model: Arc<Model>,
    /// The latest refresh, if it came during a pause.
    waiting: Option<Model>,
    pub(super) is_paused: bool,
    pub(super) settings: Settings,
    pub(super) place: Place,
    /// The places that lead here.
    history: Vec<Place>,
    /// While there is one, it holds the place's cursor.
    sheet: Option<Sheet>,
    pub(super) overlay: Option<Overlay>,
    pub(super) hint: Option<Hint>,
    /// The function whose annotation is awaited.
    pub(super) awaited: Option<Subject>,
    /// The columns and the lines that a page had when it was last drawn.
    pub(super) size: (usize, usize),
}

impl Browser {
    pub fn new(model: Model, settings: Settings) -> Self {
        Self {
            model: Arc::new(model),
            waiting: None,
            is_paused: false,
            settings,
            place: Place::default(),
            history: Vec::new(),
            sheet: None,
            overlay: None,
            hint: None,
            awaited: None,
            size: (80, 20),
        }
    }

    /// A menu holds the display too, or its row could change under it.
    pub fn refresh(&mut self, model: Model) {
        if self.is_paused || matches!(self.overlay, Some(Overlay::Menu { .. })) {
            self.waiting = Some(model);
        } else {
            self.forget_sheet();
            (self.model, self.waiting) = (Arc::new(model), None);
        }
    }

    pub fn warnings(&self) -> &[String] {
        &self.waiting.as_ref().unwrap_or(&self.model).status.warnings
    }

    pub fn is_live(&self) -> bool {
        self.model.status.elapsed.is_some()
    }

    /// A frame of the function that the user wants annotated. Answer with [`Self::annotate`].
    pub fn awaited(&self) -> Option<&Frame> {
        self.awaited.as_ref().map(|subject| &subject.frame)
    }

    pub fn annotate(&mut self, listing: Result<Listing, Error>) {
        match (self.awaited.take(), listing) {
            (Some(subject), Ok(listing)) => {
                self.hint =
                    listing.warnings.first().map(|it| format!("i: {}", text::message(it)[0]));
                let page = Page::Annotation(
                    subject,
                    Arc::new(Code { rows: annotate::rows(&listing), listing }),
                );
                self.go(|place| (place.page, place.search) = (page, String::new()));
            }
            (Some(Subject { frame, .. }), Err(error)) => {
                let (name, object) = (text::name(&frame, false), text::object(&frame));
                let mut lines = text::message(&error);
                lines.insert(0, format!("cannot annotate {name} in {object}:"));
                self.overlay = Some(Overlay::Text { lines, scroll: 0 });
            }
            (None, _) => {}
        }
    }

    pub(super) fn keys(&self) -> Keys {
        Keys {
            is_live: self.is_live(),
            is_annotation: matches!(self.place.page, Page::Annotation(..)),
        }
    }

    pub(super) fn has_callers(&self) -> bool {
        self.model.events[self.settings.event].has_callers
    }

    pub(super) fn sheet(&mut self) -> &mut Sheet {
        self.sheet.get_or_insert_with(|| Sheet::new(&self.model, &self.settings, &self.place))
    }

    fn forget_sheet(&mut self) {
        if let Some(sheet) = self.sheet.take() {
            self.place.cursor = sheet.into_cursor();
        }
    }

    /// Gives false to quit.
    pub fn press(&mut self, key: KeyCode) -> bool {
        self.hint = None;
        let mut action = self.keys().action(key);
        match self.overlay.take() {
            None => {}
            Some(overlay) => {
                let Some(passed_on) = self.press_in(overlay, key, action) else { return true };
                action = Some(passed_on);
            }
        }
        match action {
            Some(Action::Quit) => return false,
            Some(action) => self.hint = self.act(action).err(),
            None => self.hint = Some("that key does nothing here: ? lists the keys".into()),
        }
        true
    }

    /// Puts the overlay back if it stays, and gives what the page is to do.
    fn press_in(
        &mut self,
        mut overlay: Overlay,
        key: KeyCode,
        action: Option<Action>,
    ) -> Option<Action> {
        let distance = action.and_then(|action| action.distance(self.size.1));
        match (&mut overlay, key) {
            (Overlay::Search, KeyCode::Enter) | (Overlay::Limit(_), KeyCode::Esc) => return None,
            (Overlay::Search, KeyCode::Esc) => {
                self.search(String::clear);
                return None;
            }
            (Overlay::Search, KeyCode::Char(c)) => self.search(|text| text.push(c)),
            (Overlay::Search, KeyCode::Backspace) => self.search(|text| _ = text.pop()),
            (Overlay::Search, _) => return action.filter(|_| distance.is_some()),
            (Overlay::Limit(text), KeyCode::Char(c)) => text.push(c),
            (Overlay::Limit(text), KeyCode::Backspace) => _ = text.pop(),
            (Overlay::Limit(text), KeyCode::Enter) => {
                match percentage(text.trim()) {
                    Ok(limit) => self.set(|it| (it.layout.limit, it.threshold) = (limit, limit)),
                    Err(_) => self.hint = Some("the limit is a percentage from 0 to 100".into()),
                }
                return None;
            }
            (Overlay::Limit(_), _) => {}
            (Overlay::Menu { items, chosen }, _) => match (distance, action?) {
                (Some(by), _) => *chosen = chosen.saturating_add_signed(by).min(items.len() - 1),
                (_, Action::Enter | Action::Right) => return Some(items[*chosen].0),
                (_, action) => return items.iter().any(|it| it.0 == action).then_some(action),
            },
            (Overlay::Text { scroll, .. }, _) => match distance {
                Some(by) => *scroll = scroll.saturating_add_signed(by),
                None => return action.filter(|&it| it == Action::Quit && self.is_live()),
            },
        }
        self.overlay = Some(overlay);
        None
    }

    fn act(&mut self, action: Action) -> Result<(), Hint> {
        let (size, events) = (self.size, self.model.events.len());
        if self.sheet().act(action, size) {
            return Ok(());
        }
        let choice = self.sheet().choice();
        match action {
            Action::Enter | Action::Right => return self.enter(),
            Action::Back | Action::Left => self.back(),
            Action::Close => self.leave(),
            Action::Table => self.turn_to(Page::Table),
            Action::Calls => {
                self.need_callers()?;
                let page = Page::Calls(self.function()?);
                self.go(|place| (place.page, place.search) = (page, String::new()));
            }
            Action::Tree | Action::Flame => {
                self.need_callers()?;
                self.turn_to(if action == Action::Tree { Page::Tree } else { Page::Flame });
            }
            Action::Annotate if self.keys().is_annotation => {}
            Action::Annotate => {
                let Subject { id, threads, .. } = self.function()?;
                let mut selection = self.settings.select(&self.model, self.settings.event);
                let zooms = self.place.zooms.iter().map(|(zoom, _)| zoom).chain(&threads);
                zooms.for_each(|zoom| selection.zoom(&self.model, zoom));
                let found = self.model.find(id).map(|it| selection.hottest(&self.model, it));
                let (id, frame) = found.ok_or("that function has faded")?;
                self.awaited = Some(Subject { id, frame: frame.clone(), threads });
            }
            Action::Source => self.set(|it| it.shows_source ^= true),
            Action::Local => self.set(|it| it.is_local ^= true),
            Action::Menu => self.overlay = Some(Overlay::menu(&choice, self.has_callers())),
            Action::Info => {
                self.overlay = Some(Overlay::info(&choice, &self.place.page, &self.model))
            }
            Action::Threads if self.model.status.threads.is_empty() => {
                return Err("there is no wall time: record with --wall".into());
            }
            Action::Threads => {
                let lines = threads::lines(&self.model.status.threads, usize::MAX, "");
                self.overlay = Some(Overlay::Text { lines, scroll: 0 });
            }
            Action::Help => {
                self.overlay = Some(Overlay::Text { lines: self.keys().help(), scroll: 0 });
            }
            Action::Limit => self.overlay = Some(Overlay::Limit(String::new())),
            Action::Search => {
                if matches!(self.place.page, Page::Calls(_)) {
                    self.turn_to(Page::Table);
                }
                self.search(String::clear);
                self.overlay = Some(Overlay::Search);
            }
            Action::ZoomThread => {
                let key = self.keys().key(Action::ByThread);
                let zoom = choice.threads.map(|it| (text::threads(&it), it));
                let hint =
                    format!("choose a row of one thread: {key} in the table makes such rows");
                return self.toggle_zoom(|it| matches!(it, Zoom::Threads(..)), zoom.ok_or(hint));
            }
            Action::ZoomObject => {
                let zoom = choice.frame.map(|it| {
                    (text::object(&it), Zoom::Objects(vec![it.object().unwrap_or(UNKNOWN).into()]))
                });
                let zoom = zoom.ok_or("choose a function or a binary first".into());
                return self.toggle_zoom(|it| matches!(it, Zoom::Objects(_)), zoom);
            }
            Action::ZoomKernel => {
                let zoom = Ok(("the kernel".into(), Zoom::Kernel));
                return self.toggle_zoom(|it| matches!(it, Zoom::Kernel), zoom);
            }
            Action::ZoomFunction => {
                let Subject { id, frame, .. } = self.function()?;
                let is_same = |it: &Zoom| matches!(it, Zoom::Function(other) if *other == id);
                let label = format!("through {}", text::name(&frame, false));
                self.toggle_zoom(is_same, Ok((label, Zoom::Function(id))))?;
                self.place.search.clear();
            }
            Action::NextEvent | Action::PreviousEvent if events == 1 => {
                let remedy = if self.is_live() { ": name more with -e" } else { "" };
                return Err(format!("there is one event{remedy}"));
            }
            Action::NextEvent => self.set(|it| it.event = (it.event + 1) % events),
            Action::PreviousEvent => self.set(|it| it.event = (it.event + events - 1) % events),
            Action::ByThread => self.rearrange(|it| {
                it.layout.by_thread ^= true;
                it.layout.sorted_by = None;
            }),
            Action::SelfOrTotal => {
                self.need_callers()?;
                let other = if self.settings.layout.children { Column::Own } else { Column::Total };
                self.rearrange(|it| it.layout.sort_by(other));
            }
            Action::SortLeft => self.sort_by_neighbour(-1),
            Action::SortRight => self.sort_by_neighbour(1),
            Action::Reverse => self.rearrange(|it| it.layout.is_reversed ^= true),
            Action::Relative => self.set(|it| it.is_relative ^= true),
            Action::Samples => self.set(|it| it.shows_samples ^= true),
            Action::FullNames => self.set(|it| it.has_full_names ^= true),
            Action::Pause => {
                self.is_paused ^= true;
                self.waiting.take().into_iter().for_each(|model| self.refresh(model));
            }
            _ => return Err("that key does nothing on this page".into()),
        }
        Ok(())
    }

    fn need_callers(&self) -> Result<(), Hint> {
        match self.is_live() {
            _ if self.has_callers() => Ok(()),
            true => Err("there are no callers: start prec top with -g".into()),
            false => Err("there are no callers: record with -g, and report without -g none".into()),
        }
    }

    fn function(&mut self) -> Result<Subject, Hint> {
        let own = self.place.page.subject().cloned();
        self.sheet().choice().function.or(own).ok_or("choose a function first".into())
    }

    fn enter(&mut self) -> Result<(), Hint> {
        let next = match self.sheet() {
            Sheet::Flame(flame) => {
                Some(flame.widened().ok_or("choose a block with the arrow keys")?)
            }
            Sheet::Annotation(annotation) => {
                Some(annotation.target().ok_or("that is no jump within the function")?)
            }
            Sheet::Outline(_) => None,
        };
        if let Some(cursor) = next {
            self.go(|place| place.cursor = cursor);
            return Ok(());
        }
        let has_calls = self.sheet().choice().function.is_some() && self.has_callers();
        self.act(if has_calls { Action::Calls } else { Action::Menu })
    }

    /// Goes to a place that is like this one, with a fresh cursor, but for a change.
    fn go(&mut self, change: impl FnOnce(&mut Place)) {
        let mut function = self.function().ok().map(|subject| subject.id);
        self.forget_sheet();
        // Where the cursor has merely started is nobody's choice.
        let Place { page, search, cursor, .. } = &self.place;
        if cursor.path.is_empty() && cursor.function.is_none() && search.is_empty() {
            function = page.subject().map(|subject| subject.id);
        }
        self.history.push(self.place.clone());
        self.place.cursor = Cursor::default();
        change(&mut self.place);
        if self.place.page.subject().is_none() && self.place.cursor.path.is_empty() {
            self.place.cursor.function = function;
        }
    }

    fn turn_to(&mut self, page: Page) {
        if discriminant(&page) != discriminant(&self.place.page) {
            self.go(|place| place.page = page);
        }
    }

    fn back(&mut self) {
        let earlier = self.history.last().map(|place| &place.search);
        if !self.place.search.is_empty() && earlier != Some(&self.place.search) {
            return self.search(String::clear);
        }
        self.leave();
    }

    fn leave(&mut self) {
        if let Some(place) = self.history.pop() {
            (self.place, self.sheet) = (place, None);
        }
    }

    /// Takes a zoom of its kind away if there is one, and else adds the new one.
    fn toggle_zoom(
        &mut self,
        is_same: impl Fn(&Zoom) -> bool,
        new: Result<(String, Zoom), Hint>,
    ) -> Result<(), Hint> {
        match self.place.zooms.iter().position(|(zoom, _)| is_same(zoom)) {
            Some(index) => self.go(|place| _ = place.zooms.remove(index)),
            None => new.map(|(label, zoom)| self.go(|place| place.zooms.push((zoom, label))))?,
        }
        Ok(())
    }

    /// A search that is cleared leaves the cursor on what it found.
    fn search(&mut self, edit: impl FnOnce(&mut String)) {
        let found = self.sheet.as_mut().and_then(|sheet| sheet.choice().function).map(|it| it.id);
        self.forget_sheet();
        edit(&mut self.place.search);
        if self.keys().is_annotation {
            if let Sheet::Annotation(annotation) = self.sheet() {
                annotation.find(0);
            }
        } else if !matches!(self.place.page, Page::Flame) {
            let function = found.filter(|_| self.place.search.is_empty());
            self.place.cursor = Cursor { function, ..Cursor::default() };
        }
    }

    fn set(&mut self, change: impl FnOnce(&mut Settings)) {
        self.forget_sheet();
        change(&mut self.settings);
    }

    /// Changes the rows or their order, and shows them from the top.
    fn rearrange(&mut self, change: impl FnOnce(&mut Settings)) {
        self.turn_to(Page::Table);
        self.set(change);
        self.place.cursor = Cursor::default();
    }

    fn sort_by_neighbour(&mut self, step: isize) {
        let mut layout = self.settings.layout.clone();
        layout.children &= self.has_callers();
        let figures = [Column::Own].into_iter().chain(self.has_callers().then_some(Column::Total));
        let columns: Vec<_> =
            figures.chain(layout.shown_keys().into_iter().map(Column::Key)).collect();
        let at = columns.iter().position(|&it| it == layout.order()).unwrap_or(0);
        let next = columns[(at as isize + step).rem_euclid(columns.len() as isize) as usize];
        self.rearrange(|it| it.layout.sort_by(next));
    }
}
