//! Opening a recording: from its files to events, features, chunks and side-band records.

use std::ops::Range;
use std::path::Path;

use prec_kernel_abi::Cursor;
use prec_kernel_abi::attr::Attr;
use prec_kernel_abi::feature::{Accounts, EventDesc, bit};
use prec_kernel_abi::record::{Record, record_type};
use rayon::prelude::*;

use super::expand::{self, Frames, compressed_data};
use super::front::{Front, MAX_EVENTS, check_version, too_many_events, unnamed_event};
use super::scan::{Scan, step};
use super::{Chunk, DataFile, Events, Layout, Place, Recording, Skipped};
use super::{damaged, directory, event_name, invalid, label, source};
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
        let Front { layout, events, features, version, .. } = front;
        let events = Events::new(events).ok_or_else(|| {
            invalid(&header.path, "ends before it describes any event")
                .remedy("check that the recorder started, and had room to write")
        })?;

        let body = features.raw(bit::ACCOUNTS);
        let stated = body.and_then(|body| Cursor::new(body).read().ok());
        let format_version =
            version.or(stated).map(|it| check_version(&header.path, it)).transpose()?;
        let accounts = body.and_then(|body| Accounts::decode(body).ok());
        if cuts.is_empty() && accounts.as_ref().is_some_and(|accounts| !accounts.complete) {
            cuts.push(format!("the recorder of {} did not finish", label(&header.path)));
        }

        let is_directory = layout == Layout::Directory;
        let mut this = Self {
            path: if is_directory { directory::of_header(&header.path)? } else { path.to_owned() },
            skipped: Skipped { features: features.unknown_count(), ..Skipped::default() },
            layout,
            events,
            features,
            accounts,
            format_version,
            cuts,
            files: Vec::new(),
            chunks: Vec::new(),
            side_band: Vec::new(),
        };
        this.add_file(header, scan);
        if is_directory {
            this.add_rings(has_frames)?;
        }
        this.side_band.sort();
        Ok(this)
    }

    fn add_rings(&mut self, has_frames: bool) -> Result<()> {
        let sizes = self.accounts.as_ref().map(|it| it.ring_file_sizes.clone()).unwrap_or_default();
        let open = |(index, path): (usize, std::path::PathBuf)| {
            let mut file = source::load_ring(&path)?;
            let data = 0..file.bytes.len();
            let (scan, cut) = scan_file(&mut file, data, has_frames)?;
            let short = sizes.get(index).filter(|&&size| file.size < size).map(|size| {
                format!("{} is cut off after {} of its {size} bytes", path.display(), file.size)
            });
            Ok((file, scan, short.or(cut)))
        };
        let paths = directory::ring_paths(&self.path, sizes.len())?;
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
            Some(Place { time: self.time_of(record, self.events.index_of(record)), file, offset })
        };
        let places: Vec<_> = scan.side_band.into_iter().filter_map(place).collect();
        self.side_band.extend(places);
        self.chunks.extend(scan.chunks.into_iter().map(|range| Chunk { file, range }));
        self.skipped.records += scan.unknown_records;
        self.skipped.payloads += scan.payloads;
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
    // A torn write can leave a whole header in front of a broken frame.
    if has_frames
        && let Some(last) = scan.last_compressed
        && let Some(frame) = Record::first_in(&file.bytes[last..]).and_then(compressed_data)
        && Frames::default().expand(frame, &mut Vec::new()).is_err()
    {
        scan = Scan::of(&file.bytes, data.start..last);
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

/// Adds what the records at `offsets` say about events and features, and names every event.
fn describe(front: &mut Front, file: &DataFile, offsets: &[usize]) -> Result<()> {
    const UPDATE_NAME: u64 = 2;
    let mut names = Vec::new();
    // prec repeats an attribute to add ids. One in the opening run is an event of its own.
    let mut opening_run_end = None;
    for &offset in offsets {
        let Some((record, size)) = step(&file.bytes[offset..]) else { continue };
        let mut body = Cursor::new(record.body());
        match record.header.record_type {
            record_type::HEADER_ATTR => {
                let opening = opening_run_end.is_none_or(|end| end == offset);
                if opening {
                    opening_run_end = Some(offset + size);
                }
                add_event(&mut front.events, &file.path, record.body(), opening)?;
            }
            record_type::HEADER_TRACING_DATA => {
                let payload = &file.bytes[offset..][record.bytes().len()..size];
                front.features.insert(bit::TRACING_DATA, payload);
            }
            record_type::HEADER_BUILD_ID => front.features.append(bit::BUILD_ID, record.bytes()),
            record_type::HEADER_FEATURE => {
                // An empty one marks the end of perf's features.
                if let Ok(Ok(number)) = body.read::<u64>().map(u8::try_from)
                    && (!body.rest().is_empty() || number <= bit::PMU_CAPS)
                {
                    front.features.insert(number, body.rest());
                }
            }
            _ => {
                if let Ok([UPDATE_NAME, id]) = body.read::<[u64; 2]>() {
                    let name = body.rest().split(|&byte| byte == 0).next().unwrap_or_default();
                    names.push((id, String::from_utf8_lossy(name).into_owned()));
                }
            }
        }
    }
    name_events(front, names);
    Ok(())
}

fn add_event(events: &mut Vec<EventDesc>, path: &Path, body: &[u8], opening: bool) -> Result<()> {
    let size = Attr::decode(body).size as usize;
    let size = if size == 0 { Attr::MIN_SIZE } else { size };
    let (attr, ids) = body
        .split_at_checked(size)
        .filter(|_| size >= Attr::MIN_SIZE)
        .ok_or_else(|| damaged(path, format_args!("an attribute claims a size of {size} bytes")))?;
    let event = unnamed_event(attr, ids);
    if !opening && let Some(known) = events.iter_mut().find(|known| known.attr == event.attr) {
        known.ids.extend(event.ids);
    } else if events.len() < MAX_EVENTS {
        events.push(event);
    } else {
        return Err(too_many_events(path));
    }
    Ok(())
}

/// `updates` has ids and their names.
fn name_events(front: &mut Front, updates: Vec<(u64, String)>) {
    let body = front.features.raw(bit::EVENT_DESC).unwrap_or_default();
    let described = EventDesc::decode_all(body).unwrap_or_default();
    let in_step = described.len() == front.events.len();
    let listed =
        described.iter().filter_map(|event| Some((*event.ids.first()?, event.name.clone())));
    let by_id: rustc_hash::FxHashMap<u64, String> = listed.chain(updates).collect();
    for (index, event) in front.events.iter_mut().enumerate() {
        let name = event.ids.iter().find_map(|id| by_id.get(id));
        let name = name.or(described.get(index).filter(|_| in_step).map(|it| &it.name));
        event.name = name
            .filter(|name| !name.is_empty())
            .cloned()
            .unwrap_or_else(|| event_name::of(&event.attr));
    }
}
