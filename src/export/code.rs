//! What frames are called, and whose code they are.

use std::borrow::Cow;

use crate::process::{Language, ObjectKind};
use crate::profile::Frame;
use crate::sample::schedule::State;
use crate::sample::{Mode, UNKNOWN};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) enum Category {
    /// Not code, or code in no mapping.
    Other,
    User,
    Kernel,
    Jit,
    Language(Language),
    Wait(State),
}

impl Category {
    pub fn of(frame: &Frame) -> Self {
        if let Some(state) = frame.wait {
            return Self::Wait(state);
        }
        if let Some(language) = language_of(frame) {
            return Self::Language(language);
        }
        match (frame.mode, &frame.object) {
            (Mode::Kernel, _) => Self::Kernel,
            (Mode::Foreign, _) | (_, None) => Self::Other,
            (_, Some(object)) if object.kind == ObjectKind::Anonymous => Self::Jit,
            // What `perf inject --jit` makes.
            (_, Some(object)) if object.short.starts_with("jitted-") => Self::Jit,
            _ => Self::User,
        }
    }
}

/// Only the frames that a runtime gave have one.
pub(super) fn language_of(frame: &Frame) -> Option<Language> {
    Language::at(frame.object.as_ref()?.start).filter(|&language| language != Language::Unknown)
}

/// The function's name. One that has only bounds is `[BINARY+0xOFFSET]`.
pub(super) fn name_of(frame: &Frame) -> Cow<'_, str> {
    match (&frame.function, &frame.object, frame.start) {
        (None, Some(object), Some(start)) => {
            format!("[{}+{start:#x}]", object.short.trim_matches(['[', ']'])).into()
        }
        _ => name_in_any_build(frame),
    }
}

/// The same, except that all of a binary's nameless code counts as one function, `[BINARY]`.
pub(super) fn name_in_any_build(frame: &Frame) -> Cow<'_, str> {
    match (frame.function().filter(|name| !name.is_empty()), &frame.object) {
        (Some(name), _) => name.into(),
        (None, None) => UNKNOWN.into(),
        (None, Some(object)) if object.kind == ObjectKind::Anonymous => "[JIT]".into(),
        (None, Some(object)) if object.short.starts_with('[') => Cow::from(&*object.short),
        (None, Some(object)) => format!("[{}]", object.short).into(),
    }
}

/// What the threads of one pool share: `worker-3` gives `worker-*`.
pub(super) fn pool_name(thread: &str) -> Cow<'_, str> {
    let stem = thread.trim_end_matches(|c: char| c.is_ascii_digit());
    if stem.len() == thread.len() { thread.into() } else { format!("{stem}*").into() }
}
