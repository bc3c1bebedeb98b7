//! Where the user is. It names things by their ids, so it outlasts a refresh.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::analysis::annotation::Listing;
use crate::analysis::browse::Zoom;
use crate::profile::Frame;
use crate::view::annotate::Row;

#[derive(Clone, Default)]
pub(super) struct Place {
    pub page: Page,
    /// Each has its label.
    pub zooms: Vec<(Zoom, String)>,
    pub search: String,
    pub cursor: Cursor,
}

#[derive(Clone, Default)]
pub(super) enum Page {
    #[default]
    Table,
    Calls(Subject),
    Tree,
    Flame,
    Annotation(Subject, Arc<Code>),
}

impl Page {
    pub fn subject(&self) -> Option<&Subject> {
        match self {
            Self::Calls(subject) | Self::Annotation(subject, _) => Some(subject),
            Self::Table | Self::Tree | Self::Flame => None,
        }
    }
}

/// A function's instructions, and the lines that show them.
pub(super) struct Code {
    pub listing: Listing,
    pub rows: Vec<Row>,
}

/// A function that a page is about.
#[derive(Clone)]
pub(super) struct Subject {
    pub id: u64,
    pub frame: Frame,
    /// The threads of the row from which the page was opened.
    pub threads: Option<Zoom>,
}

#[derive(Clone, Default)]
pub(super) struct Cursor {
    /// The ids that lead to what is chosen. With none, it is whatever comes first.
    pub path: Vec<u64>,
    /// Without a path, the function to choose if it is there.
    pub function: Option<u64>,
    /// Where it was in its list, for when it has gone.
    pub index: usize,
    /// Its line on the screen.
    pub y: usize,
    /// In a flame graph, how much of the path fills the width.
    pub widened: usize,
    pub folds: FxHashMap<u64, Fold>,
    /// What was last done to all lines.
    pub all: Option<Fold>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Fold {
    Closed,
    Open,
    /// So is all below it.
    Deep,
}

/// What the cursor is on.
#[derive(Default)]
pub(super) struct Choice {
    pub function: Option<Subject>,
    /// A frame in its binary.
    pub frame: Option<Frame>,
    pub threads: Option<Zoom>,
}
