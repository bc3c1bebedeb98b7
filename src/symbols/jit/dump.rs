//! The jitdump format: a header, then timed records of code being loaded and moved.

use std::sync::Arc;

use prec_kernel_abi::{Cursor, Truncated};
use rustc_hash::FxHashMap;

use super::code::{Code, Line};
use crate::symbols::demangle::demangle;

const MAGIC: u32 = 0x4a69_5444;
/// The header's flag for times that count processor cycles.
const ARCH_TIMESTAMP: u64 = 1;
const RECORD_HEADER_SIZE: u64 = 16;
const CODE_LOAD: u32 = 0;
const CODE_MOVE: u32 = 1;
const DEBUG_INFO: u32 = 2;

#[derive(Default)]
struct Dump {
    code: Vec<Code>,
    /// From the runtime's number for a function to its place in `code`.
    by_number: FxHashMap<u64, usize>,
    /// Lines come before the code that they describe, which they name by its address.
    pending_lines: FxHashMap<u64, Vec<Line>>,
}

/// Gives every whole record, since the runtime may still be writing. `None` if it is no jitdump.
pub(super) fn parse(bytes: &[u8], samples_are_monotonic: bool) -> Option<Vec<Code>> {
    let mut header = Cursor::new(bytes);
    let [magic, _version, header_size, _machine, _padding, _pid] =
        header.read::<[u32; 6]>().ok()?;
    let [_time, flags] = header.read::<[u64; 2]>().ok()?;
    let mut records = Cursor::new(bytes.get(header_size as usize..).filter(|_| magic == MAGIC)?);
    let is_timed = samples_are_monotonic && flags & ARCH_TIMESTAMP == 0;
    let mut dump = Dump::default();
    while dump.read_record(&mut records, is_timed).is_ok() {}
    Some(dump.code)
}

impl Dump {
    fn read_record(&mut self, records: &mut Cursor, is_timed: bool) -> Result<(), Truncated> {
        let ([kind, size], time) = (records.read::<[u32; 2]>()?, records.read::<u64>()?);
        let time = if is_timed { time } else { 0 };
        let size = u64::from(size).checked_sub(RECORD_HEADER_SIZE).ok_or(Truncated)?;
        let mut body = Cursor::new(records.bytes(size)?);
        match kind {
            CODE_LOAD => {
                let [_pid_and_tid, _mapped_at, start, size, number] = body.read::<[u64; 5]>()?;
                let name = demangle(text(&mut body)?).into();
                let lines = self.pending_lines.remove(&start).unwrap_or_default();
                self.by_number.insert(number, self.code.len());
                self.code.push(Code { start, size, time, name, lines });
            }
            CODE_MOVE => {
                let [_pid_and_tid, _mapped_at, _from, start, size, number] =
                    body.read::<[u64; 6]>()?;
                if let Some(&index) = self.by_number.get(&number) {
                    self.code.push(Code { start, size, time, ..self.code[index].clone() });
                }
            }
            DEBUG_INFO => {
                let [start, count] = body.read::<[u64; 2]>()?;
                self.pending_lines
                    .insert(start, lines(&mut body, start, count).unwrap_or_default());
            }
            _ => {}
        }
        Ok(())
    }
}

fn lines(body: &mut Cursor, start: u64, count: u64) -> Result<Vec<Line>, Truncated> {
    const SAME_FILE: &[u8] = b"\xff";
    let mut lines = Vec::new();
    let mut file = Arc::<str>::from("");
    for _ in 0..count {
        let (address, [number, _column]) = (body.read::<u64>()?, body.read::<[u32; 2]>()?);
        let name = text(body)?;
        if name != SAME_FILE && name != file.as_bytes() {
            file = String::from_utf8_lossy(name).into();
        }
        lines.push(Line { offset: address.saturating_sub(start), file: Arc::clone(&file), number });
    }
    lines.sort_by_key(|line| line.offset);
    Ok(lines)
}

fn text<'a>(body: &mut Cursor<'a>) -> Result<&'a [u8], Truncated> {
    let length = body.rest().iter().position(|&byte| byte == 0).ok_or(Truncated)?;
    Ok(&body.bytes(length as u64 + 1)?[..length])
}
