//! Telling the user how a recording differs from what was asked for.

use crate::record::update::{Observer, Update};

pub(super) struct Notices<'a, 'o> {
    pub observer: &'a mut Observer<'o>,
    said: Vec<String>,
}

impl<'a, 'o> Notices<'a, 'o> {
    pub fn new(observer: &'a mut Observer<'o>) -> Self {
        Self { observer, said: Vec::new() }
    }

    /// Each is said once, however many events it is true of.
    pub fn say(&mut self, notice: impl Into<String>) {
        let notice = notice.into();
        if !self.said.contains(&notice) {
            (self.observer)(Update::Notice(&notice));
            self.said.push(notice);
        }
    }
}
