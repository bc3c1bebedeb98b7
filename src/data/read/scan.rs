//! The pass over record headers that opening a recording needs.
//!
//! A record says only where the next one starts. To use every core all the same, each piece of
//! a file guesses where its first record is. A guess counts only if the piece before it ends
//! there; otherwise the piece is scanned again. So the result is that of a serial scan.

use std::ops::Range;

use prec_kernel_abi::file::{FOLD_MAGIC, NAME_MAGIC, NOTE_MAGIC, Preamble, SITE_MAGIC};
use prec_kernel_abi::record::{Header, Record, record_type};
use prec_kernel_abi::{Cursor, until_nul};
use rayon::prelude::*;

use crate::escape::printable;
use crate::sys::prefetch::prefetch;

/// Small enough to balance threads, and large enough that starting a piece costs little.
/// The fuzzer has tiny pieces, so that small inputs have many.
#[allow(unexpected_cfgs, reason = "cargo-fuzz sets it")]
const PIECE_SIZE: usize = if cfg!(fuzzing) { 256 } else { 512 << 10 };
/// A chunk takes no more compressed records once it expands to this. Putting records in time order
/// holds a chunk of every ring at once.
const CHUNK_EXPANDED: u64 = 512 << 10;
/// For one that does not say what it expands to.
const ASSUMED_EXPANDED: u64 = CHUNK_EXPANDED / 8;
/// No release of perf is near this. A higher type means that these bytes are no record.
const MAX_TYPE: u32 = 0xffff;

/// What a range of a file holds. Positions are offsets in the file.
#[derive(Debug, Default)]
pub(super) struct Scan {
    pub chunks: Vec<Range<usize>>,
    pub side_band: Vec<usize>,
    /// Records that describe the recording, as a pipe has in place of a header.
    pub descriptions: Vec<usize>,
    /// The records of deferred call chains.
    pub deferred: Vec<usize>,
    pub last_compressed: Option<usize>,
    pub unknown_records: u64,
    /// Hardware traces, each with the record in front of it.
    pub traces: Vec<Range<usize>>,
    /// The records of losses, unless they are compressed.
    pub losses: Vec<Range<usize>>,
    /// What the recorder had to say, such as that a CPU has a gap.
    pub notes: Vec<String>,
    /// It is a pipe that prec wrote.
    pub has_accounts: bool,
    pub last_record: usize,
    /// Where the whole records end.
    pub end: usize,
}

/// The record at the front of `bytes`, and its size with any payload that follows it.
#[inline]
pub(super) fn step(bytes: &[u8]) -> Option<(Record<'_>, usize)> {
    let record = Record::first_in(bytes)?;
    let payload = match record.header.record_type {
        record_type::SAMPLE => return Some((record, record.bytes().len())),
        record_type::AUXTRACE => Cursor::new(record.body()).read::<u64>().ok()?,
        record_type::HEADER_TRACING_DATA if inline_tracing_data(record).is_none() => {
            Cursor::new(record.body()).read::<u32>().ok()?.into()
        }
        1..=MAX_TYPE => 0,
        _ => return None,
    };
    let size = record.bytes().len().checked_add(payload.try_into().ok()?)?;
    (size <= bytes.len()).then_some((record, size))
}

/// The tracing data that old simpleperf put inside its record. perf puts it behind the record,
/// which then holds only the size, and perhaps four bytes of padding.
pub(super) fn inline_tracing_data(record: Record<'_>) -> Option<&[u8]> {
    let mut body = Cursor::new(record.body());
    let size: u32 = body.read().ok()?;
    body.bytes(size.into()).ok().filter(|_| record.body().len() > size_of::<u64>())
}

/// The zstd data in a record, if it is a compressed one.
#[inline]
pub(super) fn compressed_data(record: Record<'_>) -> Option<&[u8]> {
    match record.header.record_type {
        record_type::COMPRESSED => Some(record.body()),
        record_type::COMPRESSED2 => {
            let mut cursor = Cursor::new(record.body());
            // With a false size, zstd is left to find the damage.
            Some(cursor.read().and_then(|size| cursor.bytes(size)).unwrap_or(record.body()))
        }
        _ => None,
    }
}

