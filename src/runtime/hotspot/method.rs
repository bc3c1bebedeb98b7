//! A Java method's name, file and lines.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::layout::Layout;
use super::memory::{Memory, Stream};
use crate::process::Language;
use crate::runtime::frame::Frame;

const HAS_LINES: u64 = 1;
/// A method has less than 64 KiB of bytecode, and a line's entry seldom takes more than a byte.
const MAX_LINE_BYTES: u64 = 128 << 10;
const MAX_NAME: u64 = 1024;

pub(super) struct Method {
    /// `java.util.HashMap.put`
    name: String,
    /// `java/util/HashMap.java`
    file: String,
    /// It is empty for a native method.
    pub bytecode: Range<u64>,
    /// The index of each line's first bytecode, in order, and its number.
    lines: Vec<(u32, u32)>,
    /// By line.
    frames: FxHashMap<u32, Frame>,
}

impl Method {
    pub fn read(memory: &impl Memory, layout: &Layout, address: u64) -> Option<Self> {
        let at = &layout.offsets;
        let fixed_part = memory.word(address, at.const_method)?;
        let header = memory.bytes(fixed_part, at.const_method_size)?;
        let pool = header.word(0, at.constants)?;
        let pool_header = memory.bytes(pool, at.pool_size)?;
        let symbol = |address: u64| {
            let length = memory.number(address, at.symbol_length, 2).filter(|&it| it > 0)?;
            let bytes = memory.bytes(address.wrapping_add(at.symbol_body), length.min(MAX_NAME))?;
            // The JVM's form of UTF-8 has no zero bytes, so this is freed or other memory.
            (!bytes.contains(&0)).then(|| String::from_utf8_lossy(&bytes).into_owned())
        };
        let constant = |index: u64| symbol(memory.word(pool, at.pool_size + 8 * index)?);

        let class = symbol(memory.word(pool_header.word(0, at.pool_holder)?, at.class_name)?)?;
        // A hidden class, such as a lambda's, ends in an address that differs from run to run.
        let class = class.rsplit_once("+0x").map_or(&*class, |it| it.0);
        let own_name = constant(header.number(0, at.name_index, 2)?)?;
        let package = &class[..class.rfind('/').map_or(0, |slash| slash + 1)];
        let file = match pool_header.number(0, at.file_index, 2)? {
            // The small pool of a method handle's intrinsic has the index of another.
            index if index == 0 || index >= pool_header.number(0, at.pool_length, 4)? => {
                String::new()
            }
            index => format!("{package}{}", constant(index)?),
        };

        let start = fixed_part.checked_add(at.const_method_size)?;
        let bytecode = start..start.checked_add(header.number(0, at.bytecode_size, 2)?)?;
        let size = 8 * header.number(0, at.const_method_words, 4)?;
        let rest = size.checked_sub(bytecode.end - fixed_part)?.min(MAX_LINE_BYTES);
        let lines = match header.number(0, at.method_flags, 2)? & HAS_LINES {
            0 => Vec::new(),
            _ => lines(&memory.bytes(bytecode.end, rest)?, layout.stream_bias)?,
        };
        let name = format!("{}.{own_name}", class.replace('/', "."));
        Some(Self { name, file, bytecode, lines, frames: FxHashMap::default() })
    }

    pub fn is_same(&self, other: &Self) -> bool {
        (&self.name, &self.bytecode, &self.lines) == (&other.name, &other.bytecode, &other.lines)
    }

    /// The frame at the bytecode with this index.
    pub fn frame(&mut self, index: Option<u32>) -> Frame {
        let earlier = index.map_or(0, |index| self.lines.partition_point(|it| it.0 <= index));
        let line = self.lines[..earlier].last().map_or(0, |it| it.1);
        let new = || Frame::new(Language::Java, &self.name, &self.file, line);
        self.frames.entry(line).or_insert_with(new).clone()
    }

    /// About the bytes that it takes, with a few frames.
    pub fn weight(&self) -> usize {
        512 + 4 * (self.name.len() + self.file.len()) + 16 * self.lines.len()
    }
}

/// An entry adds to the index and the line of the one before: both in one byte, or after 0xff.
fn lines(bytes: &[u8], bias: u8) -> Option<Vec<(u32, u32)>> {
    let (mut stream, mut lines) = (Stream { bytes, bias }, Vec::<(u32, u32)>::new());
    loop {
        let step = match stream.byte()? {
            0 => break,
            0xff => (stream.signed()?, stream.signed()?),
            both => (u32::from(both >> 3), u32::from(both & 7)),
        };
        let (index, line) = lines.last().copied().unwrap_or_default();
        lines.push((index.wrapping_add(step.0), line.wrapping_add(step.1)));
    }
    lines.sort_by_key(|it| it.0);
    Some(lines)
}
