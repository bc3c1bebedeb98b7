//! What a format is written from.

use super::selection::Selection;

#[derive(Clone, Debug, Default)]
pub(crate) struct Options {
    /// Folded stacks and flame graphs start with the thread's name.
    pub by_thread: bool,
    /// Threads whose names differ only in a final number count as one.
    pub merge_threads: bool,
    /// The user chose a range of time, and a timeline shows no more than that.
    pub is_cropped: bool,
    pub title: Option<String>,
}

pub(crate) struct Job<'a> {
    pub selection: &'a Selection<'a>,
    /// What a flame graph is compared with.
    pub baseline: Option<&'a Selection<'a>>,
    pub options: &'a Options,
}

impl Job<'_> {
    pub(super) fn title(&self) -> String {
        self.options.title.clone().unwrap_or_else(|| self.selection.programs())
    }
}
