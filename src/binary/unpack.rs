//! Undoing compression, within a limit.

use std::io::{self, Read};

use object::{CompressedData, CompressionFormat};

use super::bytes::Bytes;
use crate::units::size_text;

/// Debug information shrinks some 3 to 15 times. Only small sections are much more repetitive.
const MAX_RATIO: u64 = 100;
const ALWAYS_ALLOWED: u64 = 64 << 20;

/// Undoes xz, zstd or gzip; other bytes pass through.
pub(crate) fn file(packed: Bytes) -> io::Result<Bytes> {
    let limit = limit_for(&packed);
    match &*packed {
        input @ [0xfd, b'7', b'z', b'X', b'Z', 0, ..] => {
            read_at_most(lzma_rust2::XzReader::new(input, false), limit)
        }
        input @ [0x28, 0xb5, 0x2f, 0xfd, ..] => {
            read_at_most(zstd::Decoder::with_buffer(input)?, limit)
        }
        input @ [0x1f, 0x8b, ..] => read_at_most(flate2::bufread::GzDecoder::new(input), limit),
        _ => Ok(packed),
    }
}

/// A section that states too large a size is refused unread.
pub(super) fn section(packed: CompressedData) -> io::Result<Bytes> {
    let CompressedData { format, data, uncompressed_size: size } = packed;
    match format {
        _ if size > limit_for(data) => Err(too_large(limit_for(data))),
        CompressionFormat::Zlib => read_at_most(flate2::bufread::ZlibDecoder::new(data), size),
        CompressionFormat::Zstandard => read_at_most(zstd::Decoder::with_buffer(data)?, size),
        _ => Err(io::Error::other("its compression is unknown")),
    }
}

fn limit_for(packed: &[u8]) -> u64 {
    (packed.len() as u64 * MAX_RATIO).max(ALWAYS_ALLOWED)
}

fn too_large(limit: u64) -> io::Error {
    io::Error::other(format!("it unpacks to more than its limit of {}", size_text(limit)))
}

/// Memory follows what really arrives, not the size that a header claims.
fn read_at_most(reader: impl Read, limit: u64) -> io::Result<Bytes> {
    let mut bytes = Vec::new();
    if reader.take(limit + 1).read_to_end(&mut bytes)? as u64 > limit {
        return Err(too_large(limit));
    }
    bytes.shrink_to_fit();
    Ok(Bytes::new(bytes))
}
