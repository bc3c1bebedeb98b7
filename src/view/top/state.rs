//! What the full screen shows, and what the keys do to it.

use ratatui::crossterm::event::KeyCode;

use super::table;
use crate::escape::printable;
use crate::live::{Event, Query, Row, RowId, Snapshot};

pub(super) const KEYS: &[(&str, &str)] = &[
    ("Up Down j k", "choose a row; also PgUp, PgDn, Home and End"),
    ("Enter Right c", "show the callers of the chosen function (needs -g)"),
    ("Esc Left", "go back, or clear the filter"),
    ("/", "filter by function, object or thread"),
    ("t", "a row for each thread, or all threads together"),
    ("s", "sort by Self or by Total (needs -g)"),
    ("e Tab", "the next event"),
    ("p Space", "pause the display, or resume; sampling goes on"),
    ("? h", "this help"),
    ("q Ctrl-C", "quit"),
];

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum InputMode {
    Table,
    TypingFilter,
    Help,
}

/// A function whose callers are shown.
pub(crate) struct Callee {
    id: RowId,
    pub name: String,
}

pub(crate) struct TopState {
    pub shown: Snapshot,
    /// The latest refresh, if it came during a pause.
    waiting: Option<Snapshot>,
    pub paused: bool,
    pub mode: InputMode,
    pub query: Query,
    pub filter: String,
    /// Each is a caller of the one before.
    pub callees: Vec<Callee>,
    /// Why the last key did nothing.
    pub hint: Option<&'static str>,
    /// The rows that fit the screen, and the first of them.
    pub page: usize,
    pub scroll: usize,
    /// The choice follows its row as the order changes. Without one, it is the first.
    chosen: Option<RowId>,
    entries: usize,
}

impl TopState {
    pub fn new(shown: Snapshot, query: Query, entries: usize) -> Self {
        Self {
            shown,
            waiting: None,
            paused: false,
            mode: InputMode::Table,
            query,
            filter: String::new(),
            callees: Vec::new(),
            hint: None,
            page: 1,
            scroll: 0,
            chosen: None,
            entries,
        }
    }

    pub fn refresh(&mut self, snapshot: Snapshot) {
        if self.paused { self.waiting = Some(snapshot) } else { self.shown = snapshot }
    }

    pub fn latest(&self) -> &Snapshot {
        self.waiting.as_ref().unwrap_or(&self.shown)
    }

    pub fn event(&self) -> &Event {
        &self.shown.events[self.query.event]
    }

    /// The rows, and the position of the chosen one.
    pub fn rows(&self) -> (Vec<Row<'_>>, usize) {
        let mut rows = match self.callees.last() {
            Some(callee) => self.shown.callers(callee.id),
            None => self.shown.functions(self.query),
        };
        if !self.filter.is_empty() && self.callees.is_empty() {
            let filter = self.filter.to_lowercase();
            let has = |name: &[u8]| printable(name).to_lowercase().contains(&filter);
            rows.retain(|Row { function, thread, .. }| {
                has(function.name.as_bytes())
                    || has(&function.object)
                    || thread.is_some_and(|it| has(&it.name) || it.tid.to_string() == filter)
            });
        }
        rows.truncate(self.entries);
        let chosen = rows.iter().position(|row| Some(row.id) == self.chosen);
        (rows, chosen.unwrap_or(0))
    }

    /// Gives false to quit.
    pub fn press(&mut self, key: KeyCode) -> bool {
        self.hint = None;
        match (self.mode, key) {
            (InputMode::TypingFilter, _) => self.edit_filter(key),
            (_, KeyCode::Char('q')) => return false,
            (InputMode::Help, _) => self.mode = InputMode::Table,
            (InputMode::Table, _) => self.command(key),
        }
        true
    }

    fn edit_filter(&mut self, key: KeyCode) {
        match key {
            KeyCode::Char(c) => self.filter.push(c),
            KeyCode::Backspace => _ = self.filter.pop(),
            KeyCode::Enter => self.mode = InputMode::Table,
            KeyCode::Esc => (self.mode, self.filter) = (InputMode::Table, String::new()),
            _ => {}
        }
    }

    fn command(&mut self, key: KeyCode) {
        use KeyCode::{Char, Down, End, Enter, Esc, Home, Left, PageDown, PageUp, Right, Tab, Up};
        let (query, events) = (self.query, self.shown.events.len());
        match key {
            Up | Char('k') => self.step(-1),
            Down | Char('j') => self.step(1),
            PageUp => self.step(-(self.page as isize)),
            PageDown => self.step(self.page as isize),
            Home => self.chosen = None,
            End => self.step(isize::MAX),
            Enter | Right | Char('c' | 's') if !self.event().has_callers => {
                self.hint = Some("there are no callers: start prec top with -g");
            }
            Enter | Right | Char('c') => self.open_callers(),
            Esc | Left => match self.callees.pop() {
                Some(callee) => self.chosen = Some(callee.id),
                None => self.filter.clear(),
            },
            Char('/') => {
                self.list(query);
                (self.mode, self.filter) = (InputMode::TypingFilter, String::new());
            }
            Char('t') => self.list(Query { by_thread: !query.by_thread, ..query }),
            Char('s') => self.list(Query { by_total: !query.by_total, ..query }),
            Tab | Char('e') if events == 1 => {
                self.hint = Some("there is one event: name more with -e");
            }
            Tab | Char('e') => self.list(Query { event: (query.event + 1) % events, ..query }),
            Char('p' | ' ') => {
                self.paused = !self.paused;
                self.waiting.take().into_iter().for_each(|snapshot| self.refresh(snapshot));
            }
            Char('?' | 'h') => self.mode = InputMode::Help,
            _ => {}
        }
    }

    fn list(&mut self, query: Query) {
        (self.query, self.callees, self.chosen) = (query, Vec::new(), None);
    }

    fn step(&mut self, distance: isize) {
        let (rows, chosen) = self.rows();
        let next = rows.get(chosen.saturating_add_signed(distance)).or(rows.last());
        self.chosen = next.map(|row| row.id);
    }

    fn open_callers(&mut self) {
        let (rows, chosen) = self.rows();
        if let Some(row) = rows.get(chosen) {
            let callee = Callee { id: row.id, name: table::function(row) };
            self.callees.push(callee);
            self.chosen = None;
        }
    }
}
