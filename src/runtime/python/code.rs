//! Code objects: their names, and how to tell that one is still the same.

use super::layout::Field::{self, *};
use super::layout::{BYTES_DATA, OBJECT_LENGTH, OBJECT_TYPE, TEXT_STATE, TYPE_NAME};
use super::memory::{Block, Memory};

/// In characters.
const MAX_TEXT: u64 = 4096;
const MAX_LINE_TABLE: u64 = 4 << 20;

pub(super) const MULTIPLIER: i32 = 0x61c8_8647;
/// A stamp covers these addresses, the first line, and the version.
pub(super) const STAMPED: [Field; 4] = [CodeName, CodeQualifiedName, CodeFile, CodeLines];
/// The allocator soon gives the same addresses to other objects. So where there is no version, a
/// stamp covers the length, the hash and the last [`TAIL_WORDS`] of each of these.
pub(super) const CONTENTS: [Field; 3] = [CodeName, CodeFile, CodeLines];
pub(super) const TAIL_WORDS: usize = 3;

pub(super) struct Code {
    pub function: String,
    pub file: String,
    pub first_line: u32,
    pub line_table: Vec<u8>,
}

impl Code {
    /// Gives nothing unless the object with this stamp is still there when all has been read.
    pub fn read(memory: Memory, address: u64, stamp: u64) -> Option<Self> {
        let block = living(memory, address)?;
        let [type_name] = memory.words(block.at(OBJECT_TYPE as usize), TYPE_NAME)?;
        if memory.bytes(type_name, 0, 5)? != b"code\0" || stamp_of(memory, &block)? != stamp {
            return None;
        }
        let table = block.get(CodeLines);
        let [length] = memory.words(table, OBJECT_LENGTH).filter(|it| it[0] <= MAX_LINE_TABLE)?;
        let code = Self {
            function: text(memory, block.get(CodeQualifiedName))?,
            file: text(memory, block.get(CodeFile))?,
            first_line: block.get(CodeFirstLine) as u32,
            line_table: memory.bytes(table, BYTES_DATA, length as usize)?,
        };
        (stamp_at(memory, address)? == stamp).then_some(code)
    }

    /// Whether it is the code that the interpreter puts between a class's caller and `__init__`.
    pub fn is_shim(&self) -> bool {
        self.file == "__init__" && self.function == self.file
    }
}

pub(super) fn stamp_at(memory: Memory, address: u64) -> Option<u64> {
    stamp_of(memory, &living(memory, address)?)
}

/// A freed object keeps its fields, but has 0 or an address in place of its count of references.
fn living(memory: Memory<'_>, address: u64) -> Option<Block<'_>> {
    let block = memory.block(address, memory.layout[CodeLines] + 8)?;
    let count_without_flags = block.at(0) << 16 >> 16;
    (1..=u32::MAX.into()).contains(&count_without_flags).then_some(block)
}

fn stamp_of(memory: Memory, code: &Block) -> Option<u64> {
    let mix = |stamp: u64, word: u64| {
        let product = (stamp ^ word).wrapping_mul(MULTIPLIER as u64);
        product ^ product >> 32
    };
    let number = |field| u64::from(code.get(field) as u32);
    let mut stamp =
        mix(STAMPED.map(|it| code.get(it)).into_iter().fold(0, mix), number(CodeFirstLine));
    if memory.layout[CodeVersion] != 0 {
        return Some(mix(stamp, number(CodeVersion)));
    }
    for field in CONTENTS {
        let object = code.get(field);
        let [length, hash] = memory.words(object, OBJECT_LENGTH)?;
        let data = if let CodeLines = field { BYTES_DATA } else { memory.layout[AsciiText].into() };
        let tail = length.wrapping_add(data - 8 * TAIL_WORDS as u64);
        let tail: [u64; TAIL_WORDS] = memory.words(object, tail)?;
        stamp = [length, hash].into_iter().chain(tail).fold(stamp, mix);
    }
    Some(stamp)
}

fn text(memory: Memory, address: u64) -> Option<String> {
    let head = memory.block(address, TEXT_STATE as u16 + 8)?;
    let (length, state) = (head.at(OBJECT_LENGTH as usize), head.at(TEXT_STATE as usize));
    let (width, is_compact, is_ascii) = (state >> 2 & 7, state & 1 << 5 != 0, state & 1 << 6 != 0);
    if !is_compact || !matches!(width, 1 | 2 | 4) {
        return None;
    }
    let data = memory.layout[if is_ascii { AsciiText } else { OtherText }];
    let bytes = memory.bytes(address, data.into(), (length.min(MAX_TEXT) * width) as usize)?;
    let character = |unit: &[u8]| {
        let number = unit.iter().rfold(0, |number, &byte| number << 8 | u32::from(byte));
        char::from_u32(number).unwrap_or(char::REPLACEMENT_CHARACTER)
    };
    Some(bytes.chunks(width as usize).map(character).collect())
}
