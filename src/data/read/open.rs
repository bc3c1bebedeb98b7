//! Opening a recording: from its files to events, features, chunks and side-band records.

use std::ops::Range;
use std::path::{Path, PathBuf};

use prec_kernel_abi::Cursor;
use prec_kernel_abi::feature::bit;
use prec_kernel_abi::record::{Header, Record};
use rayon::prelude::*;

use super::deferred::DeferredChains;
use super::describe::describe;
use super::expand::{self, FrameExpander};
use super::front::{Front, check_version};
use super::messages::{invalid, label};
use super::recording::SideBandPlace;
use super::scan::{Scan, compressed_data};
use super::source::{self, DataFile};
use super::{Chunk, Events, Layout, Recording, Skipped, directory};
use crate::error::Result;

impl Recording {
    /// Opens a file, a directory, any file of a directory, or `-` for standard input.
    /// It works on rayon's current pool.
    pub fn open(path: &Path) -> Result<Self> {
        let mut cuts = Vec::new();
        let mut header = source::load(&directory::header_path(path)?, &mut cuts)?;
        let mut front = Front::parse(&header.path, &header.bytes, &mut cuts)?;
        let has_frames = front.version.is_some();
        let (scan, cut) = scan_file(&mut header, front.data.clone(), has_frames)?;
        if cuts.is_empty() {
            cuts.extend(cut);
        }
        describe(&mut front, &header, &scan.descriptions)?;
        let Front { layout, events, features, version, data } = front;
        let events = Events::new(events).ok_or_else(|| {
            invalid(&header.path, "ends before it describes any event")
                .remedy("check that the recorder started, and had room to write")
        })?;

        let body = features.raw(bit::ACCOUNTS);
        let stated = body.and_then(|body| Cursor::new(body).read().ok());
        let format_version =
            version.or(stated).map(|it| check_version(&header.path, it)).transpose()?;
        let accounts = features.accounts();
        let name = label(&header.path).to_string();
        match &accounts {
            Some(accounts) if accounts.failed => cuts.push(format!(
                "an error stopped the recorder of {name}, and {} samples were not written",
                accounts.unwritten_samples
            )),
            Some(accounts) if !accounts.complete && cuts.is_empty() => {
                cuts.push(format!("the recorder of {name} did not finish"));
            }
            _ => {}
        }

        let is_directory = layout == Layout::Directory;
        let mut this = Self {
            path: if is_directory { directory::of_header(&header.path)? } else { path.to_owned() },
            skipped: Skipped { features: features.unknown_count(), ..Skipped::default() },
            deferred: Some(DeferredChains::new(&events)),
            layout,
            data_section: data,
            events,
            features,
            accounts,
            format_version,
            cuts,
            files: Vec::new(),
            chunks: Vec::new(),
            side_band: Vec::new(),
            traces: Vec::new(),
            losses: Vec::new(),
            notes: Vec::new(),
        };
        this.add_file(header, scan);
        if is_directory {
            this.add_rings(has_frames)?;
        }
        this.side_band.sort();
        this.deferred.take_if(|chains| !chains.are_used(&this.events));
        this.skipped.deferred_chains = this.count_unjoined()?;
        Ok(this)
    }

    fn add_rings(&mut self, has_frames: bool) -> Result<()> {
        let sizes = self.accounts.as_ref().map(|it| it.ring_file_sizes.clone()).unwrap_or_default();
        let open = |(index, path): (usize, PathBuf)| {
            let mut file = source::load_ring(&path)?;
            let data = 0..file.bytes.len();
            let (scan, cut) = scan_file(&mut file, data, has_frames)?;
            let short = sizes.get(index).filter(|&&size| file.size < size).map(|size| {
                format!("{} is cut off after {} of its {size} bytes", path.display(), file.size)
            });
            Ok((file, scan, short.or(cut)))
        };
        // prec makes the ring files before it writes any record, and may have been killed first.
        let is_blank = self.accounts.as_ref().is_some_and(|accounts| !accounts.has_counts())
            && self.data_section.is_empty();
        let paths = directory::ring_paths(&self.path, sizes.len().max(usize::from(!is_blank)))?;
        for ring in paths.into_par_iter().enumerate().map(open).collect::<Vec<Result<_>>>() {
            let (file, scan, cut) = ring?;
            self.cuts.extend(cut);
            self.add_file(file, scan);
        }
        Ok(())
    }

    fn add_file(&mut self, data: DataFile, scan: Scan) {
        let file = self.files.len();
        let place = |offset| {
            let record = Record::first_in(&data.bytes[offset..])?;
            Some(SideBandPlace {
                time: self.time_of(record, self.events.index_of(record)),
                file,
                offset,
            })
        };
        let places: Vec<_> = scan.side_band.into_iter().filter_map(place).collect();
        self.side_band.extend(places);
        if let Some(chains) = &mut self.deferred {
            scan.deferred.iter().for_each(|&at| chains.add(&self.events, file, &data.bytes, at));
        }
        self.chunks.extend(scan.chunks.into_iter().map(|range| Chunk { file, range }));
        self.skipped.records += scan.unknown_records;
        self.skipped.payloads += scan.traces.len() as u64;
        self.traces.extend(scan.traces.into_iter().map(|range| Chunk { file, range }));
        self.losses.extend(scan.losses.into_iter().map(|range| Chunk { file, range }));
        self.notes.extend(scan.notes);
        self.files.push(data);
    }
}

/// Scans a file, and says how it is cut short, if it is. Unless its compressed records are
/// prec's independent frames, its bytes are replaced by an expanded copy.
fn scan_file(
    file: &mut DataFile,
    data: Range<usize>,
    has_frames: bool,
) -> Result<(Scan, Option<String>)> {
    let mut scan = Scan::of(&file.bytes, data.clone());
    let has_frames = has_frames || scan.has_accounts;
    if ends_in_torn_record(&file.bytes[..data.end], &scan, has_frames) {
        scan = Scan::of(&file.bytes, data.start..scan.last_record);
    }
    let name = label(&file.path).to_string();
    let mut cut = (scan.end < data.end).then(|| {
        let (end, rest) = (scan.end, data.end - scan.end);
        format!(
            "{name} is cut off or damaged at offset {end}, where {rest} bytes are no whole record"
        )
    });
    file.compressed = scan.last_compressed.is_some();
    if file.compressed && !has_frames {
        let (bytes, cause) = expand::stream(&file.bytes, data.start..scan.end)?;
        let cause = cause.map(|cause| {
            format!("the compressed records of {name} are cut off or damaged: {cause}")
        });
        cut = cut.or(cause);
        scan = Scan::of(&bytes, 0..bytes.len());
        file.bytes = bytes;
    }
    Ok((scan, cut))
}

/// After a crash, a file can have its full length, and zeros from some page on. The header of
/// the last record is then whole, and its body is not.
fn ends_in_torn_record(bytes: &[u8], scan: &Scan, has_frames: bool) -> bool {
    const PAGE: usize = 4096;
    if has_frames && scan.last_compressed == Some(scan.last_record) {
        let frame = Record::first_in(&bytes[scan.last_record..]).and_then(compressed_data);
        return frame
            .is_some_and(|it| FrameExpander::default().expand(it, &mut Vec::new()).is_err());
    }
    let page = scan.end.saturating_sub(1) / PAGE * PAGE;
    !scan.chunks.is_empty()
        && page > scan.last_record
        && bytes
            .get(page..scan.end + Header::SIZE)
            .is_some_and(|tail| tail.iter().all(|&byte| byte == 0))
}
