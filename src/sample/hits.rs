//! Which objects samples lead to.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::attributed::{Sample, Visitor};
use super::attributor::Pass;
use crate::data::read::Recording;
use crate::error::Result;
use crate::process::{Mapping, Object};

/// Objects, by id.
#[derive(Default)]
pub(crate) struct Hits<'m>(BTreeMap<u64, &'m Arc<Object>>);

impl<'m> Hits<'m> {
    pub fn add(&mut self, mapping: Option<&'m Mapping>) {
        self.0.extend(mapping.map(|it| (it.object.id, &it.object)));
    }
}

struct Search<'m, F>(Hits<'m>, F);

impl<'m, F: Fn(&Sample<'_, 'm>, &mut Hits<'m>)> Visitor<'m> for Search<'m, F> {
    fn visit(&mut self, sample: &Sample<'_, 'm>) {
        self.1(sample, &mut self.0);
    }
}

impl<'m> Pass<'m> {
    /// The objects that `find` adds for any sample, in the order in which they were first mapped.
    pub fn hits(
        self,
        recording: &'m Recording,
        find: impl Fn(&Sample<'_, 'm>, &mut Hits<'m>) + Sync,
        progress: impl Fn(u64) + Sync,
    ) -> Result<Vec<&'m Arc<Object>>> {
        let visited = self.in_parallel(recording, || Search(Hits::default(), &find), progress)?;
        let all: BTreeMap<_, _> = visited.visitors.into_iter().flat_map(|it| it.0.0).collect();
        Ok(all.into_values().collect())
    }
}
