//! An open recording, and what is known of it without reading its samples.

use std::ops::Range;
use std::path::{Path, PathBuf};

use prec_kernel_abi::feature::Accounts;
use prec_kernel_abi::record::Record;
use prec_kernel_abi::sample::SampleId;

use super::deferred::DeferredChains;
use super::source::DataFile;
use super::{Events, Features, Layout};

/// An open recording, of any layout.
#[derive(Debug)]
pub(crate) struct Recording {
    pub(super) path: PathBuf,
    pub(super) layout: Layout,
    pub(super) data_section: Range<usize>,
    pub(super) files: Vec<DataFile>,
    pub(super) events: Events,
    pub(super) features: Features,
    pub(super) accounts: Option<Accounts>,
    pub(super) format_version: Option<u32>,
    pub(super) chunks: Vec<Chunk>,
    pub(super) side_band: Vec<SideBandPlace>,
    pub(super) traces: Vec<Chunk>,
    pub(super) losses: Vec<Chunk>,
    /// Only if the kernel deferred call chains.
    pub(super) deferred: Option<DeferredChains>,
    pub(super) skipped: Skipped,
    /// How the recording was found to be cut short.
    pub(super) cuts: Vec<String>,
    pub(super) notes: Vec<String>,
}

/// Whole records of one file, at most about half a mebibyte as stored.
#[derive(Clone, Debug)]
pub(crate) struct Chunk {
    /// An index into [`Recording::files`].
    pub file: usize,
    pub(super) range: Range<usize>,
}

impl Chunk {
    pub fn size(&self) -> u64 {
        self.range.len() as u64
    }
}

/// What this release cannot interpret.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Skipped {
    /// Records of unknown types.
    pub records: u64,
    pub features: u64,
    /// Hardware trace payloads.
    pub payloads: u64,
    /// Samples whose deferred user frames never arrived.
    pub deferred_chains: u64,
}

/// Where a side-band record is. The order of places is the order of the records in time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct SideBandPlace {
    pub(super) time: u64,
    pub(super) file: usize,
    pub(super) offset: usize,
}

impl Recording {
    /// The file or the directory; `-` for standard input.
    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn layout(&self) -> Layout {
        self.layout
    }

    /// The file with the header, then each `data.N`.
    pub fn files(&self) -> &[DataFile] {
        &self.files
    }

    pub fn events(&self) -> &Events {
        &self.events
    }

    pub fn features(&self) -> &Features {
        &self.features
    }

    /// The version of prec's additions to the format, if prec wrote the recording.
    pub fn format_version(&self) -> Option<u32> {
        self.format_version
    }

    /// Where the first file's data section is. A pipe has none.
    pub fn data_section(&self) -> Option<Range<usize>> {
        (self.layout != Layout::Pipe).then(|| self.data_section.clone())
    }

    /// Independent runs of records, in file order. They do not depend on the number of threads.
    pub fn chunks(&self) -> &[Chunk] {
        &self.chunks
    }

    /// The sum of the chunks' sizes.
    pub fn data_size(&self) -> u64 {
        self.chunks.iter().map(Chunk::size).sum()
    }

    /// Mappings, names, forks, exits, namespaces, cgroups, kernel symbols and BPF events, in time
    /// order. `SideBand::decode` reads most of them. One that was made up, or has no time, has 0.
    pub fn side_band(&self) -> impl Iterator<Item = (Record<'_>, SampleId)> {
        self.side_band.iter().filter_map(|place| {
            let record = Record::first_in(&self.files[place.file].bytes[place.offset..])?;
            Some((record, self.events.identity(record)))
        })
    }

    /// Each `AUXTRACE` record, with the hardware trace that follows it.
    pub fn hardware_traces(&self) -> impl Iterator<Item = &[u8]> {
        self.traces.iter().map(|trace| self.stored(trace))
    }

    pub(super) fn stored(&self, chunk: &Chunk) -> &[u8] {
        &self.files[chunk.file].bytes[chunk.range.clone()]
    }

    /// False if the recorder was killed, or a file was cut short.
    pub fn is_complete(&self) -> bool {
        self.cuts.is_empty()
    }

    pub fn skipped(&self) -> Skipped {
        self.skipped
    }

    /// What a user should know before trusting the results.
    pub fn warnings(&self) -> impl Iterator<Item = String> {
        const MAX_NOTES: usize = 20;
        let Skipped { records, payloads, deferred_chains, .. } = self.skipped;
        let skipped =
            [(records, "records of unknown types"), (payloads, "hardware trace payloads")]
                .into_iter()
                .filter(|&(count, _)| count > 0)
                .map(|(count, what)| format!("{what} are skipped: {count}"));
        let unjoined = (deferred_chains > 0).then(|| {
            format!("samples whose deferred user frames never arrived: {deferred_chains}")
        });
        let cuts = self.cuts.iter().map(|cut| format!("the recording is incomplete: {cut}"));
        let notes = self.notes.iter().take(MAX_NOTES).cloned();
        let more = self.notes.len().checked_sub(MAX_NOTES).filter(|&count| count > 0);
        let more = more.map(|count| format!("the recorder left {count} more notes like these"));
        cuts.chain(notes).chain(more).chain(skipped).chain(unjoined)
    }
}
