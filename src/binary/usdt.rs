//! The static probes that a binary describes in SystemTap's notes.

use object::read::elf::NoteIterator;
use object::{Endianness, elf};

use super::elf::Elf;

/// One place where a probe fires.
#[derive(Debug)]
pub(crate) struct UsdtNote {
    /// `PROVIDER:NAME`.
    pub name: String,
    pub address: u64,
    pub semaphore: Option<u64>,
}

/// Those of a 64-bit file, up to the first that is damaged.
pub(crate) fn notes(elf: &Elf) -> Vec<UsdtNote> {
    let Some(section) = elf.section(".note.stapsdt") else { return Vec::new() };
    let base = elf.addresses_of(".stapsdt.base").map(|it| it.start);
    let notes = NoteIterator::<elf::FileHeader64<Endianness>>::new(Endianness::Little, 4, &section);
    let notes = notes.into_iter().flatten().map_while(Result::ok);
    notes
        .filter(|note| note.name() == b"stapsdt")
        .filter_map(|it| decode(it.desc(), base))
        .collect()
}

fn decode(note: &[u8], base: Option<u64>) -> Option<UsdtNote> {
    let (words, texts) = note.split_at_checked(24)?;
    let [address, linked_base, semaphore] =
        [0, 1, 2].map(|index| u64::from_le_bytes(words.as_chunks().0[index]));
    // A tool that moves a linked file leaves the notes as they were.
    let moved =
        |address: u64| address.wrapping_add(base.map_or(0, |it| it.wrapping_sub(linked_base)));
    let mut texts = texts.split(|&byte| byte == 0).map(String::from_utf8_lossy);
    let name = format!("{}:{}", texts.next()?, texts.next()?);
    // The linker leaves a zero for code that it has dropped.
    (address != 0).then(|| UsdtNote {
        name,
        address: moved(address),
        semaphore: (semaphore != 0).then(|| moved(semaphore)),
    })
}
