//! One ring's samples: unwound where they lie, or copied to wait for tables, and kept in order.
//!
//! No sample is dropped here. When too many wait, the oldest go on with the frames that are known.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use prec_kernel_abi::attr::Attr;
use prec_kernel_abi::record::{Record, Records, record_type};
use prec_kernel_abi::sample::{Sample, SampleId};
use rustc_hash::FxHashMap;
use zerocopy::little_endian::U64;

use super::shared::SharedState;
use crate::event::wall;
use crate::process::{AddressSpace, During};
use crate::record::stage::Rewriter;
use crate::sys::poison::IgnorePoison;
use crate::unwind::assistant::{Assistant, Guide, Registers, Sampled};
use crate::unwind::ends::{ShortStack, StackEnds};
use crate::unwind::events::needs_unwinding;
use crate::unwind::isa::Isa;
use crate::unwind::rewrite;
use crate::unwind::unwinder::Unwinder;

/// The user frames that a stack keeps while the ring is about to overflow.
const HURRIED_FRAMES: usize = 16;
/// The longest that a sample waits for tables. A kill must not lose more than a second.
const PATIENCE: Duration = Duration::from_millis(500);
/// The same at the end, when no more samples come.
const LAST_PATIENCE: Duration = Duration::from_secs(10);

pub(super) struct RingUnwinder {
    shared: Arc<SharedState>,
    unwinder: Unwinder,
    assistant: Option<Box<dyn Assistant>>,
    /// The attributes of the ids met so far, if their samples need unwinding.
    attrs: FxHashMap<u64, Option<Attr>>,
    backlog: VecDeque<Waiting>,
    /// Not yet added to the shared ones.
    ends: StackEnds,
}

struct Waiting {
    record: Vec<u8>,
    attr: Attr,
    space: AddressSpace,
    captured: Vec<u8>,
    since: Instant,
    /// The finished records between this one and the next that waits.
    followers: Vec<u8>,
}

impl RingUnwinder {
    pub fn new(shared: Arc<SharedState>, assistant: Option<Box<dyn Assistant>>) -> Self {
        let (attrs, backlog, ends) = Default::default();
        Self { shared, unwinder: Unwinder::new(Some(Isa::NATIVE)), assistant, attrs, backlog, ends }
    }

    fn attr_of(&mut self, record: Record) -> Option<Attr> {
        let id = record
            .body()
            .first_chunk()
            .filter(|_| record.header.record_type == record_type::SAMPLE);
        *self.attrs.entry(u64::from_ne_bytes(*id?)).or_insert_with_key(|id| {
            let event = *self.shared.events_by_id.lock().ignore_poison().get(id)?;
            self.shared.attrs.get()?.get(event).copied().filter(needs_unwinding)
        })
    }

    /// Gives false if tables that are still loading ended the chain, or the assistant is not ready.
    fn unwind(&mut self, frames: usize, sample: Sampled) -> bool {
        let Self { shared, unwinder, assistant, .. } = self;
        let guides = assistant.as_mut().map_or(Ok(false), |assistant| assistant.guides(sample));
        let mut guide =
            assistant.as_mut().filter(|_| matches!(guides, Ok(true))).map(|assistant| {
                move |at: &Registers, chain: &mut Vec<U64>| assistant.step(sample, at, chain)
            });
        let (Sampled { fields, attr, space }, guide) =
            (sample, guide.as_mut().map(|it| it as &mut Guide));
        unwinder.unwind_at_most(frames, fields, attr, space, &shared.files, guide);
        guides.is_ok() && !unwinder.last().1
    }

    fn write_unwound(
        &mut self,
        record: Record,
        sampled: Sampled,
        captured: &[u8],
        out: &mut Vec<u8>,
    ) {
        if let Some(assistant) = &mut self.assistant {
            let Unwinder { chain, stack_pointers, .. } = &mut self.unwinder;
            assistant.complete(sampled, captured, chain, stack_pointers);
        }
        let Sampled { fields: sample, attr, .. } = sampled;
        let chain = self.unwinder.last().0;
        // Those are meant to be cut, so they are no reason for a warning.
        if !wall::has_waker_stacks(attr) {
            self.ends.count(ShortStack::of_chain(chain), 1);
        }
        self.ends.note_event(attr);
        rewrite::sample(record, sample, attr, self.shared.kept_registers, chain, out);
    }

    fn report_ends(&mut self) {
        if self.ends != StackEnds::default() {
            *self.shared.ends.lock().ignore_poison() += std::mem::take(&mut self.ends);
        }
    }

