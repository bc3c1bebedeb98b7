//! Writing a recording again, in time order and in any layout.

mod router;

use prec_kernel_abi::attr::{Attr, Flags, event_type};
use prec_kernel_abi::feature::{Accounts, bit};
use prec_kernel_abi::record::{self, Record, Records, record_type};
use prec_kernel_abi::sample::Sample;
use rayon::prelude::*;
use zerocopy::IntoBytes;

use self::router::Router;
use super::read::{Entry, Recording, is_known};
use super::write::{Description, Destination, FeatureBodies, Writer};
use crate::error::Result;

/// Fewer records are not worth another thread.
const MIN_SHARE: usize = 64;

/// What a conversion wrote, and what it had to change so that perf opens the result.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Converted {
    pub samples: u64,
    pub size: u64,
    /// Records that would be fatal to perf: damaged, of no listed event, or of an unknown type.
    pub dropped: u64,
    /// Tracepoints that became plain events, because their formats are missing.
    pub retyped: usize,
}

/// What becomes of a record.
#[derive(PartialEq, Eq)]
pub(crate) enum Verdict {
    Keep,
    Replace(Vec<u8>),
    Filtered,
    Unreadable,
}

/// Decides what becomes of samples, on any number of threads.
pub(crate) trait Editor: Sync {
    /// One thread's caches.
    type State: Send;

    fn state(&self) -> Self::State;

    /// The attribute that describes an event's samples once they are edited.
    fn attribute(&self, attr: &Attr) -> Attr;

    /// Records to add.
    fn side_band(&self) -> &[u8] {
        &[]
    }

    fn edit(
        &self,
        state: &mut Self::State,
        record: Record,
        sample: &Sample,
        event: usize,
    ) -> Verdict;
}

/// Keeps every sample as it is, and adds some side-band records.
pub(crate) struct Adding<'a>(pub &'a [u8]);

impl Editor for Adding<'_> {
    type State = ();

    fn side_band(&self) -> &[u8] {
        self.0
    }

    fn state(&self) {}

    fn attribute(&self, attr: &Attr) -> Attr {
        *attr
    }

    fn edit(&self, (): &mut (), _: Record, _: &Sample, _: usize) -> Verdict {
        Verdict::Keep
    }
}

/// Copies every record, with the samples as `editor` has them. `progress` gets the part of
/// [`Recording::data_size`] that is done. After any error, its too, no output is left.
pub(crate) fn convert(
    recording: &Recording,
    destination: &Destination,
    compression: Option<i32>,
    editor: &impl Editor,
    progress: impl Fn(u64) -> Result<()>,
) -> Result<Converted> {
    let tally = recording.tally(|_| ())?;
    let mut description = Description {
        events: recording.events().to_vec(),
        features: features(recording, destination),
        compression,
    };
    for event in &mut description.events {
        event.attr = editor.attribute(&event.attr);
        // The samples are written with their whole chains.
        event.attr.flags -= Flags::DEFER_CALLCHAIN | Flags::DEFER_OUTPUT;
    }
    let mut states: Vec<_> = (0..rayon::current_num_threads()).map(|_| editor.state()).collect();
    let mut converted =
        Converted { retyped: retype_tracepoints(&mut description), ..Converted::default() };
    let mut writer = Writer::create(destination, description)?;
    if destination.is_pipe() {
        writer.side_band().write(&[&build_id_records(recording)])?;
    }

    let mut router =
        Router::new(recording, &mut writer, destination.is_directory(), compression.is_some())?;
    let side_band = recording.side_band().map(|(record, _)| record);
    let names = side_band.filter(|record| record.header.record_type == record_type::PADDING);
    let names: Vec<u8> =
        names.flat_map(|record| record.bytes()).chain(editor.side_band()).copied().collect();
    if !names.is_empty() {
        router.write_plain(&names)?;
    }
    let mut span: Option<[u64; 2]> = None;
    let mut traces = recording.hardware_traces();
    let mut traces_are_described = false;
    recording.walk(|batch, done| -> Result<()> {
        let shares = batch.par_chunks(batch.len().div_ceil(states.len()).max(MIN_SHARE));
        let verdicts = shares.zip(&mut states).flat_map_iter(|(share, state)| {
            share.iter().map(|entry| judge(recording, entry, editor, state))
        });
        for (entry, verdict) in batch.iter().zip(verdicts.collect::<Vec<_>>()) {
            converted.dropped += u64::from(verdict == Verdict::Unreadable);
            let record = match &verdict {
                Verdict::Keep => Some(entry.record),
                Verdict::Replace(bytes) => Record::first_in(bytes),
                Verdict::Filtered | Verdict::Unreadable => None,
            };
            let Some(entry) = &record.map(|record| Entry { record, ..*entry }) else { continue };
            // Behind the records with no time, which say how to decode them.
            if traces_are_described && entry.time != 0 {
                traces.try_for_each(|trace| router.write_plain(trace))?;
            }
            let kind = entry.record.header.record_type;
            traces_are_described |= kind == record_type::AUXTRACE_INFO;
            if kind == record_type::SAMPLE {
                converted.samples += 1;
                span = Some([span.map_or(entry.time, |[first, _]| first), entry.time]);
            }
            router.push(entry)?;
        }
        router.end_batch()?;
        writer.end_round()?;
        progress(done)
    })?;
    if traces_are_described {
        traces.try_for_each(|trace| router.write_plain(trace))?;
    }
    converted.dropped += traces.count() as u64;
    router.finish()?;

    writer.update_feature(bit::SAMPLE_TIME, span.unwrap_or_default().as_bytes().to_vec());
    converted.size = writer.finish(&Accounts {
        complete: true,
        samples: converted.samples,
        lost_samples: tally.lost_samples,
        discarded_samples: tally.discarded_samples,
        lost_side_band: tally.lost_side_band,
        throttles: tally.throttles,
        unwritten_samples: tally.unwritten_samples,
        clock_offset: Some(recording.wall_clock(|| tally.span).offset),
        ..Accounts::default()
    })?;
    writer.publish()?;
    Ok(converted)
}

