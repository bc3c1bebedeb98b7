//! Warnings that many threads collect.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Mutex;

use crate::Error;
use crate::sys::poison::IgnorePoison;

/// One warning for each subject, whatever the order in which they arrive.
#[derive(Default)]
pub(crate) struct Notices(Mutex<BTreeMap<String, Error>>);

impl Notices {
    pub fn add(&self, subject: String, warning: Error) {
        let mut all = self.0.lock().ignore_poison();
        if all.get(&subject).is_none_or(|earlier| warning.to_string() < earlier.to_string()) {
            all.insert(subject, warning);
        }
    }

    pub fn clear(&self) {
        self.0.lock().ignore_poison().clear();
    }

    pub fn sorted(&self) -> Vec<Error> {
        self.0.lock().ignore_poison().values().cloned().collect()
    }
}

/// The first few of some names, and how many more there are.
pub(crate) fn list_briefly(names: &BTreeSet<String>) -> String {
    const MAX_NAMED: usize = 5;
    let list = names.iter().take(MAX_NAMED).cloned().collect::<Vec<_>>().join(", ");
    match names.len().saturating_sub(MAX_NAMED) {
        0 => list,
        more => format!("{list} and {more} more"),
    }
}
