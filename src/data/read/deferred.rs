//! Deferred call chains, which Linux writes since 6.19.
//!
//! Such a sample's chain ends with a marker and a cookie. When the thread returns to user mode, a
//! record of its own brings the cookie and the user frames, perhaps through another ring. Readers
//! see neither: they get samples with whole chains.

use prec_kernel_abi::attr::{Flags, SampleType};
use prec_kernel_abi::record::{self, Header, Record, record_type};
use prec_kernel_abi::sample::{Sample, context};
use prec_kernel_abi::{Cursor, Words};
use rustc_hash::FxHashMap;
use zerocopy::IntoBytes;

use super::Events;
use super::source::DataFile;

#[derive(Debug, Default)]
pub(super) struct DeferredChains {
    places: FxHashMap<ChainKey, ChainPlace>,
    /// Whether both kinds of record say whose they are. Otherwise the cookie alone must do.
    by_thread: bool,
}

#[derive(Debug, PartialEq, Eq, Hash)]
struct ChainKey {
    tid: i32,
    cookie: u64,
}

#[derive(Debug)]
struct ChainPlace {
    file: usize,
    offset: usize,
}

impl DeferredChains {
    pub fn new(events: &Events) -> Self {
        let has_tids = events.iter().all(|event| event.attr.sample_type.contains(SampleType::TID));
        Self { by_thread: has_tids && events.have_trailers(), ..Self::default() }
    }

    /// Whether any sample may be waiting for its user frames.
    pub fn are_used(&self, events: &Events) -> bool {
        !self.places.is_empty()
            || events.iter().any(|event| event.attr.flags.contains(Flags::DEFER_CALLCHAIN))
    }

    /// Notes the record of user frames at `offset` in the `bytes` of a file.
    pub fn add(&mut self, events: &Events, file: usize, bytes: &[u8], offset: usize) {
        if let Some(record) = Record::first_in(&bytes[offset..])
            && let Some((cookie, _)) = decode(record)
        {
            let key = self.key(events.identity(record).tid, cookie);
            self.places.insert(key, ChainPlace { file, offset });
        }
    }

    fn key(&self, tid: i32, cookie: u64) -> ChainKey {
        ChainKey { tid: if self.by_thread { tid } else { 0 }, cookie }
    }

    /// If `record` is a sample that waits for its user frames, appends it as readers are to see it,
    /// and tells whether they arrived. If not, its chain ends with the kernel's frames.
    pub fn join(
        &self,
        events: &Events,
        files: &[DataFile],
        record: Record,
        out: &mut Vec<u8>,
    ) -> Option<bool> {
        let (sample, marker) = waiting_sample(events, record)?;
        let frames = sample.callchain.get(marker + 1).and_then(|cookie| {
            let place = self.places.get(&self.key(sample.identity.tid, cookie.get()))?;
            Some(decode(Record::first_in(&files[place.file].bytes[place.offset..])?)?.1)
        });
        let (before, chain) = record.body().split_at(sample.places.callchain);
        let after = &chain[size_of::<u64>() + size_of_val(sample.callchain)..];
        // The count and the marker of user frames take a word each.
        let taken = before.len() + after.len() + (marker + 2) * size_of::<u64>();
        let room = Header::MAX_BODY.saturating_sub(taken) / size_of::<u64>();
        let user = frames.map_or(&[][..], |frames| &frames[..frames.len().min(room)]);
        let user_marker = if user.is_empty() { &[][..] } else { &[context::USER] };
        record::encode(record_type::SAMPLE, record.header.misc, out, |out| {
            let count = (marker + user_marker.len() + user.len()) as u64;
            let kernel = sample.callchain[..marker].as_bytes();
            [before, count.as_bytes(), kernel, user_marker.as_bytes(), user.as_bytes(), after]
                .iter()
                .for_each(|part| out.extend_from_slice(part));
        });
        Some(frames.is_some())
    }
}

/// The sample, and where in its chain the marker is.
fn waiting_sample<'a>(events: &Events, record: Record<'a>) -> Option<(Sample<'a>, usize)> {
    let body = (record.header.record_type == record_type::SAMPLE).then(|| record.body())?;
    let sample = Sample::decode(body, &events[events.index_of(record)?].attr).ok()?;
    let marker = sample.callchain.iter().position(|it| it.get() == context::USER_DEFERRED)?;
    Some((sample, marker))
}

/// The cookie and the frames.
fn decode(record: Record<'_>) -> Option<(u64, Words<'_>)> {
    let mut body = Cursor::new(record.body());
    let [cookie, count] = body.read::<[u64; 2]>().ok()?;
    Some((cookie, body.words(count).ok()?))
}
