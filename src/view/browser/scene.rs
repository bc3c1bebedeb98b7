//! What every page is made from: the settings, and the samples that a place has left.

use std::sync::Arc;

use ratatui::style::{Color, Style};

use super::place::{Choice, Page, Place, Subject};
use super::text;
use crate::analysis::browse::{Event, Layout, Model, Search, Selection, Zoom};
use crate::analysis::call_tree::Direction;
use crate::analysis::keys::SortKey;

/// Flags set these, and keys change them.
#[derive(Clone)]
pub(crate) struct Settings {
    pub layout: Layout,
    pub event: usize,
    /// The binaries whose code gets rows; all, if there are none.
    pub objects: Vec<String>,
    /// What is zoomed away is no part of 100%.
    pub is_relative: bool,
    /// Total has a column even while rows are weighed by Self.
    pub shows_total: bool,
    pub shows_samples: bool,
    pub shows_period: bool,
    pub has_full_names: bool,
    /// Rows can be opened, to show their call chains.
    pub has_chains: bool,
    /// Shares in those chains are of the line above.
    pub is_fractal: bool,
    /// Without one, they lead to callees if rows are weighed by Total, and else to callers.
    pub direction: Option<Direction>,
    /// Branches below this percentage are folded into one line.
    pub threshold: f64,
    /// An annotation has its source lines.
    pub shows_source: bool,
    /// Its shares are of its function.
    pub is_local: bool,
}

impl Settings {
    pub fn new(keys: &[SortKey]) -> Self {
        Self {
            layout: Layout::new(keys),
            event: 0,
            objects: Vec::new(),
            is_relative: false,
            shows_total: true,
            shows_samples: false,
            shows_period: false,
            has_full_names: false,
            has_chains: true,
            is_fractal: false,
            direction: None,
            threshold: 0.5,
            shows_source: true,
            is_local: true,
        }
    }

    /// The samples of an event that are left before any key is pressed.
    pub fn select(&self, model: &Model, event: usize) -> Selection {
        let objects = (!self.objects.is_empty()).then(|| Zoom::Objects(self.objects.clone()));
        Selection::new(model, event, &objects)
    }
}

pub(super) struct Scene {
    pub model: Arc<Model>,
    pub settings: Settings,
    pub selection: Selection,
    /// The period that is 100%.
    pub whole: f64,
    /// For each function, whether the search finds it. Only a tree or a flame graph has it.
    pub matches: Vec<bool>,
    /// The threads that the page is about.
    threads: Option<Zoom>,
}

impl Scene {
    pub fn new(model: &Arc<Model>, settings: &Settings, place: &Place) -> Self {
        let mut settings = settings.clone();
        let event = &model.events[settings.event];
        settings.layout.children &= event.has_callers;
        let mut selection = settings.select(model, settings.event);
        place.zooms.iter().for_each(|(zoom, _)| selection.zoom(model, zoom));
        let is_table = matches!(place.page, Page::Table);
        // If the rows are only callers, no samples were taken in them.
        let in_rows = || Some(selection.period_in_rows(model)).filter(|&it| is_table && it > 0.0);
        let whole = match settings.is_relative {
            true => in_rows().unwrap_or_else(|| selection.period()),
            false => event.whole,
        };
        let threads = place.page.subject().and_then(|subject| subject.threads.clone());
        threads.iter().for_each(|zoom| selection.zoom(model, zoom));
        let search =
            Search::new(&place.search).filter(|_| matches!(place.page, Page::Tree | Page::Flame));
        let matches = search.map(|mut it| it.functions(model)).unwrap_or_default();
        Self { model: model.clone(), settings, selection, whole, matches, threads }
    }

    pub fn event(&self) -> &Event {
        &self.model.events[self.settings.event]
    }

    pub fn label(&self, function: u32) -> String {
        text::function(self.model.frame(function), self.settings.has_full_names)
    }

    pub fn is_match(&self, function: Option<u32>) -> bool {
        function.is_some_and(|it| self.matches.get(it as usize) == Some(&true))
    }

    pub fn choice(&self, function: Option<u32>, threads: Option<Zoom>) -> Choice {
        let threads = threads.or_else(|| self.threads.clone());
        let function = function.map(|it| Subject {
            id: self.model.id(it),
            frame: self.model.frame(it).clone(),
            threads: threads.clone(),
        });
        Choice { frame: function.as_ref().map(|it| it.frame.clone()), function, threads }
    }
}

/// The colours and their limits are perf's.
pub(super) fn heat(percent: f64) -> Style {
    match percent {
        5.0.. => Style::new().fg(Color::Red),
        0.5.. => Style::new().fg(Color::Green),
        _ => Style::new(),
    }
}
