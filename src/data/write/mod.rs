//! Writing recordings: a directory, a single file or a pipe stream.

mod append;
mod compress;
mod description;
mod destination;
mod files;
mod patience;
mod perf_file;
mod pipe;
mod stream;
mod trim;

use std::fs::File;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use prec_kernel_abi::feature::{Accounts, bit};
use zerocopy::IntoBytes;

use self::compress::Compressor;
pub(crate) use self::compress::LEVELS as COMPRESSION_LEVELS;
pub(crate) use self::description::{Description, FeatureBodies};
pub(crate) use self::destination::{Destination, remove_recording};
use self::files::RecordingFiles;
pub(crate) use self::patience::Patience;
use self::stream::{Medium, Stream};
pub(crate) use self::trim::Trimmer;
use crate::error::Result;

/// A recording being written. It can be read at any moment, however its writer ends.
///
/// It takes its place, and an earlier recording moves aside, only with [`Self::publish`].
/// Dropped before that, it leaves no trace.
#[derive(Debug)]
pub(crate) struct Writer {
    files: RecordingFiles,
    description: Description,
    main: Arc<Stream>,
    ring_files: Vec<Arc<Stream>>,
    totals: Arc<WrittenBytes>,
    /// The size of the main stream at the end of the last round.
    round_end: u64,
}

#[derive(Debug, Default)]
struct WrittenBytes {
    stored: AtomicU64,
    expanded: AtomicU64,
}

impl Writer {
    pub fn create(destination: &Destination, mut description: Description) -> Result<Self> {
        let (files, file) = RecordingFiles::create(destination)?;
        let features = &mut description.features;
        features.remove(&bit::DIR_FORMAT);
        features.remove(&bit::COMPRESSED);
        if files.is_directory() {
            features.insert(bit::DIR_FORMAT, 1u64.as_bytes().to_vec());
        }
        description.update_features(&Accounts::default(), 1);
        let main = Arc::new(Stream::create(files.main_path(), || {
            start_medium(destination, file, &description)
        })?);
        let totals =
            Arc::new(WrittenBytes { stored: main.size().into(), expanded: main.size().into() });
        Ok(Self {
            round_end: main.size(),
            files,
            description,
            main,
            ring_files: Vec::new(),
            totals,
        })
    }

    pub fn publish(&mut self) -> Result<()> {
        self.files.publish()
    }

    /// Where the recording is now.
    pub fn path(&self) -> &Path {
        self.files.path()
    }

    /// Moves a published recording, which may still be written to, to a name that is free.
    pub fn rename(&mut self, path: &Path) -> Result<()> {
        self.files.rename(path)
    }

    /// Moves a published recording to a hidden name.
    pub fn hide(&mut self) -> Result<()> {
        self.files.hide()
    }

    /// A writer for one ring's records. In a directory, it has the next `data.N` to itself.
    pub fn ring(&mut self) -> Result<RecordWriter> {
        let compressor = self.description.compression.map(Compressor::new).transpose()?;
        let mut stream = Arc::clone(&self.main);
        if let Some((path, file)) = self.files.create_ring_file(self.ring_files.len())? {
            stream = Arc::new(Stream::create(path, || Ok(Medium::bare(file)))?);
            self.ring_files.push(Arc::clone(&stream));
        }
        Ok(RecordWriter { stream, compressor, trimmer: None, totals: Arc::clone(&self.totals) })
    }

    /// A writer for mappings, names, forks and exits. These are never compressed, so that a
    /// reader can collect them without expanding the samples.
    pub fn side_band(&self) -> RecordWriter {
        RecordWriter {
            stream: Arc::clone(&self.main),
            compressor: None,
            trimmer: None,
            totals: Arc::clone(&self.totals),
        }
    }

    /// One more writer for any ring's records, if all go uncompressed into one file on disk.
    pub fn plain_file(&self) -> Option<RecordWriter> {
        (self.files.is_single_file() && self.description.compression.is_none())
            .then(|| self.side_band())
    }

