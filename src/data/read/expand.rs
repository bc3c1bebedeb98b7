//! Compressed records.

use std::io;
use std::ops::Range;

use prec_kernel_abi::record::{Header, Records};
use zstd::stream::raw::{Decoder, InBuffer, Operation, OutBuffer};

use super::scan::{compressed_data, step};
use super::source::{MappedBytes, Spill};
use crate::error::Result;

/// The most that one of prec's compressed records may expand to.
const MAX_FRAME: usize = 16 << 20;
const STEP: usize = 256 << 10;

/// Expands prec's compressed records, each of which is one frame of whole records.
#[derive(Default)]
pub(super) struct FrameExpander(Option<Decoder<'static>>);

impl FrameExpander {
    /// Appends the records in `frame`.
    pub fn expand(&mut self, frame: &[u8], out: &mut Vec<u8>) -> io::Result<()> {
        let decoder = match &mut self.0 {
            Some(decoder) => decoder,
            empty => empty.insert(Decoder::new()?),
        };
        decoder.reinit()?;
        let start = out.len();
        let mut input = InBuffer::around(frame);
        loop {
            let before = (input.pos(), out.len());
            let frame_ended = inflate(decoder, &mut input, out)?;
            if out.len() - start > MAX_FRAME {
                return Err(io::Error::other(format!("it holds over {} MiB", MAX_FRAME >> 20)));
            } else if frame_ended && input.pos() == frame.len() {
                break;
            } else if before == (input.pos(), out.len()) {
                return Err(io::Error::other("its frame is not whole"));
            }
        }
        if whole_size(&out[start..]) < out.len() - start {
            return Err(io::Error::other("it ends inside a record"));
        }
        Ok(())
    }
}

/// Appends some output. True at the end of a frame.
fn inflate(decoder: &mut Decoder, input: &mut InBuffer, out: &mut Vec<u8>) -> io::Result<bool> {
    out.reserve(STEP);
    let end = out.len();
    Ok(decoder.run(input, &mut OutBuffer::around_pos(out, end))? == 0)
}

fn whole_size(bytes: &[u8]) -> usize {
    Records::new(bytes).map(|record| record.bytes().len()).sum()
}

/// Copies the whole records in `data`, with the compressed ones expanded. perf's are parts of one
/// stream, and a record can lie across two of them. Also says why, if some records were lost.
pub(super) fn stream(bytes: &[u8], data: Range<usize>) -> Result<(MappedBytes, Option<String>)> {
    let mut spill = Spill::new()?;
    let mut decoder = Decoder::new().map_err(|error| crate::Error::io("start zstd", error))?;
    let mut pending = Vec::new();
    let mut rest = &bytes[data];
    while let Some((record, size)) = step(rest) {
        if let Some(part) = compressed_data(record) {
            if let Some(cause) = expand_part(&mut decoder, part, &mut pending, &mut spill)? {
                return Ok((spill.into_bytes()?, Some(cause)));
            }
        } else {
            spill.write(&rest[..size])?;
        }
        rest = &rest[size..];
    }
    let cause = (!pending.is_empty()).then(|| "they end inside a record".to_owned());
    Ok((spill.into_bytes()?, cause))
}

fn expand_part(
    decoder: &mut Decoder,
    part: &[u8],
    pending: &mut Vec<u8>,
    spill: &mut Spill,
) -> Result<Option<String>> {
    let mut input = InBuffer::around(part);
    loop {
        if let Err(error) = inflate(decoder, &mut input, pending) {
            return Ok(Some(format!("zstd says: {error}")));
        }
        let drained = input.pos() == part.len() && pending.len() < pending.capacity();
        let mut whole = 0;
        while let Some((record, size)) = step(&pending[whole..])
            && compressed_data(record).is_none()
        {
            whole += size;
        }
        spill.write(&pending[..whole])?;
        pending.drain(..whole);
        if pending.len() > Header::SIZE + Header::MAX_BODY {
            return Ok(Some("they hold something other than records".to_owned()));
        } else if drained {
            return Ok(None);
        }
    }
}
