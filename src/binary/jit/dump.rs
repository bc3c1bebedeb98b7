//! The jitdump format: a header, then timed records of code being loaded and moved.

use std::io::{self, Read};
use std::sync::Arc;

use prec_kernel_abi::{Cursor, Truncated};
use rustc_hash::FxHashMap;

use super::code::{Code, Details, Line};

pub(super) const MAX_DUMP_SIZE: u64 = 16 << 30;
const MAX_RECORD_SIZE: usize = 256 << 20;
const CHUNK_SIZE: u64 = 1 << 20;

const MAGIC: u32 = 0x4a69_5444;
const HEADER_SIZE: usize = 40;
/// The header's flag for times that count processor cycles.
const ARCH_TIMESTAMP: u64 = 1;
/// V8 pads its header with this, and adds the size of an ELF header to the address of each line.
const V8_PADDING: u32 = 0xdead_beef;
const V8_LINE_SHIFT: u64 = 64;
const RECORD_HEADER_SIZE: usize = 16;
const CODE_LOAD: u32 = 0;
const CODE_MOVE: u32 = 1;
const DEBUG_INFO: u32 = 2;
const UNWINDING_INFO: u32 = 4;

/// Reads a jitdump in steps, since its runtime may still be writing.
#[derive(Default)]
pub(crate) struct DumpReader {
    header: Option<Header>,
    /// The start of a record whose rest has not come.
    unparsed: Vec<u8>,
    /// The bytes that have been read.
    pub position: u64,
    /// Where the next record starts.
    parsed: u64,
    /// By the runtime's number for each function.
    loaded: FxHashMap<u64, Code>,
    /// Lines come before the code that they describe, which they name by its address.
    pending_lines: FxHashMap<u64, Vec<Line>>,
    /// Tables are for the next code that is loaded.
    pending_eh_frame: Box<[u8]>,
}

#[derive(Clone, Copy)]
struct Header {
    is_monotonic: bool,
    line_shift: u64,
}

impl DumpReader {
    /// Passes on the code in every whole record of `rest`, which goes on from the last call's.
    pub fn read(&mut self, mut rest: impl Read, mut take: impl FnMut(Code)) -> io::Result<()> {
        loop {
            let mut bytes = std::mem::take(&mut self.unparsed);
            let count = rest.by_ref().take(CHUNK_SIZE).read_to_end(&mut bytes)?;
            self.position += count as u64;
            let mut parsed = 0;
            while let Some(size) = self.parse_next(&bytes[parsed..], &mut take)? {
                parsed += size;
                self.parsed += size as u64;
            }
            bytes.drain(..parsed);
            self.unparsed = bytes;
            if count == 0 {
                self.unparsed.shrink_to_fit();
                return Ok(());
            }
        }
    }

    /// Gives the size of the header or record that `bytes` start with, if all of it is there.
    fn parse_next(&mut self, bytes: &[u8], take: impl FnOnce(Code)) -> io::Result<Option<usize>> {
        let whole = |size: u32, least: usize| match size as usize {
            size if size > MAX_RECORD_SIZE => {
                Err(io::Error::other("a record is larger than the limit of 256 MiB"))
            }
            size if size < least => Err(io::Error::other("a record is damaged")),
            size => Ok(bytes.get(..size)),
        };
        let mut fields = Cursor::new(bytes);
        let Some(header) = self.header else {
            let (Ok([magic, _version, size, _machine, padding, _pid]), Ok([_time, flags])) =
                (fields.read::<[u32; 6]>(), fields.read::<[u64; 2]>())
            else {
                return Ok(None);
            };
            if magic != MAGIC {
                return Err(io::Error::other("it is not a jitdump"));
            }
            let size = whole(size, HEADER_SIZE)?.map(<[u8]>::len);
            let line_shift = if padding == V8_PADDING { V8_LINE_SHIFT } else { 0 };
            let is_monotonic = flags & ARCH_TIMESTAMP == 0;
            self.header = size.map(|_| Header { is_monotonic, line_shift });
            return Ok(size);
        };
        let (Ok([kind, size]), Ok(time)) = (fields.read::<[u32; 2]>(), fields.read::<u64>()) else {
            return Ok(None);
        };
        let Some(record) = whole(size, RECORD_HEADER_SIZE)? else { return Ok(None) };
        let body = Cursor::new(&record[RECORD_HEADER_SIZE..]);
        if let Ok(Some(code)) = self.parse_body(kind, body, header) {
            take(Code { time: if header.is_monotonic { time } else { 0 }, ..code });
        }
        Ok(Some(record.len()))
    }

