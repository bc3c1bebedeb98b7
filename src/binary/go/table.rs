//! The format of `.gopclntab` since Go 1.18, which `runtime/symtab.go` defines.

use std::ffi::CStr;
use std::ops::Range;

/// The last three bytes of the header's first word, in every version.
const MAGIC_END: [u8; 3] = [0xff; 3];
const GO_1_2: u8 = 0xfb;
const GO_1_16: u8 = 0xfa;
const GO_1_18: u8 = 0xf0;
const GO_1_20: u8 = 0xf1;
/// Far more than the compiler inlines into each other.
const MAX_INLINED: usize = 128;
/// The steps in one function's table. The largest real functions have a tenth of this.
const MAX_STEPS: usize = 1 << 20;
const MAX_NAME: usize = 1 << 16;

/// Why a table cannot be read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Unusable {
    Old,
    /// It is damaged, or of a later format.
    Unknown,
}

/// Where the parts of a table are, as offsets in it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Header {
    /// From Go 1.20 on.
    has_start_lines: bool,
    instruction_size: u8,
    pub(super) word_size: usize,
    count: usize,
    /// The address that functions count from. It is zero where only the module has it.
    pub(super) text: u64,
    pub(super) names: usize,
    units: usize,
    files: usize,
    values: usize,
    functions: usize,
}

#[derive(Clone, Copy)]
pub(crate) struct Table<'a> {
    pub(super) header: Header,
    pub(super) bytes: &'a [u8],
    /// What starts at the symbol `go:func.*`. It has the trees of inlined calls.
    pub(super) function_data: &'a [u8],
}

pub(crate) struct Function<'a> {
    table: Table<'a>,
    /// Starts with its `_func`.
    record: &'a [u8],
    pub addresses: Range<u64>,
}

/// A place in the source.
#[derive(Debug)]
pub(crate) struct Call<'a> {
    /// `None` in the function itself.
    pub inlined: Option<&'a [u8]>,
    pub file: Option<&'a [u8]>,
    pub line: Option<u32>,
}

pub(super) fn word(bytes: &[u8], offset: usize, size: usize) -> Option<u64> {
    let bytes = bytes.get(offset..)?.get(..size)?;
    Some(bytes.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte)))
}

fn field(bytes: &[u8], offset: usize) -> Option<usize> {
    Some(u32::from_le_bytes(*bytes.get(offset..)?.first_chunk()?) as usize)
}

fn text(bytes: &[u8], offset: usize) -> Option<&[u8]> {
    let rest = bytes.get(offset..)?;
    Some(CStr::from_bytes_until_nul(&rest[..rest.len().min(MAX_NAME)]).ok()?.to_bytes())
}

fn varint(bytes: &mut &[u8]) -> Option<u32> {
    let length = 1 + bytes.iter().take(5).position(|&byte| byte < 0x80)?;
    let digits = bytes.split_off(..length)?;
    Some(digits.iter().rev().fold(0, |value, byte| value << 7 | u32::from(byte & 0x7f)))
}

impl Header {
    pub fn parse(bytes: &[u8]) -> Result<Self, Unusable> {
        let Some(&[version, a, b, c, 0, 0, instruction_size @ (1 | 2 | 4), size @ (4 | 8)]) =
            bytes.first_chunk()
        else {
            return Err(Unusable::Unknown);
        };
        match (version, [a, b, c]) {
            (GO_1_18 | GO_1_20, MAGIC_END) => {}
            (GO_1_2 | GO_1_16, MAGIC_END) => return Err(Unusable::Old),
            _ => return Err(Unusable::Unknown),
        }
        let word_size = usize::from(size);
        let word = |index| word(bytes, 8 + index * word_size, word_size);
        let within = |index| word(index).map(|it| it as usize).filter(|&it| it < bytes.len());
        let read = || {
            Some(Self {
                has_start_lines: version == GO_1_20,
                instruction_size,
                word_size,
                count: within(0)?,
                text: word(2)?,
                names: within(3)?,
                units: within(4)?,
                files: within(5)?,
                values: within(6)?,
                functions: within(7)?,
            })
        };
        let fits = |it: &Self| {
            [it.names, it.units, it.files, it.values, it.functions].is_sorted()
                && it.functions + 8 * it.count + 4 <= bytes.len()
        };
        read().filter(fits).ok_or(Unusable::Unknown)
    }

    /// Which word of the runtime's `moduledata` has the address of `go:func.*`.
    pub(super) fn function_data_word(&self) -> usize {
        if self.has_start_lines { 40 } else { 38 }
    }
}

impl<'a> Table<'a> {
    /// Texts that each end with a NUL.
    pub fn names(self) -> &'a [u8] {
        &self.bytes[self.header.names..self.header.units]
    }

    pub fn functions(self) -> impl Iterator<Item = Function<'a>> {
        (0..self.header.count).filter_map(move |index| self.function(index))
    }

    pub fn function_at(self, address: u64) -> Option<Function<'a>> {
        let offset = u32::try_from(address.checked_sub(self.header.text)?).ok()?;
        let entries = &self.bytes[self.header.functions..].as_chunks::<8>().0[..self.header.count];
        let after = entries.partition_point(|it| field(it, 0) <= Some(offset as usize));
        self.function(after.checked_sub(1)?).filter(|it| it.addresses.contains(&address))
    }

    fn function(self, index: usize) -> Option<Function<'a>> {
        let entries = &self.bytes[self.header.functions..];
        let address = |index| self.header.text.checked_add(field(entries, 8 * index)? as u64);
        let addresses = address(index)?..address(index + 1)?;
        let record = entries.get(field(entries, 8 * index + 4)?..)?;
        (!addresses.is_empty()).then_some(Function { table: self, record, addresses })
    }
}

