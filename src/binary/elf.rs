//! An ELF file in memory.

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use object::{Object, ObjectSection};
use prec_kernel_abi::side_band::BuildId;

pub(crate) use super::bytes::Bytes;
use crate::sys::inode::Inode;
use crate::sys::mapped_file;

/// The most that a compressed module or MiniDebugInfo may grow to.
const MAX_UNPACKED_SIZE: usize = 1 << 30;

/// A little-endian ELF file whose headers parse. Clones share its bytes.
#[derive(Clone)]
pub(crate) struct Elf {
    pub path: PathBuf,
    pub bytes: Bytes,
    pub build_id: Option<BuildId>,
    pub inode: Inode,
    pub is_archived: bool,
}

impl Elf {
    pub fn open(path: &Path) -> io::Result<Self> {
        Self::of_file(path, &mapped_file::open_regular(path)?)
    }

    pub fn of_file(path: &Path, file: &File) -> io::Result<Self> {
        let bytes = Bytes::new(mapped_file::map(file)?);
        let is_module =
            path.file_stem().is_some_and(|stem| stem.as_encoded_bytes().ends_with(b".ko"));
        let bytes = if is_module { unpack(bytes)? } else { bytes };
        Ok(Self { inode: Inode::of(file)?, ..Self::new(path, bytes)? })
    }

    pub fn new(path: &Path, bytes: Bytes) -> io::Result<Self> {
        let file = object::File::parse(&*bytes).ok().filter(object::File::is_little_endian);
        let file = file.ok_or_else(|| io::Error::other("not a whole little-endian ELF file"))?;
        let build_id = file.build_id().ok().flatten().and_then(BuildId::new);
        Ok(Self {
            path: path.to_owned(),
            bytes,
            build_id,
            inode: Inode::default(),
            is_archived: false,
        })
    }

    /// Its path, if the files that it names may be looked for from there. An archive is from
    /// elsewhere, and its names must not lead out of it.
    pub fn place(&self) -> Option<&Path> {
        (!self.is_archived).then_some(&self.path)
    }

    /// `None` only if the file was overwritten since it was opened.
    pub fn parse(&self) -> Option<object::File<'_>> {
        object::File::parse(&*self.bytes).ok()
    }

    /// Whether the section is there with its contents, not only with its header.
    pub fn has_section(&self, name: &str) -> bool {
        let range = self.parse().and_then(|file| file.section_by_name(name)?.file_range());
        range.is_some_and(|(_, size)| size > 0)
    }

    /// A section's contents, decompressed.
    pub fn section(&self, name: &str) -> Option<Bytes> {
        let file = self.parse()?;
        let data = file.section_by_name(name)?.compressed_data().ok()?;
        match data.format {
            object::CompressionFormat::None => Some(self.bytes.share(data.data)),
            object::CompressionFormat::Zlib => {
                read_at_most(flate2::bufread::ZlibDecoder::new(data.data), data.uncompressed_size)
                    .ok()
            }
            object::CompressionFormat::Zstandard => {
                read_at_most(zstd::Decoder::with_buffer(data.data).ok()?, data.uncompressed_size)
                    .ok()
            }
            _ => None,
        }
    }

    /// The symbols that some distributions keep, compressed, in a stripped file.
    pub fn mini_debug_info(&self) -> Option<Self> {
        Self::new(&self.path, unpack(self.section(".gnu_debugdata")?).ok()?).ok()
    }

    pub fn has_build_id(&self, id: &BuildId) -> bool {
        self.build_id.is_some_and(|own| own.matches(id))
    }
}

/// Memory follows what really arrives, not the size that a header claims.
fn read_at_most(reader: impl Read, limit: u64) -> io::Result<Bytes> {
    let mut bytes = Vec::new();
    reader.take(limit).read_to_end(&mut bytes)?;
    bytes.shrink_to_fit();
    Ok(Bytes::new(bytes))
}

/// Undoes xz, zstd or gzip; other bytes pass through.
fn unpack(packed: Bytes) -> io::Result<Bytes> {
    let limit = MAX_UNPACKED_SIZE as u64;
    match &*packed {
        mut input @ [0xfd, b'7', b'z', b'X', b'Z', 0, ..] => {
            let mut output = Bounded(Vec::new());
            lzma_rs::xz_decompress(&mut input, &mut output).map_err(io::Error::other)?;
            Ok(Bytes::new(output.0))
        }
        input @ [0x28, 0xb5, 0x2f, 0xfd, ..] => {
            read_at_most(zstd::Decoder::with_buffer(input)?, limit)
        }
        input @ [0x1f, 0x8b, ..] => read_at_most(flate2::bufread::GzDecoder::new(input), limit),
        _ => Ok(packed),
    }
}

struct Bounded(Vec<u8>);

impl Write for Bounded {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.write(&bytes[..bytes.len().min(MAX_UNPACKED_SIZE - self.0.len())])
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
