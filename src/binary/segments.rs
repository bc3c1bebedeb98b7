//! What the program headers still tell of a file that has no section headers.

use object::read::elf::{Dyn, ElfFile, FileHeader, GnuHashTable, HashTable, ProgramHeader};
use object::{Endianness, Object, ObjectSegment, elf};

/// The address and contents of what was the section `name`, for those that a running program needs.
pub(super) fn section<'a>(file: &object::File<'a>, name: &str) -> Option<(u64, &'a [u8])> {
    match file {
        _ if file.sections().next().is_some() => None,
        object::File::Elf32(file) => find(file, name),
        object::File::Elf64(file) => find(file, name),
        _ => None,
    }
}

fn find<'a, Header: FileHeader<Endian = Endianness>>(
    file: &ElfFile<'a, Header>,
    name: &str,
) -> Option<(u64, &'a [u8])> {
    let (endian, segments) = (file.endian(), file.elf_program_headers());
    let dynamic = |tag| {
        let entries = segments.iter().find_map(|it| it.dynamic(endian, file.data()).ok()?)?;
        Some(entries.iter().find(|entry| entry.tag(endian) == tag)?.val(endian))
    };
    let rest_from = |address: u64| {
        file.segments().find_map(|segment| {
            let rest = segment.data().ok()?.get(address.checked_sub(segment.address())? as usize..);
            rest.filter(|rest| !rest.is_empty())
        })
    };
    let sized = |address, size| Some((address, rest_from(address)?.get(..size as usize)?));
    match name {
        ".eh_frame_hdr" => {
            let segment = segments.iter().find(|it| it.p_type(endian) == elf::PT_GNU_EH_FRAME)?;
            sized(segment.p_vaddr(endian).into(), segment.p_filesz(endian).into())
        }
        // Nothing tells its size, but its last entry marks its end.
        ".eh_frame" => {
            let (address, header) = find(file, ".eh_frame_hdr")?;
            let bases = gimli::BaseAddresses::default().set_eh_frame_hdr(address);
            let header = gimli::EhFrameHdr::new(header, gimli::LittleEndian);
            let header = header.parse(&bases, size_of::<Header::Word>() as u8).ok()?;
            let start = header.eh_frame_ptr().direct().ok()?;
            Some((start, rest_from(start)?))
        }
        ".dynsym" => {
            let by_hash = || {
                let table = rest_from(dynamic(elf::DT_HASH)?)?;
                Some(HashTable::<Header>::parse(endian, table).ok()?.symbol_table_length())
            };
            let by_gnu_hash = || {
                let table = rest_from(dynamic(elf::DT_GNU_HASH)?)?;
                GnuHashTable::<Header>::parse(endian, table).ok()?.symbol_table_length(endian)
            };
            let count = u64::from(by_hash().or_else(by_gnu_hash)?);
            sized(dynamic(elf::DT_SYMTAB)?, count * size_of::<Header::Sym>() as u64)
        }
        ".dynstr" => sized(dynamic(elf::DT_STRTAB)?, dynamic(elf::DT_STRSZ)?),
        ".init_array" => sized(dynamic(elf::DT_INIT_ARRAY)?, dynamic(elf::DT_INIT_ARRAYSZ)?),
        _ => None,
    }
}