/// The offsets of the fields of `_func`.
const NAME: usize = 4;
const FRAME_SIZES: usize = 16;
const FILES: usize = 20;
const LINES: usize = 24;
const TABLE_COUNT: usize = 28;
const UNIT: usize = 32;

impl<'a> Function<'a> {
    /// In [`Table::names`].
    pub fn name_offset(&self) -> Option<u32> {
        field(self.record, NAME).map(|offset| offset as u32)
    }

    pub fn name(&self) -> Option<&'a [u8]> {
        text(self.table.names(), field(self.record, NAME)?)
    }

    /// Whether it is the outermost function of its stack.
    pub fn is_outermost(&self) -> bool {
        self.has_flag(1)
    }

    /// Whether it sets the stack pointer in ways that its frame sizes do not tell.
    pub fn switches_stacks(&self) -> bool {
        self.has_flag(2)
    }

    /// How far the stack pointer is below its value at the entry, and the addresses with the same.
    pub fn frame_size(&self, address: u64) -> Option<(u32, Range<u64>)> {
        self.value(FRAME_SIZES, address)
    }

    /// Whether it has a frame at any address.
    pub fn has_frame(&self) -> bool {
        self.steps(FRAME_SIZES).is_some_and(|mut steps| steps.any(|(size, _)| size > 0))
    }

    /// The inlined calls at an address, innermost first, and then the place in this function.
    pub fn calls(&self, mut address: u64) -> Option<Vec<Call<'a>>> {
        let (size, name, parent) =
            if self.table.header.has_start_lines { (16, 4, 8) } else { (20, 12, 16) };
        let (mut calls, mut limit) = (Vec::new(), u32::MAX);
        while calls.len() < MAX_INLINED {
            let (file, line) = (self.file(address), self.value(LINES, address).map(|it| it.0));
            let Some(index) = self.inlined_index(address) else {
                calls.push(Call { inlined: None, file, line });
                return Some(calls);
            };
            let call = self.inlined_tree()?.get(index as usize * size..)?;
            let (names, name) = (self.table.names(), field(call, name)?);
            address = self.addresses.start.checked_add(field(call, parent)? as u64)?;
            // A caller comes before its callee. Other bytes than a tree seldom pass all this.
            let starts_name = name == 0 || names.get(name - 1) == Some(&0);
            if index >= limit || !starts_name || !self.addresses.contains(&address) {
                break;
            }
            limit = index;
            calls.push(Call { inlined: Some(text(names, name)?), file, line });
        }
        None
    }

    /// Its last four bytes are a kind, flags, padding and the number of its data.
    fn fixed_size(&self) -> usize {
        if self.table.header.has_start_lines { 44 } else { 40 }
    }

    fn has_flag(&self, flag: u8) -> bool {
        self.record.get(self.fixed_size() - 3).is_some_and(|flags| flags & flag != 0)
    }

    fn file(&self, address: u64) -> Option<&'a [u8]> {
        let Table { header, bytes, .. } = self.table;
        let index = field(self.record, UNIT)? + self.value(FILES, address)?.0 as usize;
        let offset = field(&bytes[header.units..header.files], 4 * index)?;
        text(&bytes[header.files..header.values], offset)
    }

    fn inlined_index(&self, address: u64) -> Option<u32> {
        const INDEX: usize = 2;
        field(self.record, TABLE_COUNT).filter(|&count| count > INDEX)?;
        Some(self.value(self.fixed_size() + 4 * INDEX, address)?.0)
    }

    fn inlined_tree(&self) -> Option<&'a [u8]> {
        const INDEX: usize = 3;
        self.record.get(self.fixed_size() - 1).filter(|&&count| usize::from(count) > INDEX)?;
        let place = self.fixed_size() + 4 * (field(self.record, TABLE_COUNT)? + INDEX);
        self.table.function_data.get(field(self.record, place)?..)
    }

    /// A negative value stands for none.
    fn value(&self, table: usize, address: u64) -> Option<(u32, Range<u64>)> {
        let (value, addresses) = self.steps(table)?.find(|(_, it)| it.contains(&address))?;
        Some((value.try_into().ok()?, addresses))
    }

    /// The values of the table that a field names, each with the addresses that it holds for.
    fn steps(&self, table: usize) -> Option<impl Iterator<Item = (i32, Range<u64>)>> {
        let Table { header, bytes, .. } = self.table;
        let offset = field(self.record, table).filter(|&offset| offset != 0)?;
        let mut rest = bytes[header.values..header.functions].get(offset..)?;
        let (mut value, mut start, addresses) = (-1_i32, self.addresses.start, &self.addresses);
        let step = move || {
            let change = varint(&mut rest).filter(|&it| it != 0 || start == addresses.start)?;
            value = value.wrapping_add(((change & 1).wrapping_neg() ^ change >> 1) as i32);
            let length = u64::from(varint(&mut rest)?) * u64::from(header.instruction_size);
            let end = start.checked_add(length).filter(|&end| end <= addresses.end)?;
            Some((value, std::mem::replace(&mut start, end)..end))
        };
        Some(std::iter::from_fn(step).take(MAX_STEPS))
    }
}