    fn parse_body(
        &mut self,
        kind: u32,
        mut body: Cursor,
        header: Header,
    ) -> Result<Option<Code>, Truncated> {
        let end = self.parsed + (RECORD_HEADER_SIZE + body.rest().len()) as u64;
        match kind {
            CODE_LOAD => {
                let eh_frame = std::mem::take(&mut self.pending_eh_frame);
                let [_pid_and_tid, _mapped_at, start, size, number] = body.read::<[u64; 5]>()?;
                let name = String::from_utf8_lossy(text(&mut body)?).into();
                let is_inside = |lines: &Vec<Line>| lines.iter().all(|line| line.offset <= size);
                let lines = self.pending_lines.remove(&start).filter(is_inside).unwrap_or_default();
                let details = (!lines.is_empty() || !eh_frame.is_empty())
                    .then(|| Arc::new(Details { lines, eh_frame }));
                let rest = body.rest().len() as u64;
                let place = if size <= rest { end - rest } else { 0 };
                let code = Code { start, size, time: 0, name, place, details };
                self.loaded.insert(number, code.clone());
                return Ok(Some(code));
            }
            CODE_MOVE => {
                let [_pid_and_tid, _mapped_at, _from, start, size, number] =
                    body.read::<[u64; 6]>()?;
                return Ok(self.loaded.get(&number).map(|it| Code { start, size, ..it.clone() }));
            }
            DEBUG_INFO => {
                let [start, count] = body.read::<[u64; 2]>()?;
                let lines = lines(body, start.wrapping_add(header.line_shift), count);
                self.pending_lines.insert(start, lines.unwrap_or_default());
            }
            UNWINDING_INFO => {
                // An `.eh_frame_hdr` follows, which one function has no need of.
                let [size, index_size, _mapped_size] = body.read::<[u64; 3]>()?;
                self.pending_eh_frame = body.bytes(size.saturating_sub(index_size))?.into();
            }
            _ => {}
        }
        Ok(None)
    }
}

/// The instruction set that a jitdump's header names, by its number in ELF.
pub(crate) fn machine(dump: &[u8]) -> Option<u32> {
    Cursor::new(dump).read::<[u32; 4]>().ok().map(|[_magic, _version, _size, machine]| machine)
}

/// Node.js 20 writes other memory in place of file names. Its NULs put the entries out of step, so
/// a table that does not fill its record, or has such names, is of no use.
fn lines(mut body: Cursor, start: u64, count: u64) -> Option<Vec<Line>> {
    const SAME_FILE: &[u8] = b"\xff";
    const MAX_PADDING: usize = 8;
    let mut lines = Vec::new();
    let mut file = Arc::<str>::from("");
    for _ in 0..count {
        let (address, [number, _column]) =
            (body.read::<u64>().ok()?, body.read::<[u32; 2]>().ok()?);
        let name = text(&mut body).ok().filter(|name| !name.iter().any(u8::is_ascii_control))?;
        if name != SAME_FILE && name != file.as_bytes() {
            file = String::from_utf8_lossy(name).into();
        }
        lines.push(Line { offset: address.checked_sub(start)?, file: Arc::clone(&file), number });
    }
    lines.sort_by_key(|line| line.offset);
    (body.rest().len() <= MAX_PADDING).then_some(lines)
}

fn text<'a>(body: &mut Cursor<'a>) -> Result<&'a [u8], Truncated> {
    let length = body.rest().iter().position(|&byte| byte == 0).ok_or(Truncated)?;
    Ok(&body.bytes(length as u64 + 1)?[..length])
}
