//! The one place where a record becomes samples.

use prec_kernel_abi::record::{self, Record, record_type};
use prec_kernel_abi::{Words, sample};
use zerocopy::little_endian::U64;

use super::address::{Address, Mode};
use super::attributed::{Member, Sample, Visitor, open_calls};
use super::counters::{CounterId, CounterValues};
use super::filter::{Filter, Sieve};
use super::languages::in_languages;
use super::machine::Machine;
use super::payload::{self, is_in_payload};
use super::tasks::TaskCache;
use crate::data::read::Events;
use crate::unwind::{ShortStack, Unwinder, may_lack_leaf_caller, needs_unwinding};

/// What visitors need of each sample. Whatever is left out costs nothing.
#[derive(Clone, Copy)]
pub(crate) struct Pass<'m> {
    pub machine: &'m Machine,
    pub filter: Option<&'m Filter>,
    /// Samples have their call chains, unwound if need be.
    pub callers: bool,
    /// A group's record becomes a sample for each member that counted, and a thread's leaving a
    /// CPU becomes the time for which it blocked. Otherwise each record is one sample. Also,
    /// stacks are in their languages, so a sample's address may be a made-up one.
    pub periods: bool,
    /// With `periods`, the `wall` event has every moment of each thread, and the events that only
    /// serve it have no samples. Otherwise its samples are the times for which threads left a CPU.
    pub moments: bool,
}

impl<'m> Pass<'m> {
    /// Every record, with its thread and no more.
    pub fn new(machine: &'m Machine) -> Self {
        Self { machine, filter: None, callers: false, periods: false, moments: false }
    }

    /// Whether some periods are the growth of a counter since the record before.
    pub(super) fn reads_counters(&self, events: &Events) -> bool {
        self.periods && events.iter().any(|event| CounterValues::are_in(&event.attr))
    }
}

/// What to tell the user of the records that a pass could not read.
pub(crate) fn unreadable_warning(count: u64) -> Option<String> {
    (count > 0)
        .then(|| format!("samples that are damaged, or of no listed event, are skipped: {count}"))
}

/// One thread's caches.
pub(crate) struct Attributor<'m> {
    pass: Pass<'m>,
    events: &'m Events,
    tasks: TaskCache<'m>,
    sieve: Option<Sieve<'m>>,
    /// It is made for the first sample that needs it.
    unwinder: Option<Box<Unwinder>>,
    /// Room for the events that a record counts for. It is empty between records.
    members: Vec<Member>,
    /// The current sample's chain, in a recording that has frames of languages.
    edited: Vec<U64>,
    pub(super) unreadable: u64,
}

impl<'m> Attributor<'m> {
    pub(super) fn new(pass: Pass<'m>, events: &'m Events) -> Self {
        let (tasks, sieve) =
            (TaskCache::new(&pass.machine.processes), pass.filter.and_then(Sieve::new));
        Self {
            pass,
            events,
            tasks,
            sieve,
            unwinder: None,
            members: Vec::new(),
            edited: Vec::new(),
            unreadable: 0,
        }
    }

    /// `record` is a sample, which `leader` wrote. `growth` takes each counter's value in turn.
    #[inline]
    pub(super) fn attribute(
        &mut self,
        record: Record,
        leader: Option<usize>,
        growth: impl FnMut(CounterId, u64) -> u64,
        visitor: &mut impl Visitor<'m>,
    ) {
        if let Some(leader) = leader
            && let Ok(fields) = &sample::Sample::decode(record.body(), &self.events[leader].attr)
        {
            self.attribute_decoded(record, leader, fields, growth, visitor);
        } else {
            self.unreadable += 1;
        }
    }

