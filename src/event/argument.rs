//! Errors that point at a place in an `-e` argument.

use crate::error::Error;
use crate::escape::printable;

/// The whole of one `-e` argument.
#[derive(Clone, Copy, Debug)]
pub(super) struct Argument<'a>(pub &'a str);

impl Argument<'_> {
    /// An error about `part`. If that is a slice of the argument, the message underlines it.
    pub fn error(self, part: &str, cause: impl AsRef<str>) -> Error {
        let cause = cause.as_ref();
        let offset = part.as_ptr().addr().wrapping_sub(self.0.as_ptr().addr());
        let Some(before) = self.0.get(..offset) else {
            return Error::usage(format!("{cause}, in `{}`", self.0));
        };
        let indent = printable(before).chars().count();
        let line = printable(self.0);
        let marks = " ".repeat(indent) + &"^".repeat(printable(part).chars().count().max(1));
        Error::usage(format!("{cause}, at column {}:\n    {line}\n    {marks}", indent + 1))
    }

    /// An error for a name that is not among `known`. `noun` completes "… is not".
    pub fn unknown<S: AsRef<str>>(
        self,
        name: &str,
        noun: &str,
        known: impl IntoIterator<Item = S>,
        advice: &str,
    ) -> Error {
        let error = self.error(name, format!("`{name}` is not {noun}"));
        error.remedy(match nearest(name, known) {
            Some(near) => format!("did you mean `{}`? Otherwise {advice}", near.as_ref()),
            None => advice.to_owned(),
        })
    }
}

/// The candidate that takes the fewest edits to reach, unless most of `name` would change.
pub(crate) fn nearest<S: AsRef<str>>(
    name: &str,
    candidates: impl IntoIterator<Item = S>,
) -> Option<S> {
    let name = name.to_ascii_lowercase();
    let distance = |candidate: &str| {
        let candidate = candidate.to_ascii_lowercase();
        // A tracepoint is often typed without its subsystem.
        let short = candidate.split_once(':').map(|(_, short)| short);
        if short == Some(&name) { 1 } else { strsim::osa_distance(&name, &candidate) }
    };
    let scored = candidates.into_iter().map(|candidate| (distance(candidate.as_ref()), candidate));
    let (edits, best) = scored.min_by_key(|(edits, _)| *edits)?;
    (edits <= name.len().div_ceil(2)).then_some(best)
}