fn judge<E: Editor>(
    recording: &Recording,
    entry: &Entry,
    editor: &E,
    state: &mut E::State,
) -> Verdict {
    let header = entry.record.header;
    match (header.record_type, entry.event) {
        (record_type::SAMPLE, Some(event)) => {
            let attr = &recording.events()[event].attr;
            match Sample::decode(entry.record.body(), attr) {
                Ok(sample) => editor.edit(state, entry.record, &sample, event),
                Err(_) => Verdict::Unreadable,
            }
        }
        (record_type::COMPRESSED | record_type::COMPRESSED2, _) => Verdict::Unreadable,
        (kind @ record_type::HEADER_ATTR.., _) if is_known(kind) => Verdict::Keep,
        (_, Some(_)) => Verdict::Keep,
        (_, None) => Verdict::Unreadable,
    }
}

fn features(recording: &Recording, destination: &Destination) -> FeatureBodies {
    let mut features: FeatureBodies =
        recording.features().iter().map(|(bit, body)| (bit, body.to_vec())).collect();
    // Old releases left a body empty if they could not fill it. perf reads no feature after it.
    features.retain(|bit, body| {
        !body.is_empty() || matches!(*bit, bit::BUILD_ID | bit::BRANCH_STACK | bit::STAT | 32..)
    });
    // perf tells its versions apart by its size, which a pipe rounds up.
    features.retain(|&bit, body| {
        bit != bit::CPU_TOPOLOGY || !destination.is_pipe() || body.len() % 8 == 0
    });
    // It lists where the traces were in the old file. With no list, perf finds them in the data.
    features.entry(bit::AUXTRACE).and_modify(|index| *index = 0u64.as_bytes().to_vec());
    features
}

/// perf refuses a file with a tracepoint whose format it does not hold, as after a kill.
fn retype_tracepoints(description: &mut Description) -> usize {
    if description.features.contains_key(&bit::TRACING_DATA) {
        return 0;
    }
    let attrs = description.events.iter_mut().map(|event| &mut event.attr);
    let tracepoints = attrs.filter(|attr| attr.event_type == event_type::TRACEPOINT);
    tracepoints.map(|attr| attr.event_type = event_type::RAW).count()
}

/// A pipe has the table of build ids as records.
fn build_id_records(recording: &Recording) -> Vec<u8> {
    let mut out = Vec::new();
    for entry in Records::new(recording.features().raw(bit::BUILD_ID).unwrap_or_default()) {
        record::encode(record_type::HEADER_BUILD_ID, entry.header.misc, &mut out, |out| {
            out.extend_from_slice(entry.body())
        });
    }
    out
}
