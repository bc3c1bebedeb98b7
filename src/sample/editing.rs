//! What a conversion does to samples: filtering and unwinding.

use std::sync::Mutex;

use prec_kernel_abi::attr::Attr;
use prec_kernel_abi::record::Record;
use prec_kernel_abi::sample;

use super::attributed::Sample;
use super::attributor::{Attributor, Pass};
use crate::data::convert::{Editor, Verdict};
use crate::data::read::Events;
use crate::sys::poison::IgnorePoison;
use crate::unwind::{StackEnds, rewrite};

/// Keeps the samples that its pass visits. If that has callers, they replace copies of the stack.
pub(crate) struct Editing<'m> {
    pass: Pass<'m>,
    events: &'m Events,
    ends: Mutex<StackEnds>,
}

impl<'m> Editing<'m> {
    pub fn new(pass: Pass<'m>, events: &'m Events) -> Self {
        Self { pass, events, ends: Mutex::default() }
    }

    pub fn into_ends(self) -> StackEnds {
        let mut ends = self.ends.into_inner().ignore_poison();
        self.events.iter().for_each(|event| ends.note_event(&event.attr));
        ends
    }

    fn verdict(&self, sample: &Sample) -> Verdict {
        if !sample.is_unwound {
            return Verdict::Keep;
        }
        self.ends.lock().ignore_poison().count(sample.end(), 1);
        let mut bytes = Vec::new();
        rewrite::sample(sample.record, sample.fields, sample.attr, 0, sample.chain, &mut bytes);
        Verdict::Replace(bytes)
    }
}

impl<'m> Editor for Editing<'m> {
    type State = Attributor<'m>;

    fn state(&self) -> Self::State {
        Attributor::new(self.pass, self.events)
    }

    fn attribute(&self, attr: &Attr) -> Attr {
        if self.pass.callers { rewrite::attribute(attr, 0) } else { *attr }
    }

    fn edit(
        &self,
        state: &mut Self::State,
        record: Record,
        fields: &sample::Sample,
        event: usize,
    ) -> Verdict {
        let mut verdict = Verdict::Filtered;
        let visitor = &mut |sample: &Sample<'_, 'm>| verdict = self.verdict(sample);
        state.attribute_decoded(record, event, fields, |_, _| 0, visitor);
        verdict
    }
}
