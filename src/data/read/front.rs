//! The header of a file: where its events, features and records are.

use std::ops::Range;
use std::path::Path;

use prec_kernel_abi::Cursor;
use prec_kernel_abi::attr::Attr;
use prec_kernel_abi::feature::{EventDesc, bit};
use prec_kernel_abi::file::{
    FORMAT_VERSION, FeatureBits, FileHeader, PipeHeader, Preamble, Section,
};

use super::Features;
use super::messages::{damaged, invalid, label};
use crate::error::{Error, ErrorKind, Result};

/// The most events in a recording.
pub(super) const MAX_EVENTS: usize = 1 << 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Layout {
    File,
    Directory,
    Pipe,
}

#[derive(Debug)]
pub(super) struct Front {
    pub layout: Layout,
    /// Without names. A pipe has its events and features among its records.
    pub events: Vec<EventDesc>,
    pub features: Features,
    pub data: Range<usize>,
    /// From prec's [`Preamble`].
    pub version: Option<u32>,
}

pub(super) fn check_version(path: &Path, version: u32) -> Result<u32> {
    if version <= FORMAT_VERSION {
        return Ok(version);
    }
    Err(invalid(
        path,
        format_args!("has format version {version}, and this prec reads up to {FORMAT_VERSION}"),
    )
    .with_kind(ErrorKind::Unsupported)
    .remedy("use a newer prec"))
}

impl Front {
    pub fn parse(path: &Path, bytes: &[u8], cuts: &mut Vec<String>) -> Result<Self> {
        let short = |_| invalid(path, "is cut off inside its header").remedy("copy it again");
        let size = Cursor::new(bytes).read::<PipeHeader>().map_err(short)?.size;
        if size == size_of::<PipeHeader>() as u64 {
            let (events, features) = Default::default();
            let data = size_of::<PipeHeader>()..bytes.len();
            return Ok(Self { layout: Layout::Pipe, events, features, data, version: None });
        }
        if !(size_of::<FileHeader>() as u64..=4096).contains(&size) {
            return Err(damaged(path, format_args!("its header claims a size of {size} bytes")));
        }
        let mut cursor = Cursor::new(bytes);
        let header: FileHeader = cursor.read().map_err(short)?;
        let preamble = cursor.read::<Preamble>().ok().filter(|it| it.magic == Preamble::MAGIC);
        let version = preamble.map(|it| check_version(path, it.version)).transpose()?;
        let file = FileBytes { path, bytes };
        let events = file.events(&header, preamble.is_some())?;

        let start = file.range("data", Section { size: 0, ..header.data })?.start;
        if start < size_of::<FileHeader>() {
            return Err(damaged(path, "its data section starts inside its header"));
        }
        let whole = file.range("data", header.data).ok();
        // perf fills in the size last, so zero means that it never got there.
        let finished = preamble.map_or(header.data.size > 0, |it| it.finished != 0);
        let data =
            whole.clone().filter(|_| finished || preamble.is_some()).unwrap_or(start..bytes.len());
        let mut features = Features::default();
        if preamble.is_some() {
            file.features(cursor.rest(), header.features, &mut features)?;
        }
        let name = label(path);
        if whole.is_none() {
            let (claimed, found) = (header.data.size, data.len());
            cuts.push(format!(
                "the data section of {name} has a size of {claimed} bytes, \
                 but the file is cut off after {found}"
            ));
        } else if !finished {
            // Accounts that say what happened get a warning of their own.
            if features.accounts().is_none_or(|accounts| !accounts.failed) {
                cuts.push(format!("the recorder of {name} was killed, or is still running"));
            }
        } else if let Err(error) = file.features(&bytes[data.end..], header.features, &mut features)
        {
            cuts.extend(error.to_string().lines().next().map(str::to_owned));
        }
        let is_directory = header.features.contains(bit::DIR_FORMAT);
        let layout = if is_directory { Layout::Directory } else { Layout::File };
        Ok(Self { layout, events, features, data, version })
    }
}

struct FileBytes<'a> {
    path: &'a Path,
    bytes: &'a [u8],
}

impl FileBytes<'_> {
    fn range(&self, what: &str, Section { offset, size }: Section) -> Result<Range<usize>> {
        let length = self.bytes.len() as u64;
        match offset.checked_add(size) {
            Some(end) if end <= length => Ok(offset as usize..end as usize),
            _ => Err(self.outside(format_args!(
                "its {what} section (offset {offset}, size {size}) is outside the file's {length} bytes"
            ))),
        }
    }

    fn outside(&self, cause: impl std::fmt::Display) -> Error {
        invalid(self.path, format_args!("is cut off or damaged: {cause}"))
            .remedy("copy it again, or record again")
    }

    /// prec moves ids to the end of the file if it adds some. If they are cut off, `EVENT_DESC`
    /// among the early features still has those from the start.
    fn events(&self, header: &FileHeader, has_early_ids: bool) -> Result<Vec<EventDesc>> {
        let entries = &self.bytes[self.range("attribute", header.attrs)?];
        let size = usize::try_from(header.attr_size).unwrap_or(usize::MAX);
        if entries.is_empty() {
            return Ok(Vec::new());
        }
        if !(Attr::MIN_SIZE + size_of::<Section>()..=entries.len()).contains(&size) {
            return Err(damaged(
                self.path,
                format_args!("its attributes claim a size of {size} bytes"),
            ));
        }
        if entries.len() / size > MAX_EVENTS {
            return Err(too_many_events(self.path));
        }
        // Sections that overlap could otherwise take many times the file's size in memory.
        let mut room = self.bytes.len();
        let event = |entry: &[u8]| {
            let (attr, section) = entry.split_at(size - size_of::<Section>());
            let ids = self.range("id", Cursor::new(section).read().unwrap_or_default());
            let ids = if has_early_ids { ids.unwrap_or_default() } else { ids? };
            room = room
                .checked_sub(ids.len())
                .ok_or_else(|| damaged(self.path, "its id sections overlap"))?;
            Ok(unnamed_event(attr, &self.bytes[ids]))
        };
        entries.chunks_exact(size).map(event).collect()
    }

    /// Adds every feature that is whole. Fails if one is not.
    fn features(&self, table: &[u8], bits: FeatureBits, features: &mut Features) -> Result<()> {
        let mut table = Cursor::new(table);
        let mut room = self.bytes.len();
        let mut outcome = Ok(());
        // Bit 0 is reserved: it has a slot, and no body.
        for bit in bits.iter() {
            let section =
                table.read().map_err(|_| self.outside("its feature table is not whole"))?;
            match self.range("feature", section) {
                _ if bit == 0 => {}
                Ok(body) if body.len() <= room => {
                    room -= body.len();
                    features.insert(bit, &self.bytes[body]);
                }
                Ok(_) => return Err(damaged(self.path, "its feature sections overlap")),
                Err(error) => outcome = outcome.and(Err(error)),
            }
        }
        outcome
    }
}

pub(super) fn too_many_events(path: &Path) -> Error {
    damaged(path, format_args!("it has more than {MAX_EVENTS} events"))
}

pub(super) fn unnamed_event(attr: &[u8], ids: &[u8]) -> EventDesc {
    let ids = ids.as_chunks().0.iter().map(|&id| u64::from_le_bytes(id)).collect();
    EventDesc { attr: Attr::decode(attr), name: String::new(), ids }
}
