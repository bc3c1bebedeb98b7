//! An ELF file that has nothing but symbols, which is how perf can be given any names.

use prec_kernel_abi::side_band::BuildId;
use zerocopy::IntoBytes;

const HEADER_SIZE: u64 = 64;
const SEGMENT_SIZE: u64 = 56;
const SECTION_NAMES: &[u8] = b"\0.text\0.symtab\0.strtab\0.note.gnu.build-id\0";
const SECTIONS: u16 = 5;

/// `symbols` are functions, each with its offset in the mapped file and its size.
pub(super) fn symbol_file(
    symbols: &[(u64, u64, &str)],
    id: Option<BuildId>,
    machine: u16,
) -> Vec<u8> {
    /// A global function, and then the number of its section.
    const IN_TEXT: u64 = 0x12 << 32 | 1 << 48;
    let (mut table, mut strings) = (vec![0u64; 3], SECTION_NAMES.to_vec());
    for &(start, size, name) in symbols {
        table.extend([strings.len() as u64 | IN_TEXT, start, size]);
        strings.extend(name.bytes().chain([0]));
    }
    let mut note = Vec::new();
    if let Some(id) = id.as_ref().map(BuildId::as_bytes) {
        note = [[4, id.len() as u32, 3].as_bytes(), b"GNU\0", id].concat();
    }
    let extent = symbols.iter().map(|it| it.0.saturating_add(it.1)).max().unwrap_or(0);

    let mut contents = Vec::new();
    let [table, strings, note] = [table.as_bytes(), &strings, &note].map(|bytes| {
        let offset = HEADER_SIZE + SEGMENT_SIZE + contents.len() as u64;
        contents.extend_from_slice(bytes);
        contents.resize(contents.len().next_multiple_of(8), 0);
        (offset, bytes.len() as u64)
    });
    let mut file = b"\x7fELF\x02\x01\x01\0\0\0\0\0\0\0\0\0".to_vec();
    // A shared object, with one segment that puts each offset at the same address.
    file.extend([3, machine, 1, 0].as_bytes());
    file.extend([0, HEADER_SIZE, HEADER_SIZE + SEGMENT_SIZE + contents.len() as u64].as_bytes());
    file.extend([0, 0, HEADER_SIZE as u16, SEGMENT_SIZE as u16, 1, 64, SECTIONS, 3].as_bytes());
    file.extend([1 | 5 << 32, 0, 0, 0, 0, extent, 1u64].as_bytes());
    file.extend(contents);
    // The name, type, flags, place, link and information, and the size of an entry.
    let sections: [(u64, u64, u64, _, u64, u64); SECTIONS as usize] = [
        (0, 0, 0, (0, 0), 0, 0),
        (1, 8, 6, (0, extent), 0, 0),
        (7, 2, 0, table, 3 | 1 << 32, 24),
        (15, 3, 0, strings, 0, 0),
        (23, 7, 0, note, 0, 0),
    ];
    for (name, kind, flags, (offset, size), link, entry) in sections {
        file.extend([name | kind << 32, flags, 0, offset, size, link, 4, entry].as_bytes());
    }
    file
}
