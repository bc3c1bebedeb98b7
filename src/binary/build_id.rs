//! Reading a build id without reading the file that it is in.

use std::fs::File;

use object::elf::{ELF_NOTE_GNU, FileHeader32, FileHeader64, NT_GNU_BUILD_ID};
use object::read::ReadCache;
use object::read::elf::{FileHeader, NoteIterator, ProgramHeader};
use object::{LittleEndian, ReadRef};
use prec_kernel_abi::side_band::BuildId;

type Elf32 = FileHeader32<LittleEndian>;
type Elf64 = FileHeader64<LittleEndian>;

/// The build id of a program or shared library, found through its segments as the kernel does.
pub(crate) fn of_file(file: &File) -> Option<BuildId> {
    let data = &ReadCache::new(file);
    in_segments::<Elf64>(data).or_else(|| in_segments::<Elf32>(data))
}

/// The build id among bare notes, as sysfs has them for the kernel and its modules.
pub(crate) fn in_notes(notes: &[u8]) -> Option<BuildId> {
    find(NoteIterator::<Elf64>::new(LittleEndian, 4, notes).ok()?)
}

fn in_segments<'a, Elf: FileHeader<Endian = LittleEndian>>(
    data: impl ReadRef<'a>,
) -> Option<BuildId> {
    const MAX_NOTES_SIZE: u64 = 1 << 20;
    let segments = Elf::parse(data).ok()?.program_headers(LittleEndian, data).ok()?;
    let small =
        segments.iter().filter(|segment| segment.p_filesz(LittleEndian).into() <= MAX_NOTES_SIZE);
    small.filter_map(|segment| segment.notes(LittleEndian, data).ok()?).find_map(find)
}

fn find<Elf: FileHeader<Endian = LittleEndian>>(mut notes: NoteIterator<Elf>) -> Option<BuildId> {
    while let Some(note) = notes.next().ok()? {
        if note.name() == ELF_NOTE_GNU && note.n_type(LittleEndian) == NT_GNU_BUILD_ID {
            return BuildId::new(note.desc());
        }
    }
    None
}
