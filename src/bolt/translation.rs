//! From addresses in a binary that BOLT wrote, back to places in the original's functions.
//!
//! `--enable-bat` leaves a note with a table for the main parts of functions, and one for the cold
//! parts that were split off. `bolt/docs/BAT.md` in LLVM describes it.

use gimli::{EndianSlice, LittleEndian, Reader};

use crate::binary::elf::Elf;

pub(super) const SECTION: &str = ".note.bolt_bat";
const HASH_SIZE: usize = 8;

type Input<'a> = EndianSlice<'a, LittleEndian>;

/// A function, or a piece of one.
struct Part {
    start: u64,
    /// Where the function's main part starts.
    owner: u64,
    /// The addresses of blocks and branches in order, each with its offset in the original.
    marks: Vec<(u64, u64)>,
}

/// Sorted by address.
pub(super) struct Translation(Vec<Part>);

impl Translation {
    /// `None` if there is no such note, or it is not in the layout of LLVM 19 and later.
    pub fn of(elf: &Elf) -> Option<Self> {
        let note = elf.section(SECTION)?;
        let input = &mut Input::new(&note, LittleEndian);
        let (name_size, size) = (input.read_u32().ok()?, input.read_u32().ok()?);
        input.skip(4 + (name_size as usize).next_multiple_of(4)).ok()?;
        let input = &mut input.split(size as usize).ok()?;
        let mut tables = Tables { input, address: 0, parts: Vec::new() };
        tables.read().ok().filter(|()| tables.input.is_empty())?;
        tables.parts.sort_by_key(|part| part.start);
        Some(Self(tables.parts))
    }

    /// For an offset in the symbol that begins at `start`: where its function begins now, and
    /// its offset in the original function.
    pub fn translate(&self, start: u64, offset: u64) -> (u64, u64) {
        let Ok(index) = self.0.binary_search_by_key(&start, |part| part.start) else {
            return (start, offset);
        };
        let address = start + offset;
        let Part { owner, marks, .. } = &self.0[index];
        let before = &marks[..marks.partition_point(|&(at, _)| at <= address)];
        let (at, original) = before.last().copied().unwrap_or((start, 0));
        (*owner, original.wrapping_add(address - at))
    }
}

struct Tables<'a, 'b> {
    input: &'a mut Input<'b>,
    /// Each address is stored as its distance from the one before.
    address: u64,
    parts: Vec<Part>,
}

impl Tables<'_, '_> {
    fn read(&mut self) -> gimli::Result<()> {
        for _ in 0..self.input.read_uleb128()? {
            let start = self.next_address()?;
            self.input.skip(HASH_SIZE)?;
            let (_blocks, entry_points) = (self.input.read_uleb128()?, self.input.read_uleb128()?);
            let marks = self.marks(start, 0)?;
            (0..entry_points).try_for_each(|_| self.input.skip_leb128())?;
            self.parts.push(Part { start, owner: start, marks });
        }
        let mut index = 0_u64;
        for _ in 0..self.input.read_uleb128()? {
            let start = self.next_address()?;
            index = index.wrapping_add(self.input.read_uleb128()?);
            let owner =
                self.parts.get(index as usize).ok_or(gimli::Error::BadUnsignedLeb128)?.start;
            let skew = self.input.read_uleb128()?;
            let marks = self.marks(start, skew)?;
            self.parts.push(Part { start, owner, marks });
        }
        Ok(())
    }

    fn marks(&mut self, start: u64, skew: u64) -> gimli::Result<Vec<(u64, u64)>> {
        // The first few are as far from the start as they were, and only say what they are.
        let (count, unmoved) = (self.input.read_uleb128()?, self.input.read_uleb128()?);
        let kinds = self.input.split(unmoved.div_ceil(8) as usize)?;
        // Twice the original offset, plus one for a branch.
        let mut value = 0_u64;
        let mut marks = Vec::new();
        for index in 0..count {
            let address = self.next_address()?;
            value = if index < unmoved {
                let is_branch = kinds[index as usize / 8] >> (index % 8) & 1;
                address.wrapping_sub(start).wrapping_add(skew) << 1 | u64::from(is_branch)
            } else {
                value.wrapping_add_signed(self.input.read_sleb128()?)
            };
            if value & 1 == 0 {
                self.input.skip(HASH_SIZE)?;
                self.input.skip_leb128()?;
            }
            marks.push((address, value >> 1));
        }
        Ok(marks)
    }

    fn next_address(&mut self) -> gimli::Result<u64> {
        self.address = self.address.wrapping_add(self.input.read_uleb128()?);
        Ok(self.address)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn any_tables_take_no_more_room_than_their_bytes(
            bytes in prop::collection::vec(prop_oneof![9 => 0..3u8, 1 => any::<u8>()], 0..120),
        ) {
            let input = &mut Input::new(&bytes, LittleEndian);
            let mut tables = Tables { input, address: 0, parts: Vec::new() };
            let _ = tables.read();
            let mut parts = tables.parts;
            prop_assert!(parts.iter().map(|part| 1 + part.marks.len()).sum::<usize>() <= bytes.len());
            parts.sort_by_key(|part| part.start);
            let translation = Translation(parts);
            for part in &translation.0 {
                let (owner, _) = translation.translate(part.start, 1);
                prop_assert!(translation.0.iter().any(|part| part.start == owner));
            }
        }
    }
}
