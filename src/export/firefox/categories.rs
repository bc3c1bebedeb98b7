//! The categories by which the profiler colours frames and markers.

use crate::export::code::Category;
use crate::sample::schedule::State;

/// Names and colours. The first grey one is the profiler's default.
pub(super) const CATEGORIES: [(&str, &str); 13] = [
    ("Other", "grey"),
    ("User", "yellow"),
    ("Kernel", "orange"),
    ("JIT", "green"),
    ("Off-CPU", "lightblue"),
    ("Tracepoint", "purple"),
    ("Loss", "red"),
    ("Python", "blue"),
    ("Java", "brown"),
    ("JavaScript", "magenta"),
    (".NET", "lightgreen"),
    ("Runnable", "red"),
    ("Blocked", "lightblue"),
];
pub(super) const OFF_CPU: u32 = 4;
pub(super) const TRACEPOINT: u32 = 5;
pub(super) const LOSS: u32 = 6;

/// The categories from here on are there only in a profile of wall time.
pub(super) const RUNNABLE: u32 = 11;
const BLOCKED: u32 = 12;

pub(super) fn category_index(category: Category) -> u32 {
    match category {
        Category::Other => 0,
        Category::User => 1,
        Category::Kernel => 2,
        Category::Jit => 3,
        Category::Language(language) => LOSS + language as u32,
        Category::Wait(State::Runnable) => RUNNABLE,
        Category::Wait(_) => BLOCKED,
    }
}
