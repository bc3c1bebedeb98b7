//! Which file each record goes to, and whether it is compressed.

use prec_kernel_abi::attr::SampleType;
use prec_kernel_abi::record::{Header, record_type};
use rayon::prelude::*;
use zerocopy::IntoBytes;

use crate::data::read::{Entry, Layout, Recording};
use crate::data::write::{RecordWriter, Writer};
use crate::error::{Error, ErrorKind, Result};

/// How many `data.N` a single file is dealt into.
const DEALT_FILES: usize = 4;
const BUFFER_LIMIT: usize = 4 << 20;

/// The first writer is the main file, uncompressed. Any others take what a sample ring holds.
pub(super) struct Router {
    writers: Vec<BufferedWriter>,
    route: Route,
    in_directory: bool,
    last_used: usize,
    batches: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Route {
    /// Everything stays in the first writer.
    Together,
    /// Batches take turns among the other writers. Readers put the records in order by their times.
    Dealt,
    /// Each `data.N` keeps its records.
    BySource,
    /// Two writers of one file. The records have no times, so they must keep their order.
    Alternating,
}

struct BufferedWriter {
    writer: RecordWriter,
    buffer: Vec<u8>,
    used: bool,
}

impl BufferedWriter {
    fn flush(&mut self) -> Result<()> {
        if !self.buffer.is_empty() {
            self.writer.write(&[&self.buffer])?;
            self.buffer.clear();
            self.used = true;
        }
        Ok(())
    }
}

impl Router {
    pub fn new(
        recording: &Recording,
        writer: &mut Writer,
        directory: bool,
        compressed: bool,
    ) -> Result<Self> {
        let events = recording.events();
        let timed = events.have_trailers()
            && events.iter().all(|event| event.attr.sample_type.contains(SampleType::TIME));
        let (route, rings) = match (directory, compressed) {
            (true, _) if recording.layout() == Layout::Directory => {
                (Route::BySource, recording.files().len() - 1)
            }
            (true, _) if timed => (Route::Dealt, DEALT_FILES),
            (false, true) if timed => (Route::Dealt, 1),
            (false, true) => (Route::Alternating, 1),
            (_, false) => (Route::Together, 0),
            (true, true) => {
                let cause =
                    "the records have no times, so a compressed directory would lose their order";
                return Err(Error::new(ErrorKind::Unsupported, cause)
                    .remedy("write a single file, or leave out -z"));
            }
        };
        let mut direct = vec![writer.side_band()];
        for _ in 0..rings {
            direct.push(writer.ring()?);
        }
        let writers = direct
            .into_iter()
            .map(|writer| BufferedWriter { writer, buffer: Vec::new(), used: false })
            .collect();
        Ok(Self { writers, route, in_directory: directory, last_used: 0, batches: 0 })
    }

    pub fn push(&mut self, entry: &Entry) -> Result<()> {
        use record_type::{LOST, READ, SAMPLE, SWITCH, SWITCH_CPU_WIDE, THROTTLE, UNTHROTTLE};
        let in_ring = matches!(
            entry.record.header.record_type,
            SAMPLE | LOST | THROTTLE | UNTHROTTLE | READ | SWITCH | SWITCH_CPU_WIDE
        );
        let index = match self.route {
            Route::BySource if in_ring => entry.file,
            Route::Dealt | Route::Alternating if in_ring => {
                1 + self.batches % (self.writers.len() - 1)
            }
            _ => 0,
        };
        if self.route == Route::Alternating && index != self.last_used {
            self.writers[self.last_used].flush()?;
        }
        self.last_used = index;
        let writer = &mut self.writers[index];
        writer.buffer.extend_from_slice(entry.record.bytes());
        if writer.buffer.len() >= BUFFER_LIMIT { self.flush() } else { Ok(()) }
    }

    /// Writes bytes to the main file as they are, behind everything so far.
    pub fn write_plain(&mut self, bytes: &[u8]) -> Result<()> {
        self.flush()?;
        self.writers[0].used = true;
        self.writers[0].writer.write(&[bytes]).map(drop)
    }

    /// perf takes a file with no data for one whose recorder was killed.
    pub fn finish(mut self) -> Result<()> {
        let padding =
            Header { record_type: record_type::PADDING, misc: 0, size: Header::SIZE as u16 };
        let has_data = if self.in_directory {
            self.writers[0].used
        } else {
            self.writers.iter().any(|writer| writer.used)
        };
        if has_data { Ok(()) } else { self.write_plain(padding.as_bytes()) }
    }

    pub fn end_batch(&mut self) -> Result<()> {
        self.batches += 1;
        self.flush()
    }

    fn flush(&mut self) -> Result<()> {
        // Mappings go in front of the samples that need them. The other writers share no file.
        self.writers[0].flush()?;
        self.writers[1..].par_iter_mut().try_for_each(BufferedWriter::flush)
    }
}
