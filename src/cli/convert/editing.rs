//! What `prec convert` does to samples: filtering and unwinding.

use std::sync::Mutex;

use prec_kernel_abi::attr::Attr;
use prec_kernel_abi::record::Record;
use prec_kernel_abi::sample::{Sample, StackEnd};

use crate::data::convert::{Editor, Verdict};
use crate::profile::{Address, Filter, Machine, Mode, Tasks};
use crate::sys::poison::IgnorePoison;
use crate::unwind::{StackEnds, Unwinder, needs_unwinding, rewrite};

pub(in crate::cli) struct Editing<'a> {
    machine: &'a Machine,
    filter: &'a Filter,
    unwinds: bool,
    ends: Mutex<StackEnds>,
}

impl<'a> Editing<'a> {
    pub fn new(machine: &'a Machine, filter: &'a Filter, unwinds: bool) -> Self {
        Self { machine, filter, unwinds, ends: Mutex::default() }
    }

    pub fn into_ends(self) -> StackEnds {
        self.ends.into_inner().ignore_poison()
    }
}

impl<'a> Editor for Editing<'a> {
    type State = (Tasks<'a>, Unwinder);

    fn state(&self) -> Self::State {
        (Tasks::new(&self.machine.processes), self.machine.unwinder())
    }

    fn attribute(&self, attr: &Attr) -> Attr {
        if self.unwinds { rewrite::attribute(attr, 0) } else { *attr }
    }

    fn edit(
        &self,
        state: &mut Self::State,
        record: Record,
        sample: &Sample,
        attr: &Attr,
    ) -> Verdict {
        let (task, unwinder) = (state.0.of(&sample.identity), &mut state.1);
        let ip = Address::exact(sample.ip, Mode::of_record(record.header.misc));
        if !self.filter.accepts(&sample.identity, ip, task) {
            return Verdict::Filtered;
        }
        if !self.unwinds || !needs_unwinding(attr) {
            return Verdict::Keep;
        }
        let (chain, mut bytes) =
            (unwinder.unwind(sample, attr, task.user, self.machine), Vec::new());
        self.ends.lock().ignore_poison().add(StackEnd::of_chain(chain), 1);
        rewrite::sample(record, sample, attr, 0, chain, &mut bytes);
        Verdict::Replace(bytes)
    }
}