/// Brings the next records into the cache. Each header's place depends on the one before, so a
/// bare walk waits for memory once a record. These requests wait together.
#[derive(Default)]
pub(super) struct ReadAhead {
    cached_to: usize,
}

impl ReadAhead {
    /// Call it at the `end` of each record. Nobody may look at most bytes of large ones, so among
    /// those it fetches only where a later record starts if they are all of one size.
    #[inline]
    pub fn pass(&mut self, bytes: &[u8], end: usize, size: usize) {
        const CACHE_LINE: usize = 64;
        const SMALL_RECORD: usize = 1 << 10;
        const DISTANCE: usize = 2 << 10;
        if size > SMALL_RECORD {
            let later = bytes.get(end + 3 * size - CACHE_LINE..).unwrap_or_default();
            prefetch(&later[..later.len().min(6 * CACHE_LINE)]);
        } else {
            let (from, to) = (self.cached_to.max(end), (end + DISTANCE) & !(CACHE_LINE - 1));
            prefetch(bytes.get(from..to.min(bytes.len())).unwrap_or_default());
            self.cached_to = to;
        }
    }
}

pub(crate) fn is_known(kind: u32) -> bool {
    use record_type::{CALLCHAIN_DEFERRED, COMPRESSED2, HEADER_ATTR, MMAP};
    matches!(kind, MMAP..=CALLCHAIN_DEFERRED | HEADER_ATTR..=COMPRESSED2)
}

/// Whether a record gives samples their meaning. Those that come as often as samples do not.
fn is_side_band(kind: u32) -> bool {
    use record_type::{BPF_EVENT, CGROUP, COMM, EXIT, FORK, KSYMBOL, MMAP, MMAP2, NAMESPACES};
    matches!(kind, MMAP | MMAP2 | COMM | FORK | EXIT | NAMESPACES | CGROUP | KSYMBOL | BPF_EVENT)
}

fn holds_names(record: Record) -> bool {
    matches!(record.body().first_chunk(), Some(&(NAME_MAGIC | SITE_MAGIC | FOLD_MAGIC)))
}

fn note_in(record: Record) -> Option<String> {
    Some(printable(until_nul(record.body().strip_prefix(&NOTE_MAGIC)?)).into_owned())
}

impl Scan {
    pub fn of(bytes: &[u8], data: Range<usize>) -> Self {
        Self::in_pieces(bytes, data, PIECE_SIZE)
    }

    fn in_pieces(bytes: &[u8], data: Range<usize>, piece_size: usize) -> Self {
        let bytes = &bytes[..data.end];
        let piece = |start: usize| start..data.end.min(start + piece_size);
        let guessed: Vec<Option<(usize, Self)>> =
            (data.clone().into_par_iter().step_by(piece_size))
                .map(|start| {
                    let first = guess_first_record(bytes, piece(start))?;
                    Some((first, Self::of_piece(bytes, first..piece(start).end)))
                })
                .collect();
        let mut whole = Self { end: data.start, ..Self::default() };
        for (start, guessed) in data.clone().step_by(piece_size).zip(guessed) {
            let limit = piece(start).end;
            whole.append(match guessed {
                Some((first, scan)) if first == whole.end => scan,
                _ => Self::of_piece(bytes, whole.end..limit),
            });
            if whole.end < limit {
                break;
            }
        }
        whole
    }

