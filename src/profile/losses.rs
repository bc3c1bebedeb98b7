//! When samples were lost.

use prec_kernel_abi::record::{Record, record_type};
use prec_kernel_abi::sample::SampleId;
use prec_kernel_abi::side_band::SideBand;
use rayon::prelude::*;

use crate::data::read::{ChunkBuffer, Events, Recording};
use crate::error::Result;

#[derive(Debug)]
pub(crate) struct Loss {
    /// When the kernel reported it, and in which thread. Zero if that is not known.
    pub identity: SampleId,
    pub count: u64,
}

/// Their counts add up to the recording's. Only one that lost something is searched.
pub(super) fn find(recording: &Recording, lost_samples: u64) -> Result<Vec<Loss>> {
    let mut unexplained = lost_samples;
    if unexplained == 0 {
        return Ok(Vec::new());
    }
    let in_chunk = |buffer: &mut ChunkBuffer, chunk| {
        let mut found = Vec::new();
        recording
            .read_records(chunk, buffer, |it| found.extend(loss_in(it, recording.events())))?;
        Ok(found)
    };
    let parts = recording.chunks().par_iter().map_init(ChunkBuffer::default, in_chunk);
    let mut found: Vec<_> = parts.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect();
    // Both kinds of record may report the same losses, and a ring's have the better times.
    found.sort_by_key(|(kind, _)| *kind != record_type::LOST);
    let rest = Loss { identity: SampleId::default(), count: u64::MAX };
    let losses = found.into_iter().map(|(_, loss)| loss).chain([rest]).filter_map(|loss| {
        let count = loss.count.min(unexplained);
        unexplained -= count;
        (count > 0).then_some(Loss { count, ..loss })
    });
    Ok(losses.collect())
}

fn loss_in(record: Record, events: &Events) -> Option<(u32, Loss)> {
    let (event, count) = match SideBand::decode(record).ok()?? {
        SideBand::Lost { id, count } => (events.index_of_id(id), count),
        SideBand::LostSamples { count } => (events.index_of(record), count),
        _ => return None,
    };
    let loss = Loss { identity: events.identity(record), count };
    event.is_none_or(|it| !events.is_tracking(it)).then_some((record.header.record_type, loss))
}
