//! The fixed structures at the front of a `perf.data` file. `docs/format.md` has the layout.

use zerocopy::{FromBytes, Immutable, IntoBytes};

pub const MAGIC: [u8; 8] = *b"PERFILE2";

/// The version of prec's additions to the format. A reader refuses a higher one.
pub const FORMAT_VERSION: u32 = 1;

/// The file of a directory recording that holds everything but samples.
pub const DIRECTORY_HEADER: &str = "perf.header";
/// The name under which stock perf looks for [`DIRECTORY_HEADER`].
pub const DIRECTORY_LINK: &str = "data";

/// The name of a ring's file in a directory recording.
pub fn ring_file_name(index: usize) -> String {
    format!("{DIRECTORY_LINK}.{index}")
}

/// The inverse of [`ring_file_name`].
pub fn ring_file_index(name: &str) -> Option<usize> {
    let index = name.strip_prefix(DIRECTORY_LINK)?.strip_prefix('.')?.parse().ok()?;
    (ring_file_name(index) == name).then_some(index)
}

/// A range of the file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
pub struct Section {
    pub offset: u64,
    pub size: u64,
}

/// Which features a file has. Its feature table has one [`Section`] for each, in order.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, FromBytes, IntoBytes, Immutable)]
#[repr(transparent)]
pub struct FeatureBits([u64; 4]);

impl FeatureBits {
    pub fn contains(&self, bit: u8) -> bool {
        self.0[usize::from(bit / 64)] >> (bit % 64) & 1 != 0
    }

    pub fn iter(&self) -> impl Iterator<Item = u8> {
        (0..=u8::MAX).filter(|&bit| self.contains(bit))
    }
}

impl FromIterator<u8> for FeatureBits {
    fn from_iter<I: IntoIterator<Item = u8>>(bits: I) -> Self {
        let mut words = [0; 4];
        bits.into_iter().for_each(|bit| words[usize::from(bit / 64)] |= 1 << (bit % 64));
        Self(words)
    }
}

/// The start of a file. The feature table follows the data.
#[derive(Clone, Copy, Debug, PartialEq, Eq, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
pub struct FileHeader {
    pub magic: [u8; 8],
    pub size: u64,
    /// The size of an entry of `attrs`: an attribute, then the [`Section`] of its ids.
    pub attr_size: u64,
    pub attrs: Section,
    pub data: Section,
    pub event_types: Section,
    pub features: FeatureBits,
}

/// The start of a pipe stream, where attributes and features are records.
#[derive(Clone, Copy, Debug, PartialEq, Eq, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
pub struct PipeHeader {
    pub magic: [u8; 8],
    pub size: u64,
}

/// What follows the [`FileHeader`] in prec's files, and is itself followed by the early feature
/// table: the features as they were at the start, for reading a file that was never finished.
#[derive(Clone, Copy, Debug, PartialEq, Eq, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
pub struct Preamble {
    pub magic: [u8; 8],
    pub version: u32,
    /// 1 once the table after the data is final. Until then, a write may have torn it.
    pub finished: u32,
}

impl Preamble {
    pub const MAGIC: [u8; 8] = *b"PRECHEAD";
}

/// Starts a padding record that holds a sentence for whoever reads the recording.
pub const NOTE_MAGIC: [u8; 8] = *b"PRECNOTE";
/// The same for a frame's name, for the name of some machine code, and for an interpreter's file.
pub const NAME_MAGIC: [u8; 8] = *b"PRECNAME";
pub const SITE_MAGIC: [u8; 8] = *b"PRECSITE";
pub const FOLD_MAGIC: [u8; 8] = *b"PRECFOLD";
