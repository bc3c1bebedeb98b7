//! Names for the stubs through which a file calls other files.
//!
//! Linkers order and size stubs in their own ways, so each is decoded to find the slot of the
//! global offset table that it jumps through, and named by that slot's relocation.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::OnceLock;

use object::{
    Architecture, Object, ObjectSection, ObjectSymbol, ObjectSymbolTable, RelocationTarget,
};
use rustc_hash::FxHashMap;

use super::list::SymbolList;
use super::table::Function;
use crate::binary::elf::Elf;

const SECTIONS: [&str; 4] = [".plt", ".plt.sec", ".plt.got", ".iplt"];
/// The size of a stub, unless the next starts sooner.
const STUB_SIZE: u64 = 16;

struct Stub {
    start: u64,
    name: String,
}

pub(super) struct Plt {
    ranges: Vec<Range<u64>>,
    /// Decoded when one is first hit: a large library has many relocations to go through.
    stubs: OnceLock<Vec<Stub>>,
    /// What fills each slot of the global offset table.
    slots: OnceLock<FxHashMap<u64, (RelocationTarget, i64)>>,
}

impl Plt {
    pub fn of(elf: &Elf) -> Self {
        let range = |section: object::Section| {
            section.address()..section.address().saturating_add(section.size())
        };
        let ranges = elf.parse().map(|file| sections(&file).map(range).collect());
        Self { ranges: ranges.unwrap_or_default(), stubs: OnceLock::new(), slots: OnceLock::new() }
    }

    pub fn holds(&self, address: u64) -> bool {
        self.ranges.iter().any(|range| range.contains(&address))
    }

    pub fn find(&self, address: u64, elf: &Elf, symbols: &SymbolList) -> Option<Function<'_>> {
        self.holds(address).then_some(())?;
        let stubs = self.stubs.get_or_init(|| decode(elf, symbols).unwrap_or_default());
        let stub = stubs[..stubs.partition_point(|stub| stub.start <= address)].last()?;
        (address - stub.start < STUB_SIZE)
            .then_some(Function { name: &stub.name, start: stub.start })
    }

    /// The addresses of the stub that holds `address`.
    pub fn extent(&self, address: u64, elf: &Elf, symbols: &SymbolList) -> Option<Range<u64>> {
        let start_at = |address| self.find(address, elf, symbols).map(|stub| stub.start);
        let start = start_at(address)?;
        Some(start..(address..).find(|&later| start_at(later) != Some(start))?)
    }

    /// The function that a call through a slot of the global offset table reaches, with no stub.
    pub fn callee(&self, slot: u64, elf: &Elf, symbols: &SymbolList) -> Option<String> {
        let file = elf.parse()?;
        let table = file.section_by_name(".got")?;
        let holds = |slot: u64| slot.wrapping_sub(table.address()) < table.size();
        holds(slot).then_some(())?;
        let slots = self.slots.get_or_init(|| {
            let all = file.dynamic_relocations().into_iter().flatten().filter(|it| holds(it.0));
            all.map(|(slot, it)| (slot, (it.target(), it.addend()))).collect()
        });
        let (target, addend) = slots.get(&slot).copied().or_else(|| {
            let value = table.data_range(slot, 8).ok()??.try_into().ok()?;
            Some((RelocationTarget::Absolute, i64::from_le_bytes(value)))
        })?;
        target_name(&file, target, addend, symbols).filter(|it| !it.is_empty()).map(Cow::into_owned)
    }
}

fn sections<'a, 'b>(file: &'b object::File<'a>) -> impl Iterator<Item = object::Section<'a, 'b>> {
    SECTIONS.iter().filter_map(|name| file.section_by_name(name))
}

fn decode(elf: &Elf, symbols: &SymbolList) -> Option<Vec<Stub>> {
    let file = elf.parse()?;
    let mut starts = FxHashMap::default();
    for section in sections(&file) {
        let code = section.data().ok()?;
        let mut offset = 0;
        while let Some(rest) = code.get(offset..) {
            let start = section.address().wrapping_add(offset as u64);
            let (slot, step) = match file.architecture() {
                Architecture::X86_64 => (x86_64_slot(rest, start), 8),
                Architecture::Aarch64 => (aarch64_slot(rest, start), 4),
                Architecture::Arm => (arm_slot(rest, start), 4),
                Architecture::I386 => (i386_slot(rest, &file), 8),
                _ => return None,
            };
            if let Some(slot) = slot {
                starts.entry(slot).or_insert(start);
            }
            offset += step;
        }
    }
    let stub = |(slot, relocation): (u64, object::Relocation)| {
        let start = *starts.get(&slot)?;
        let name = target_name(&file, relocation.target(), relocation.addend(), symbols)?;
        Some(Stub { start, name: format!("{name}@plt") })
    };
    let mut stubs: Vec<_> = file.dynamic_relocations()?.filter_map(stub).collect();
    stubs.sort_by_key(|stub| stub.start);
    Some(stubs)
}

