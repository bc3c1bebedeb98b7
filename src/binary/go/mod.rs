//! The table of functions that every Go program carries for its own use, even when stripped.

mod table;
#[cfg(test)]
mod tests;

use object::{Object, ObjectSegment};

pub(crate) use self::table::{Call, Function, Unusable};
use self::table::{Header, Table, word};
use super::bytes::Bytes;
use super::elf::Elf;

/// Which word of the runtime's `moduledata` has the address that functions count from.
const TEXT_WORD: usize = 22;

pub(crate) struct GoTable {
    header: Header,
    bytes: Bytes,
    function_data: Bytes,
}

impl GoTable {
    /// Gives `None` for a file with no Go in it.
    pub fn of(elf: &Elf) -> Option<Result<Self, Unusable>> {
        let (address, bytes) = find(elf)?;
        Some(Header::parse(&bytes).and_then(|mut header| {
            let module = module(elf, address, &header).unwrap_or_default();
            let pointer = |index| word(&module, index * header.word_size, header.word_size);
            let function_data = pointer(header.function_data_word()).and_then(|it| at(elf, it));
            let text = pointer(TEXT_WORD).or(Some(header.text));
            header.text = text.filter(|&text| text != 0).ok_or(Unusable::Unknown)?;
            Ok(Self { header, bytes, function_data: function_data.unwrap_or_default() })
        }))
    }

    #[inline]
    pub fn table(&self) -> Table<'_> {
        Table { header: self.header, bytes: &self.bytes, function_data: &self.function_data }
    }

    pub fn names(&self) -> Bytes {
        self.bytes.share(self.table().names())
    }
}

fn section(elf: &Elf, name: &str) -> Option<(u64, Bytes)> {
    elf.has_section(name).then(|| Some((elf.addresses_of(name)?.start, elf.section(name)?)))?
}

/// The table's address, and the bytes from there on.
fn find(elf: &Elf) -> Option<(u64, Bytes)> {
    // A C linker merges the table of a position-independent file into other data.
    let merged = || {
        let (address, data) =
            elf.has_section(".go.buildinfo").then(|| section(elf, ".data.rel.ro"))??;
        let is_header = |&at: &usize| Header::parse(&data[at..]).err() != Some(Unusable::Unknown);
        let offset = (0..data.len()).step_by(8).find(is_header)?;
        Some((address.checked_add(offset as u64)?, data.share(&data[offset..])))
    };
    section(elf, ".gopclntab").or_else(|| section(elf, ".data.rel.ro.gopclntab")).or_else(merged)
}

/// The runtime's `moduledata`, which starts with the addresses of the table and of its names.
fn module(elf: &Elf, table: u64, header: &Header) -> Option<Bytes> {
    let (size, names) = (header.word_size, table.checked_add(header.names as u64)?);
    [".go.module", ".noptrdata"].into_iter().find_map(|name| {
        let (_, data) = section(elf, name)?;
        let offset = (0..data.len()).step_by(size).find(|&at| {
            word(&data, at, size) == Some(table) && word(&data, at + size, size) == Some(names)
        })?;
        Some(data.share(&data[offset..]))
    })
}

/// The bytes from an address to the end of its segment.
fn at(elf: &Elf, address: u64) -> Option<Bytes> {
    elf.parse()?.segments().find_map(|segment| {
        let rest = segment.data().ok()?.get(address.checked_sub(segment.address())? as usize..)?;
        (!rest.is_empty()).then(|| elf.bytes.share(rest))
    })
}
