//! What else stacks are kept apart by, if it is asked for.

use std::sync::Arc;

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum Label {
    Signed(i64),
    /// Only a number that is too large to be signed.
    Unsigned(u64),
    Text(Box<str>),
}

impl Label {
    pub(super) fn number(number: i128) -> Self {
        i64::try_from(number).map_or(Self::Unsigned(number as u64), Self::Signed)
    }
}

/// Each with the name that the user gave it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Labels(Option<Arc<[(&'static str, Label)]>>);

impl Labels {
    pub fn get(&self, name: &str) -> Option<&Label> {
        self.0.as_ref()?.iter().find(|it| it.0 == name).map(|it| &it.1)
    }
}

impl FromIterator<(&'static str, Label)> for Labels {
    fn from_iter<I: IntoIterator<Item = (&'static str, Label)>>(labels: I) -> Self {
        Self(Some(labels.into_iter().collect()))
    }
}
