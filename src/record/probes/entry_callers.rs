//! The caller that frame pointers skip at a function's first instruction, where it has no frame yet.
//!
//! Its address is on top of the stack. So the kernel copies that word, and this puts it in the chain.

use std::sync::{Arc, RwLock};

use prec_kernel_abi::attr::{Attr, SampleType};
use prec_kernel_abi::record::{self, Record, Records, record_type};
use prec_kernel_abi::sample::{Sample, StackEnd, context};
use rustc_hash::FxHashMap;
use zerocopy::IntoBytes;

use crate::error::Result;
use crate::event::probe::ProbeSite;
use crate::record::stage::{Rewriter, Stage};
use crate::sys::poison::IgnorePoison;

pub(super) const RETURN_ADDRESS_SIZE: u32 = 8;
/// An address has the same low bits as its offset in the file.
const IN_PAGE: u64 = 0xfff;

/// An event's index, its attribute as it is opened, and its sites.
type Entry = (usize, Attr, Vec<ProbeSite>);

#[derive(Debug)]
pub(super) struct EntryCallers {
    entries: Vec<Entry>,
    /// Places among those.
    by_id: RwLock<FxHashMap<u64, usize>>,
}

impl EntryCallers {
    pub fn new(entries: Vec<Entry>) -> Self {
        Self { entries, by_id: RwLock::default() }
    }
}

impl Stage for EntryCallers {
    fn stored(&self, attr: &Attr) -> Attr {
        if self.entries.iter().all(|entry| entry.1 != *attr) {
            return *attr;
        }
        Attr {
            sample_type: attr.sample_type - SampleType::STACK_USER,
            sample_stack_user: 0,
            ..*attr
        }
    }

    fn start(&self, _attrs: Vec<Attr>) -> Result<()> {
        Ok(())
    }

    fn add_id(&self, event: usize, id: u64) {
        let place = self.entries.iter().position(|entry| entry.0 == event);
        self.by_id.write().ignore_poison().extend(place.map(|place| (id, place)));
    }

    fn observe(&self, _side_band: &[u8]) {}

    fn advance(&self, _time: u64) {}

    fn checkpoint(&self, _lost_side_band: u64) {}

    fn rewriter(self: Arc<Self>) -> Box<dyn Rewriter> {
        Box::new(self)
    }
}

impl Rewriter for Arc<EntryCallers> {
    fn rewrite(&mut self, runs: &[&[u8]], _is_behind: &dyn Fn(usize) -> bool, out: &mut Vec<u8>) {
        let by_id = self.by_id.read().ignore_poison();
        for record in runs.iter().flat_map(|run| Records::new(run)) {
            let is_sample = record.header.record_type == record_type::SAMPLE;
            let id = record.body().first_chunk().filter(|_| is_sample);
            let entry = id.and_then(|id| by_id.get(&u64::from_ne_bytes(*id)));
            if let Some((_, attr, sites)) = entry.map(|&place| &self.entries[place])
                && let Ok(sample) = Sample::decode(record.body(), attr)
            {
                add_caller(record, &sample, sites, out);
            } else {
                out.extend_from_slice(record.bytes());
            }
        }
    }

    fn holds_samples(&self) -> bool {
        false
    }

    fn finish(&mut self, _out: &mut Vec<u8>) {}
}

fn add_caller(record: Record, sample: &Sample, sites: &[ProbeSite], out: &mut Vec<u8>) {
    let mut chain: Vec<u64> = sample.callchain.iter().map(|word| word.get()).collect();
    let leaf = chain.iter().position(|&word| word == context::USER).map(|marker| marker + 1);
    if let Some(leaf) = leaf.filter(|&leaf| leaf < chain.len()) {
        let is_here = |site: &ProbeSite| (site.offset ^ chain[leaf]) & IN_PAGE == 0;
        let may_be_there = sites.iter().any(|site| site.is_known_entry && is_here(site));
        match sample.user_stack.first_chunk().map(|word| u64::from_ne_bytes(*word)) {
            Some(caller) if may_be_there && chain.get(leaf + 1) == Some(&caller) => {}
            Some(caller) => chain.insert(leaf + 1, caller),
            None => drop(chain.splice(leaf + 1.., [StackEnd::Cut as u64])),
        }
    }
    let (body, places) = (record.body(), sample.places);
    record::encode(record.header.record_type, record.header.misc, out, |out| {
        out.extend_from_slice(&body[..places.callchain]);
        out.extend_from_slice((chain.len() as u64).as_bytes());
        out.extend_from_slice(chain.as_bytes());
        let after_chain = places.callchain + 8 + size_of_val(sample.callchain);
        out.extend_from_slice(&body[after_chain..places.user_stack]);
        out.extend_from_slice(&body[places.after_user_stack..]);
    });
}
