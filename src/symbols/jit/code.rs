//! A generated function.

/// A function, from when it was generated until another takes its place.
#[derive(Clone)]
pub(super) struct Code {
    pub start: u64,
    pub size: u64,
    /// On the samples' clock; zero if that is not known.
    pub time: u64,
    pub name: Box<str>,
    /// Sorted by offset.
    pub lines: Vec<Line>,
}

#[derive(Clone)]
pub(super) struct Line {
    /// From the start of the function.
    pub offset: u64,
    pub file: std::sync::Arc<str>,
    pub number: u32,
}
