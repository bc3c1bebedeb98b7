//! Reading recordings.
//!
//! [`Recording::open`] maps the files and hops over their record headers once, in parallel, to
//! find the side-band records and to cut the rest into [`Chunk`]s. Samples are decoded only by
//! [`Recording::read_samples`], chunk by chunk on any thread, and by [`Recording::walk`].

mod chunk;
mod deferred;
mod describe;
mod directory;
mod event_name;
mod events;
mod expand;
mod features;
mod front;
mod open;
mod ordered;
mod scan;
mod source;
mod tally;
mod wall_clock;

use std::fmt::Display;
use std::ops::Range;
use std::path::{Path, PathBuf};

use prec_kernel_abi::feature::Accounts;
use prec_kernel_abi::record::Record;
use prec_kernel_abi::sample::SampleId;

pub(crate) use chunk::{Chunk, ChunkBuffer};
pub(crate) use events::Events;
pub(crate) use features::Features;
pub(crate) use ordered::Entry;
pub(crate) use scan::is_known;
pub(crate) use tally::Tally;
pub(crate) use wall_clock::{ClockReference, NO_REAL_TIME, WallClock};

use crate::error::{Error, ErrorKind};

/// An open recording, of any layout.
#[derive(Debug)]
pub(crate) struct Recording {
    path: PathBuf,
    layout: Layout,
    data_section: Range<usize>,
    files: Vec<DataFile>,
    events: Events,
    features: Features,
    accounts: Option<Accounts>,
    format_version: Option<u32>,
    chunks: Vec<Chunk>,
    side_band: Vec<SideBandPlace>,
    traces: Vec<Chunk>,
    losses: Vec<Chunk>,
    /// Only if the kernel deferred call chains.
    deferred: Option<deferred::DeferredChains>,
    skipped: Skipped,
    /// How the recording was found to be cut short.
    cuts: Vec<String>,
    notes: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Layout {
    File,
    Directory,
    Pipe,
}

/// A file that holds records.
#[derive(Debug)]
pub(crate) struct DataFile {
    pub path: PathBuf,
    /// Its size as stored.
    pub size: u64,
    /// `gzip` or `zstd`, if it was compressed as a whole.
    pub wrapper: Option<&'static str>,
    /// It holds compressed records.
    pub compressed: bool,
    bytes: source::MappedBytes,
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
struct SideBandPlace {
    time: u64,
    file: usize,
    offset: usize,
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

/// What messages call a file.
fn label(path: &Path) -> impl Display {
    if path == "-" { Path::new("standard input") } else { path }.display()
}

/// `predicate` follows the file's name.
fn invalid(path: &Path, predicate: impl Display) -> Error {
    Error::new(ErrorKind::InvalidData, format!("{} {predicate}", label(path)))
}

fn damaged(path: &Path, cause: impl Display) -> Error {
    invalid(path, format_args!("is damaged: {cause}")).remedy("copy it again, or record again")
}