    #[inline]
    pub(super) fn attribute_decoded(
        &mut self,
        record: Record,
        leader: usize,
        fields: &sample::Sample,
        mut growth: impl FnMut(CounterId, u64) -> u64,
        visitor: &mut impl Visitor<'m>,
    ) {
        let Self { pass, events, .. } = *self;
        let unpacked;
        let (fields, mode) = if is_in_payload(&events[leader]) {
            unpacked = payload::unpack(fields);
            let Some(fields) = &unpacked else { return self.unreadable += 1 };
            (fields, Mode::User)
        } else {
            (fields, Mode::of_record(record.header.misc))
        };
        let (attr, mut one, mut several) =
            (&events[leader].attr, [Member::new(leader, fields.period)], None);
        if pass.periods && CounterValues::are_in(attr) {
            let members = several.insert(std::mem::take(&mut self.members));
            members.extend(CounterValues::read(fields, attr).filter_map(|(counter, value)| {
                let period = growth(counter, value);
                Some(Member::new(events.index_of_id(counter.id).filter(|_| period > 0)?, period))
            }));
        } else if let Some(wall) = pass.machine.wall.as_ref().filter(|_| pass.periods) {
            wall.members(
                leader,
                fields,
                pass.moments,
                several.insert(std::mem::take(&mut self.members)),
            );
        } else if pass.periods {
            let Some(period) = pass.machine.off_cpu.period(leader, fields) else { return };
            one[0].period = period;
        }
        let members = several.as_deref_mut().unwrap_or(&mut one);
        if !members.is_empty() {
            self.deliver(record, leader, fields, mode, members, visitor);
        }
        if let Some(mut members) = several {
            members.clear();
            self.members = members;
        }
    }

    /// Makes up a sample for each stretch of wall time that has none.
    pub(super) fn attribute_stackless(&mut self, visitor: &mut impl Visitor<'m>) {
        let Some(wall) = self.pass.machine.wall.as_ref().filter(|_| self.pass.moments) else {
            return;
        };
        let mut bytes = Vec::new();
        record::encode(record_type::SAMPLE, 0, &mut bytes, |_| ());
        let Some(record) = Record::first_in(&bytes) else { return };
        for (identity, member) in wall.stackless() {
            let ip = ShortStack::NoStack as u64;
            let fields = sample::Sample { identity, ip, ..sample::Sample::default() };
            self.deliver(record, wall.event, &fields, Mode::User, &mut [member], visitor);
        }
    }

    /// Gives the visitor a sample for each of `members` that the filter accepts.
    #[inline(always)]
    fn deliver(
        &mut self,
        record: Record,
        leader: usize,
        fields: &sample::Sample,
        mode: Mode,
        mut members: &mut [Member],
        visitor: &mut impl Visitor<'m>,
    ) {
        let Self { pass, events, tasks, sieve, unwinder, edited, .. } = self;
        let attr = &events[leader].attr;
        let task = tasks.of(&fields.identity);
        let shown;
        let fields = if task.names.is_empty() || !pass.periods {
            fields
        } else {
            shown = in_languages(
                fields,
                mode,
                task,
                !pass.machine.symbolizer.shows_interpreters,
                edited,
            );
            &shown
        };
        if let Some(sieve) = sieve {
            let mut kept = 0;
            for index in 0..members.len() {
                members[kept] = members[index];
                kept += usize::from(sieve.filter.clip(&mut members[kept], &fields.identity));
            }
            members = &mut members[..kept];
            if members.is_empty() {
                return;
            }
            if !sieve.accepts(&fields.identity, Address::exact(fields.ip, mode), task) {
                let leave_out = |it: &Member| visitor.left_out(it.event, it.period, leader, fields);
                return members.iter().for_each(leave_out);
            }
        }
        let is_unwound = pass.callers && needs_unwinding(attr);
        let new_unwinder = || pass.machine.unwinder().into();
        let chain = if !pass.callers {
            Words::default()
        } else if is_unwound {
            unwinder.get_or_insert_with(new_unwinder).unwind(fields, attr, task.user, pass.machine)
        } else if may_lack_leaf_caller(attr) {
            let unwinder = unwinder.get_or_insert_with(new_unwinder);
            unwinder.with_leaf_caller(fields, attr, task.user, pass.machine)
        } else {
            fields.callchain
        };
        let open_calls = if pass.callers { open_calls(fields, attr) } else { &[] };
        for &Member { event, period, moment } in members.iter() {
            visitor.visit(&Sample {
                event,
                leader,
                attr,
                period,
                moment,
                mode,
                task,
                record,
                fields,
                chain,
                is_unwound,
                open_calls,
            });
        }
    }
}