    /// Lists more ids for an event. Call it before writing records that carry them.
    pub fn add_ids(&mut self, event: usize, ids: &[u64]) -> Result<()> {
        self.description.events[event].ids.extend(ids);
        self.main.add_ids(&self.description.events, event, ids)
    }

    /// Promises that nothing written from now on is older than anything written before the
    /// previous call. Directories have no rounds.
    pub fn end_round(&mut self) -> Result<()> {
        if !self.files.is_directory() && self.main.size() != self.round_end {
            self.side_band().write(&[&stream::round_marker()])?;
            self.round_end = self.main.size();
        }
        Ok(())
    }

    /// The bytes written so far, in all files.
    pub fn size(&self) -> u64 {
        self.totals.stored.load(Ordering::Relaxed)
    }

    /// Replaces the body of a feature that the description had, for [`Self::finish`] to write.
    pub fn update_feature(&mut self, bit: u8, body: Vec<u8>) {
        self.description.features.entry(bit).and_modify(|old| *old = body);
    }

    /// Writes the final features, and gives the size of the whole recording. The sizes of the
    /// ring files are added to `accounts`.
    pub fn finish(&mut self, accounts: &Accounts) -> Result<u64> {
        if self.files.is_directory() && self.ring_files.is_empty() {
            // perf refuses a directory with no ring file.
            self.ring()?;
        }
        let ring_file_sizes: Vec<_> = self.ring_files.iter().map(|file| file.size()).collect();
        let rings_size: u64 = ring_file_sizes.iter().sum();
        let ratio = self.totals.expanded.load(Ordering::Relaxed) / self.size().max(1);
        self.description
            .update_features(&Accounts { ring_file_sizes, ..*accounts }, ratio.max(1) as u32);
        self.main.finish(&self.description)?;
        self.files.end_writing();
        Ok(rings_size + self.main.size())
    }

    /// Ends a recording that cannot be finished. Its accounts are stored even on a full disk.
    pub fn abandon(&mut self, accounts: &Accounts) -> Result<()> {
        let accounts =
            Accounts { complete: false, failed: true, ring_file_sizes: Vec::new(), ..*accounts };
        self.description.features.insert(bit::ACCOUNTS, accounts.encode());
        self.main.abandon(&self.description)
    }
}

fn start_medium(
    destination: &Destination,
    file: Option<File>,
    description: &Description,
) -> std::io::Result<Medium> {
    Ok(match file {
        None => Medium::Nowhere,
        Some(file) if destination.is_pipe() => {
            Medium::Pipe(pipe::Pipe::start(file, description, destination.patience.clone())?)
        }
        Some(file) => Medium::File(perf_file::PerfFile::start(file, description)?),
    })
}

/// Appends records to a recording. Each thread has its own.
#[derive(Debug)]
pub(crate) struct RecordWriter {
    stream: Arc<Stream>,
    compressor: Option<Compressor>,
    trimmer: Option<Trimmer>,
    totals: Arc<WrittenBytes>,
}

impl RecordWriter {
    pub fn with_trimmer(self, trimmer: Option<Trimmer>) -> Self {
        Self { trimmer, ..self }
    }

    /// Writes runs of whole records, all or nothing, and gives the recording's size after that.
    pub fn write(&mut self, runs: &[&[u8]]) -> Result<u64> {
        let append = |slices: &[&[u8]]| self.stream.append(slices);
        let (stored, expanded) = match (&mut self.compressor, &mut self.trimmer) {
            (None, None) => append(runs).map(|size| (size, size))?,
            (None, Some(trimmer)) => append(&trimmer.slices(runs)).map(|size| (size, size))?,
            (Some(compressor), trimmer) => {
                let (records, expanded) = compressor.compress(runs, trimmer.as_mut());
                (append(&[records])?, expanded)
            }
        };
        // Relaxed: these are statistics, and order nothing.
        self.totals.expanded.fetch_add(expanded, Ordering::Relaxed);
        Ok(self.totals.stored.fetch_add(stored, Ordering::Relaxed) + stored)
    }
}
