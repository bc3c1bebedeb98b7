//! The binaries of a recording, with their build ids.

use prec_kernel_abi::feature::bit;
use prec_kernel_abi::side_band::{BuildId, FileId};
use rustc_hash::FxHashSet;

use crate::data::read::Recording;
use crate::error::Result;
use crate::sample::{Machine, Pass};

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Listed {
    pub name: Vec<u8>,
    pub id: Option<BuildId>,
}

/// The recording's table, or the files that were hit if it has none.
pub(crate) fn list(
    recording: &Recording,
    with_hits: bool,
    progress: impl Fn(u64) + Sync,
) -> Result<Vec<Listed>> {
    let features = recording.features();
    let mut lines: Vec<Listed> = features
        .build_ids()
        .map(|entry| Listed { name: entry.path.to_vec(), id: Some(entry.id) })
        .collect();
    // The hits of a hardware trace are not known without decoding it.
    if features.raw(bit::BUILD_ID).is_none() || (with_hits && features.raw(bit::AUXTRACE).is_none())
    {
        let mut hits = hit_files(recording, progress)?;
        let hit_names: FxHashSet<_> = hits.iter().map(|it| it.name.clone()).collect();
        lines.retain(|it| hit_names.contains(&it.name));
        // A mapping with no id of its own is the same file as another line of that name.
        let known: FxHashSet<_> = lines
            .iter()
            .chain(&hits)
            .filter(|line| line.id.is_some())
            .map(|line| line.name.clone())
            .collect();
        hits.retain(|it| it.id.is_some() || !known.contains(&it.name));
        lines.extend(hits);
    }
    let mut seen = FxHashSet::default();
    lines.retain(|line| seen.insert(line.clone()));
    Ok(lines)
}

/// The files that hold some sample's `ip`, in the order in which they were first mapped.
fn hit_files(recording: &Recording, progress: impl Fn(u64) + Sync) -> Result<Vec<Listed>> {
    let machine = Machine::of(recording, Default::default())?;
    let hits = Pass::new(&machine).hits(
        recording,
        |sample, hits| hits.add(sample.frame(sample.ip()).mapping()),
        progress,
    )?;
    let id = |file| if let FileId::BuildId(id) = file { Some(id) } else { None };
    Ok(hits.iter().map(|it| Listed { name: it.long_name().to_vec(), id: id(it.file) }).collect())
}