    /// Scans the records that start in `piece`.
    fn of_piece(bytes: &[u8], piece: Range<usize>) -> Self {
        let mut this = Self::default();
        let mut ahead = ReadAhead::default();
        let (mut at, mut chunk_start, mut expanded) = (piece.start, piece.start, 0u64);
        while at < piece.end
            && let Some((record, size)) = step(&bytes[at..])
        {
            match record.header.record_type {
                record_type::SAMPLE => {}
                record_type::COMPRESSED | record_type::COMPRESSED2 => {
                    this.last_compressed = Some(at);
                    if expanded >= CHUNK_EXPANDED {
                        this.chunks.push(chunk_start..at);
                        (chunk_start, expanded) = (at, 0);
                    }
                    expanded = expanded.saturating_add(expanded_size(record));
                }
                record_type::HEADER_ATTR
                | record_type::HEADER_TRACING_DATA
                | record_type::HEADER_BUILD_ID
                | record_type::HEADER_FEATURE
                | record_type::EVENT_UPDATE => this.descriptions.push(at),
                record_type::PADDING if record.body().starts_with(&Preamble::MAGIC) => {
                    this.descriptions.push(at);
                    this.has_accounts = true;
                }
                record_type::PADDING if holds_names(record) => this.side_band.push(at),
                record_type::PADDING => this.notes.extend(note_in(record)),
                record_type::LOST | record_type::LOST_SAMPLES => this.losses.push(at..at + size),
                record_type::AUXTRACE => this.traces.push(at..at + size),
                record_type::CALLCHAIN_DEFERRED => this.deferred.push(at),
                kind if is_side_band(kind) => this.side_band.push(at),
                kind => this.unknown_records += u64::from(!is_known(kind)),
            }
            this.last_record = at;
            at += size;
            ahead.pass(bytes, at, size);
        }
        this.chunks.extend((chunk_start < at).then_some(chunk_start..at));
        Self { end: at, ..this }
    }

    fn append(&mut self, next: Self) {
        self.chunks.extend(next.chunks);
        self.side_band.extend(next.side_band);
        self.descriptions.extend(next.descriptions);
        self.deferred.extend(next.deferred);
        self.last_compressed = next.last_compressed.or(self.last_compressed);
        self.unknown_records += next.unknown_records;
        self.traces.extend(next.traces);
        self.losses.extend(next.losses);
        self.notes.extend(next.notes);
        self.has_accounts |= next.has_accounts;
        self.last_record = self.last_record.max(next.last_record);
        self.end = next.end;
    }
}

fn expanded_size(record: Record) -> u64 {
    let stated = |frame| zstd::zstd_safe::get_frame_content_size(frame).ok().flatten();
    compressed_data(record).and_then(stated).unwrap_or(ASSUMED_EXPANDED)
}

/// The first aligned offset from which a few records of known types follow one another.
fn guess_first_record(bytes: &[u8], piece: Range<usize>) -> Option<usize> {
    const CHAIN: usize = 4;
    let next = |at: usize| {
        let Header { record_type, size, .. } = Record::first_in(&bytes[at..])?.header;
        (is_known(record_type) && size % 8 == 0).then_some(at + usize::from(size))
    };
    // Some of a pipe's header records are padded to four bytes only.
    let mut candidates = piece.step_by(4).take(Header::MAX_BODY / 4 + 4);
    candidates.find(|&start| (0..CHAIN).try_fold(start, |at, _| next(at)).is_some())
}

#[cfg(test)]
mod tests {
    use prec_kernel_abi::record;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(0x7363_616e),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        /// Every body is made of well-formed records, so that most guesses are wrong.
        #[test]
        fn guessing_gives_what_a_serial_scan_gives(
            shapes in prop::collection::vec((any::<bool>(), 0..80usize, 0..12usize), 0..60),
            cut in 0..40usize,
        ) {
            let (mut bytes, mut starts) = (Vec::new(), Vec::new());
            for (is_name, decoys, odd) in shapes {
                let start = bytes.len();
                let kind = if is_name { record_type::COMM } else { record_type::SAMPLE };
                record::encode(kind, 0, &mut bytes, |out| {
                    (0..decoys).for_each(|_| record::encode(record_type::FORK, 0, out, |_| ()));
                    out.resize(out.len() + odd.saturating_sub(9), 0);
                });
                starts.push((start..bytes.len(), is_name));
            }
            bytes.truncate(bytes.len().saturating_sub(cut));
            starts.retain(|(range, _)| range.end <= bytes.len());

            let scan = Scan::in_pieces(&bytes, 0..bytes.len(), 256);
            let names = starts.iter().filter(|record| record.1).map(|record| record.0.start);
            prop_assert_eq!(scan.side_band, names.collect::<Vec<_>>());
            prop_assert_eq!(scan.end, starts.last().map_or(0, |record| record.0.end));
            let mut end = 0;
            for chunk in scan.chunks {
                prop_assert!(chunk.start == end && starts.iter().any(|record| record.0.start == end));
                end = chunk.end;
            }
            prop_assert_eq!(end, scan.end);
        }
    }
}
