//! The names that a recording carries: frames of languages, and of code whose files may be gone.

use std::sync::Arc;

use prec_kernel_abi::file::{FOLD_MAGIC, NAME_MAGIC, SITE_MAGIC};
use prec_kernel_abi::record::{self, Record, record_type};
use prec_kernel_abi::side_band::FileId;
use prec_kernel_abi::{Cursor, until_nul};
use rustc_hash::{FxHashMap, FxHashSet};
use zerocopy::IntoBytes;

use super::language::Language;
use super::mapping::{Mapping, Object, ObjectKind, Use, fnv};

/// In bytes, for a function and for a file.
const MAX_TEXT: usize = 4095;

/// A function, and a place in it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct FrameName {
    pub language: Language,
    pub function: Box<str>,
    /// Empty if it is unknown.
    pub file: Box<str>,
    /// Zero if it is unknown.
    pub line: u32,
}

impl FrameName {
    pub fn new(language: Language, function: &str, file: &str, line: u32) -> Self {
        let text =
            |it: &str| it[..it.floor_char_boundary(MAX_TEXT)].replace('\0', "\u{fffd}").into();
        Self { language, function: text(function), file: text(file), line }
    }

    /// It depends on nothing else, so a recorder may forget a name and meet it again.
    pub fn address(&self) -> u64 {
        let parts = [self.function.as_bytes(), &[0], self.file.as_bytes(), self.line.as_bytes()];
        let range = self.language.addresses();
        // Readers may look at the byte before a caller's address.
        range.start + 1 + fnv(&parts) % (range.end - range.start - 1)
    }

    pub fn encode(&self, out: &mut Vec<u8>) {
        encode(NAME_MAGIC, out, |out| {
            out.extend_from_slice(self.address().as_bytes());
            out.extend_from_slice(self.line.as_bytes());
            for text in [&self.function, &self.file] {
                out.extend_from_slice(text.as_bytes());
                out.push(0);
            }
        });
    }
}

/// What was at an offset in an object, from some time on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Site {
    pub time: u64,
    /// The offset of the function's first byte.
    pub start: u64,
    /// The address of its name.
    pub frame: u64,
}

impl Site {
    pub fn encode(&self, object_key: u64, offset: u64, out: &mut Vec<u8>) {
        let words = [object_key, offset, self.time, self.start, self.frame];
        encode(SITE_MAGIC, out, |out| out.extend_from_slice(words.as_bytes()));
    }
}

/// Appends the record which says that an object is an interpreter.
pub(crate) fn encode_folded(object_key: u64, out: &mut Vec<u8>) {
    encode(FOLD_MAGIC, out, |out| out.extend_from_slice(object_key.as_bytes()));
}

fn encode(magic: [u8; 8], out: &mut Vec<u8>, body: impl FnOnce(&mut Vec<u8>)) {
    record::encode(record_type::PADDING, 0, out, |out| {
        let start = out.len();
        out.extend_from_slice(&magic);
        body(out);
        out.resize(start + (out.len() - start).next_multiple_of(8), 0);
    });
}

#[derive(Default)]
pub(crate) struct StoredNames {
    frames: FxHashMap<u64, FrameName>,
    /// By object key and offset, oldest first.
    sites: FxHashMap<u64, FxHashMap<u64, Vec<Site>>>,
    /// The keys of the objects in which an offset has had several names.
    changing: FxHashSet<u64>,
    folded: FxHashSet<u64>,
    /// One for each language that has a frame. All processes share them.
    mappings: Vec<Mapping>,
}

impl StoredNames {
    /// Takes in a record of type 65. One of another kind, or a damaged one, is ignored.
    pub fn apply(&mut self, record: Record) -> Option<()> {
        let mut body = Cursor::new(record.body());
        let (magic, key) = (body.read::<[u8; 8]>().ok()?, body.read::<u64>().ok()?);
        match magic {
            NAME_MAGIC => {
                let (language, line) = (Language::at(key)?, body.read().ok()?);
                let function = until_nul(body.rest());
                let file = until_nul(body.rest().get(function.len() + 1..)?);
                let [function, file] =
                    [function, file].map(|it| String::from_utf8_lossy(it).into());
                self.frames.insert(key, FrameName { language, function, file, line });
                if self.mapping(key).is_none() {
                    self.mappings.push(mapping_of(language));
                }
            }
            SITE_MAGIC => {
                let [offset, time, start, frame] = body.read::<[u64; 4]>().ok()?;
                let sites = self.sites.entry(key).or_default().entry(offset).or_default();
                if sites.last().is_none_or(|last| last.frame != frame) {
                    let time = sites.last().map_or(0, |last| time.max(last.time));
                    sites.push(Site { time, start, frame });
                    self.changing.extend((sites.len() > 1).then_some(key));
                }
            }
            FOLD_MAGIC => _ = self.folded.insert(key),
            _ => {}
        }
        Some(())
    }

    pub fn is_empty(&self) -> bool {
        self.frames.is_empty()
    }

    pub fn len(&self) -> usize {
        self.frames.len() + self.sites.values().map(FxHashMap::len).sum::<usize>()
    }

    pub fn frame(&self, address: u64) -> Option<&FrameName> {
        self.frames.get(&address)
    }

    /// The mapping that stands for the language of a made-up address.
    pub fn mapping(&self, address: u64) -> Option<&Mapping> {
        self.mappings.iter().find(|it| (it.start..it.end).contains(&address))
    }

    /// The name at an offset, and the offset of its function.
    pub fn at(&self, object: &Object, offset: u64, time: u64) -> Option<(&FrameName, u64)> {
        if object.language().is_some() {
            return Some((self.frame(offset)?, offset));
        }
        let site = self.site(object, offset, time)?;
        Some((self.frame(site.frame)?, site.start))
    }

    pub fn site(&self, object: &Object, offset: u64, time: u64) -> Option<&Site> {
        // A caller is stored as the chain has it, and readers ask about the byte before that.
        let all = self.sites.get(&object.key)?;
        let sites = all.get(&offset).or_else(|| all.get(&offset.wrapping_add(1)))?;
        sites[..sites.partition_point(|site| site.time <= time)].last()
    }

    /// Whether some of an object's code has its names here.
    pub fn covers(&self, object: &Object) -> bool {
        self.sites.contains_key(&object.key)
    }

    pub fn changes_over_time(&self, object: &Object) -> bool {
        self.changing.contains(&object.key)
    }

    pub fn is_folded(&self, object: &Object) -> bool {
        self.folded.contains(&object.key)
    }

    /// Every frame, by its address.
    pub fn frames(&self) -> impl Iterator<Item = (u64, &FrameName)> {
        self.frames.iter().map(|(&address, name)| (address, name))
    }

    /// The offsets in an object that have a name.
    pub fn offsets(&self, object: &Object) -> impl Iterator<Item = u64> {
        self.sites.get(&object.key).into_iter().flat_map(FxHashMap::keys).copied()
    }
}

fn mapping_of(language: Language) -> Mapping {
    let (range, path) = (language.addresses(), format!("[{}]", language.name()));
    let object = Object {
        // Other objects count up from 1.
        id: range.start,
        key: 0,
        kind: ObjectKind::Generated,
        path: path.as_bytes().into(),
        file: FileId::None,
        first_use: Use { pid: -1, range: range.clone() },
    };
    let (start, end) = (range.start, range.end);
    Mapping { start, end, file_offset: start, executable: true, object: Arc::new(object) }
}