    /// Passes on the samples at the front of the backlog that need not, or may not, wait longer.
    fn release(&mut self, patience: Duration, out: &mut Vec<u8>) {
        while let Some(waiting) = self.backlog.pop_front() {
            let Waiting { record, attr, space, captured, since, followers } = &waiting;
            if let Some(record) = Record::first_in(record)
                && let Ok(sample) = &Sample::decode(record.body(), attr)
            {
                let sample = Sampled { fields: sample, attr, space };
                let is_done = self.unwind(usize::MAX, sample);
                if !is_done && !self.shared.backlog_is_full() && since.elapsed() < patience {
                    return self.backlog.push_front(waiting);
                }
                self.write_unwound(record, sample, captured, out);
            }
            out.extend_from_slice(followers);
            self.shared.backlog_size.fetch_sub(record.len() + followers.len(), Ordering::Relaxed);
        }
    }

    /// `write` appends a finished record, which may have to queue behind the backlog.
    fn pass_on(&mut self, out: &mut Vec<u8>, write: impl FnOnce(&mut Self, &mut Vec<u8>)) {
        let Some(mut last) = self.backlog.pop_back() else { return write(self, out) };
        let before = last.followers.len();
        write(self, &mut last.followers);
        self.shared.backlog_size.fetch_add(last.followers.len() - before, Ordering::Relaxed);
        self.backlog.push_back(last);
    }
}

impl Rewriter for RingUnwinder {
    fn rewrite(&mut self, runs: &[&[u8]], is_behind: &dyn Fn(usize) -> bool, out: &mut Vec<u8>) {
        self.unwinder.forget_jit_tables();
        self.release(PATIENCE, out);
        // A CPU that switches between processes must not take the shared lock for each sample.
        let (mut done, mut spaces) = (0, FxHashMap::<i32, (During, AddressSpace)>::default());
        for record in runs.iter().flat_map(|run| Records::new(run)) {
            done += record.bytes().len();
            let attr = self.attr_of(record);
            let sample = attr.as_ref().and_then(|attr| Sample::decode(record.body(), attr).ok());
            let Some((attr, sample)) = attr.as_ref().zip(sample.as_ref()) else {
                self.pass_on(out, |_, out| out.extend_from_slice(record.bytes()));
                continue;
            };
            let SampleId { pid, time, .. } = sample.identity;
            let known = spaces.entry(pid).or_insert_with(|| self.shared.space_of(sample.identity));
            if !known.0.contains(time) {
                *known = self.shared.space_of(sample.identity);
            }
            let space = &known.1;
            let frames = if is_behind(done) { HURRIED_FRAMES } else { usize::MAX };
            let sample = Sampled { fields: sample, attr, space };
            let captured = self.assistant.as_mut().map(|it| it.capture(sample)).unwrap_or_default();
            if self.unwind(frames, sample) {
                self.pass_on(out, |this, out| this.write_unwound(record, sample, &captured, out));
            } else {
                self.shared.backlog_size.fetch_add(record.bytes().len(), Ordering::Relaxed);
                self.backlog.push_back(Waiting {
                    record: record.bytes().to_vec(),
                    attr: *attr,
                    space: space.clone(),
                    captured,
                    since: Instant::now(),
                    followers: Vec::new(),
                });
            }
            if !self.backlog.is_empty() && self.shared.backlog_is_full() {
                self.release(PATIENCE, out);
            }
        }
        self.report_ends();
    }

    fn holds_samples(&self) -> bool {
        !self.backlog.is_empty()
    }

    fn finish(&mut self, out: &mut Vec<u8>) {
        self.release(LAST_PATIENCE, out);
        while self.holds_samples() {
            std::thread::sleep(Duration::from_micros(200));
            self.release(LAST_PATIENCE, out);
        }
        self.report_ends();
    }
}

#[cfg(test)]
mod tests {
    use prec_kernel_abi::attr::SampleType;
    use zerocopy::IntoBytes;

    use super::*;
    use crate::unwind::assistant::Stepped;
    use crate::unwind::rules::Loading;

    struct NeverReady;

    impl Assistant for NeverReady {
        fn capture(&mut self, _: Sampled) -> Vec<u8> {
            Vec::new()
        }

        fn guides(&mut self, _: Sampled) -> Result<bool, Loading> {
            Err(Loading)
        }

        fn step(&mut self, _: Sampled, _: &Registers, _: &mut Vec<U64>) -> Stepped {
            Stepped::Unknown
        }

        fn complete(&mut self, _: Sampled, _: &[u8], _: &mut Vec<U64>, _: &[u64]) {}
    }

    #[test]
    fn a_sample_waits_half_a_second_for_tables() {
        let mut ring = RingUnwinder::new(Arc::default(), Some(Box::new(NeverReady)));
        let since = Instant::now() - Duration::from_millis(300);
        ring.backlog.push_back(Waiting {
            record: [u64::from(record_type::SAMPLE) | 16 << 48, 0].as_bytes().to_vec(),
            attr: Attr { sample_type: SampleType::IP, ..Attr::dummy() },
            space: AddressSpace::default(),
            captured: Vec::new(),
            since,
            followers: Vec::new(),
        });
        ring.rewrite(&[], &|_| false, &mut Vec::new());
        assert!(ring.holds_samples() || since.elapsed() >= Duration::from_millis(500));
    }
}