fn target_name<'a>(
    file: &object::File<'a>,
    target: RelocationTarget,
    addend: i64,
    symbols: &'a SymbolList,
) -> Option<Cow<'a, str>> {
    Some(match target {
        RelocationTarget::Symbol(index) => {
            let symbol = file.dynamic_symbol_table()?.symbol_by_index(index).ok()?;
            symbols.spell(symbol.name_bytes().ok()?)
        }
        // The slot is filled by a function of this file, such as libc's indirect `strlen`.
        _ => symbols.find(addend.cast_unsigned()).map_or("", |function| function.name).into(),
    })
}

/// `[endbr64] [mov $INDEX, %r11d] [bnd] jmp *SLOT(%rip)`
fn x86_64_slot(code: &[u8], start: u64) -> Option<u64> {
    let rest = code.strip_prefix(&[0xf3, 0x0f, 0x1e, 0xfa]).unwrap_or(code);
    let rest = if rest.starts_with(&[0x41, 0xbb]) { rest.get(6..)? } else { rest };
    let rest = rest.strip_prefix(&[0xf2]).unwrap_or(rest);
    let (distance, rest) = rest.strip_prefix(&[0xff, 0x25])?.split_first_chunk()?;
    let end = start.wrapping_add((code.len() - rest.len()) as u64);
    Some(end.wrapping_add_signed(i32::from_le_bytes(*distance).into()))
}

/// `[endbr32] jmp *SLOT` or `[endbr32] jmp *OFFSET(%ebx)`
fn i386_slot(code: &[u8], file: &object::File) -> Option<u64> {
    let rest = code.strip_prefix(&[0xf3, 0x0f, 0x1e, 0xfb]).unwrap_or(code);
    let base = match rest.first_chunk()? {
        [0xff, 0x25] => 0,
        [0xff, 0xa3] => {
            file.section_by_name(".got.plt").or_else(|| file.section_by_name(".got"))?.address()
        }
        _ => return None,
    };
    Some((base as u32).wrapping_add(word(&rest[2..], 0)?).into())
}

/// `[bti c] adrp x16, PAGE; ldr x17, [x16, OFFSET]`
fn aarch64_slot(code: &[u8], start: u64) -> Option<u64> {
    let first = usize::from(word(code, 0)? == 0xd503_245f);
    let adrp = word(code, first).filter(|adrp| adrp & 0x9f00_001f == 0x9000_0010)?;
    let ldr = word(code, first + 1).filter(|ldr| ldr & 0xffc0_03ff == 0xf940_0211)?;
    let pages = ((adrp >> 5 & 0x7_ffff) << 13 | (adrp >> 29 & 3) << 11).cast_signed() >> 11;
    let page =
        (start.wrapping_add(4 * first as u64) & !0xfff).wrapping_add_signed(i64::from(pages) << 12);
    Some(page.wrapping_add(u64::from(ldr >> 10 & 0xfff) * 8))
}

/// `add ip, pc, #A; add ip, ip, #B; ldr pc, [ip, #C]!`
fn arm_slot(code: &[u8], start: u64) -> Option<u64> {
    let operand = |index, opcode| {
        word(code, index).filter(|word| word >> 12 == opcode).map(|word| word & 0xfff)
    };
    let rotated = |operand: u32| (operand & 0xff).rotate_right(2 * (operand >> 8));
    let parts =
        [8, rotated(operand(0, 0xe28fc)?), rotated(operand(1, 0xe28cc)?), operand(2, 0xe5bcf)?];
    Some(parts.into_iter().fold(start as u32, u32::wrapping_add).into())
}

fn word(code: &[u8], index: usize) -> Option<u32> {
    Some(u32::from_le_bytes(*code.get(4 * index..)?.first_chunk()?))
}
