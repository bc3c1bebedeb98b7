//! A `perf.data` file that is valid after every write, not only at the end.
//!
//! perf looks for the feature table right after the data. So each write carries a copy of the
//! table behind its records, and one aligned 8-byte write of the data size then commits both.

use std::fs::File;
use std::io;
use std::mem::offset_of;
use std::os::unix::fs::FileExt;

use prec_kernel_abi::feature::{EventDesc, bit};
use prec_kernel_abi::file::{FORMAT_VERSION, FileHeader, MAGIC, Preamble, Section};
use prec_kernel_abi::record::{self, Header, record_type};
use zerocopy::IntoBytes;

use super::{Description, FeatureBodies, append};

const DATA_SIZE_AT: usize = offset_of!(FileHeader, data) + offset_of!(Section, size);
const FINISHED_AT: usize = size_of::<FileHeader>() + offset_of!(Preamble, finished);
const EARLY_TABLE_AT: usize = size_of::<FileHeader>() + size_of::<Preamble>();

#[derive(Debug)]
pub(super) struct PerfFile {
    file: File,
    header: FileHeader,
    /// It points to the early feature bodies, in front of the data.
    early_table: Vec<Section>,
    /// What follows the data.
    trailer_size: u64,
    /// The events whose ids are in padding records.
    moved_ids: Vec<usize>,
}

impl PerfFile {
    pub fn start(file: File, description: &Description) -> io::Result<Self> {
        let Description { events, features, .. } = description;
        let table_size = features.len() * size_of::<Section>();
        let mut front = vec![0; EARLY_TABLE_AT + table_size];
        let ids: Vec<_> =
            events.iter().map(|event| push_section(&mut front, 0, event.ids.as_bytes())).collect();
        let attr_size = EventDesc::attr_size(events);
        let mut entries = Vec::new();
        for (event, ids) in events.iter().zip(ids) {
            event.attr.encode(attr_size, &mut entries);
            entries.extend_from_slice(ids.as_bytes());
        }
        let attrs = push_section(&mut front, 0, &entries);
        let early_table = push_features(&mut front, 0, features);
        let header = FileHeader {
            magic: MAGIC,
            size: size_of::<FileHeader>() as u64,
            attr_size: (attr_size + size_of::<Section>()) as u64,
            attrs,
            data: Section { offset: front.len() as u64, size: 0 },
            event_types: Section::default(),
            features: features.keys().copied().collect(),
        };
        let preamble = Preamble { magic: Preamble::MAGIC, version: FORMAT_VERSION, finished: 0 };
        let fixed = [header.as_bytes(), preamble.as_bytes(), early_table.as_bytes()].concat();
        front[..fixed.len()].copy_from_slice(&fixed);
        append::write_at(&file, 0, &[&front], early_table.as_bytes())?;
        Ok(Self {
            file,
            header,
            early_table,
            trailer_size: table_size as u64,
            moved_ids: Vec::new(),
        })
    }

    pub fn size(&self) -> u64 {
        self.data_end() + self.trailer_size
    }

    pub fn append(&mut self, runs: &[&[u8]]) -> io::Result<()> {
        let size = self.header.data.size + append::length(runs);
        append::write_at(&self.file, self.data_end(), runs, self.early_table.as_bytes())
            .and_then(|()| self.file.write_all_at(size.as_bytes(), DATA_SIZE_AT as u64))
            .inspect_err(|_| self.restore_table())?;
        self.header.data.size = size;
        Ok(())
    }

    /// Makes `ids` those of an event. There is no room in front, so they go into the data,
    /// inside records that readers skip.
    pub fn replace_ids(&mut self, event: usize, ids: &[u64]) -> io::Result<()> {
        // If they take several records, the headers between them read as ids that nothing has.
        let mut padding = Vec::new();
        for some in ids.chunks(Header::MAX_BODY / size_of::<u64>()) {
            record::encode(record_type::PADDING, 0, &mut padding, |out| {
                out.extend_from_slice(some.as_bytes())
            });
        }
        let offset = self.data_end() + Header::SIZE as u64;
        self.append(&[&padding])?;
        self.moved_ids.push(event);
        self.point_ids(
            event,
            Section { offset, size: padding.len().saturating_sub(Header::SIZE) as u64 },
        )
    }

    /// Gives the file the conventional ending: a table, and the final bodies behind it.
    pub fn finish(&mut self, description: &Description) -> io::Result<()> {
        let table_size = self.early_table.as_bytes().len();
        let bodies_at = self.data_end() + table_size as u64;
        let mut bodies = Vec::new();
        let table = push_features(&mut bodies, bodies_at, &description.features);
        self.moved_ids.sort_unstable();
        self.moved_ids.dedup();
        let place = |&event: &usize| {
            push_section(&mut bodies, bodies_at, description.events[event].ids.as_bytes())
        };
        let ids: Vec<_> = self.moved_ids.iter().map(place).collect();
        // The bodies go first: until they are all there, the early table stays in force.
        self.file.write_all_at(&bodies, bodies_at).inspect_err(|_| self.restore_table())?;
        self.file.write_all_at(table.as_bytes(), self.data_end())?;
        self.trailer_size = (table_size + bodies.len()) as u64;
        self.moved_ids.iter().zip(ids).try_for_each(|(&event, ids)| self.point_ids(event, ids))?;
        self.file.write_all_at(1u32.as_bytes(), FINISHED_AT as u64)
    }

    /// Replaces the early accounts where they are, which takes no more room.
    pub fn overwrite_accounts(&self, description: &Description) -> io::Result<()> {
        let mut features = description.features.iter().zip(&self.early_table);
        match features.find(|((feature, _), _)| **feature == bit::ACCOUNTS) {
            Some(((_, body), place)) if body.len() as u64 == place.size => {
                self.file.write_all_at(body, place.offset)
            }
            _ => Err(io::Error::other("the accounts have changed their size")),
        }
    }

    fn data_end(&self) -> u64 {
        self.header.data.offset + self.header.data.size
    }

    fn point_ids(&self, event: usize, ids: Section) -> io::Result<()> {
        let entry_end = self.header.attrs.offset + (event as u64 + 1) * self.header.attr_size;
        self.file.write_all_at(ids.as_bytes(), entry_end - size_of::<Section>() as u64)
    }

    /// Undoes a failed write. The table had this place before, so even a full disk has room.
    fn restore_table(&self) {
        // If this fails too, prec's reader still has the early table.
        let _ = self.file.set_len(self.size());
        let _ = self.file.write_all_at(self.early_table.as_bytes(), self.data_end());
    }
}

/// Appends `bytes` and padding to `out`, which will be written at `base`.
fn push_section(out: &mut Vec<u8>, base: u64, bytes: &[u8]) -> Section {
    let section = Section { offset: base + out.len() as u64, size: bytes.len() as u64 };
    out.extend_from_slice(bytes);
    out.resize(out.len().next_multiple_of(8), 0);
    section
}

fn push_features(out: &mut Vec<u8>, base: u64, features: &FeatureBodies) -> Vec<Section> {
    features.values().map(|body| push_section(out, base, body)).collect()
}
