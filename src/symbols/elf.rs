//! The symbols of a program or library.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use object::read::elf::{ElfFile, FileHeader, SectionHeader, Sym};
use object::{Endianness, elf, pod};
use rayon::prelude::*;

use super::body::{Body, no_code};
use super::demangle::Naming;
use super::dwarf::{DebugInfo, Wanted};
use super::list::{Binding, Symbol, SymbolList};
use super::pieces::Piece;
use super::plt::Plt;
use super::table::{Frame, Function, SharedFrames, SymbolLookup};
use super::{elf_pieces, go};
use crate::Result;
use crate::binary::bytes::Bytes;
use crate::binary::elf::Elf;
use crate::binary::finder::{Binary, Finder};
use crate::binary::go::GoTable;
use crate::binary::layout::Layout;
use crate::unwind;

pub(super) struct ElfSymbols {
    layout: Layout,
    list: SymbolList,
    plt: Plt,
    finder: Arc<Finder>,
    binary: Binary,
    naming: Naming,
    is_stripped: bool,
    debug: OnceLock<Option<DebugInfo>>,
    go: OnceLock<Option<GoTable>>,
    /// For the bounds of functions that have no symbol.
    unwind_tables: OnceLock<Option<unwind::Tables>>,
}

impl ElfSymbols {
    pub fn load(finder: &Arc<Finder>, binary: Binary, naming: Naming) -> Self {
        let mut list = SymbolList::demangling(naming);
        let full =
            finder.with_section(&binary, ".symtab").or_else(|| finder.mini_debug_info(&binary.elf));
        if let Some(full) = &full {
            add_symbols(&mut list, full, elf::SHT_SYMTAB);
        }
        let is_stripped = full.is_none() && !go::add_symbols(&mut list, finder, &binary.elf);
        add_symbols(&mut list, &binary.elf, elf::SHT_DYNSYM);
        Self {
            layout: Layout::of(&binary.elf),
            list,
            plt: Plt::of(&binary.elf),
            finder: Arc::clone(finder),
            binary,
            naming,
            is_stripped,
            debug: OnceLock::new(),
            go: OnceLock::new(),
            unwind_tables: OnceLock::new(),
        }
    }

    fn debug(&self) -> Option<&DebugInfo> {
        self.debug.get_or_init(|| DebugInfo::load(&self.finder, &self.binary)).as_ref()
    }

    fn go(&self) -> Option<&GoTable> {
        self.go.get_or_init(|| GoTable::of(&self.binary.elf)?.ok()).as_ref()
    }

    /// Stubs have no DWARF, and it takes longest to find that an address has none.
    fn address_with_source(&self, offset: u64) -> Option<u64> {
        self.layout.address_at(offset).filter(|&address| !self.plt.holds(address))
    }

    /// The addresses of the function around `address`, as the unwind tables have them.
    fn bounds(&self, address: u64) -> Option<Range<u64>> {
        let tables = self.unwind_tables.get_or_init(|| unwind::Tables::of(&self.binary.elf));
        tables.as_ref()?.function_around(address)
    }
}

impl SymbolLookup for ElfSymbols {
    fn function(&self, offset: u64, _time: u64) -> Option<Function<'_>> {
        let address = self.layout.address_at(offset)?;
        let stub = self.plt.find(address, &self.binary.elf, &self.list);
        let function = stub.or_else(|| self.list.find(address))?;
        Some(function.moved_by(offset.wrapping_sub(address)))
    }

    fn frames(&self, offset: u64, _time: u64) -> Vec<Frame> {
        let frames = self.address_with_source(offset).and_then(|address| {
            let frames = self.debug().map(|debug| debug.frames(address, self.naming));
            frames.filter(|frames| !frames.is_empty()).or_else(|| go::frames(self.go()?, address))
        });
        frames.unwrap_or_default()
    }

    fn sweep(&self, offsets: &[u64], with_lines: bool) -> Option<Vec<Option<SharedFrames>>> {
        let numbered = |(index, &offset)| Some((self.address_with_source(offset)?, index));
        let mut addresses: Vec<_> = offsets.iter().enumerate().filter_map(numbered).collect();
        let debug = addresses.first().and_then(|_| self.debug())?;
        addresses.sort();
        let want = |&(address, _): &_| Wanted {
            address,
            function: self.list.extent(address).unwrap_or_default(),
        };
        let wanted: Vec<_> = addresses.par_iter().with_min_len(1024).map(want).collect();
        let mut found = vec![None; offsets.len()];
        for (&(_, index), frames) in
            addresses.iter().zip(debug.sweep(&wanted, with_lines, self.naming)?)
        {
            found[index] = frames.filter(|frames| !frames.is_empty() || self.go().is_none());
        }
        Some(found)
    }

    fn nameless_start(&self, offset: u64) -> Option<u64> {
        let address = self.layout.address_at(offset)?;
        offset.checked_sub(address - self.bounds(address)?.start)
    }

    fn is_stripped(&self) -> bool {
        self.is_stripped
    }

    fn body(&self, offset: u64, _name: Option<&str>) -> Result<Body> {
        let found = self.layout.address_at(offset).and_then(|address| {
            let stub = self.plt.extent(address, &self.binary.elf, &self.list);
            let extent = stub.or_else(|| self.list.extent(address));
            Some((extent.or_else(|| self.bounds(address))?, offset.wrapping_sub(address)))
        });
        let (addresses, distance) = found.ok_or_else(|| {
            let cause = "neither a symbol nor an unwind table says where it starts and ends";
            no_code(cause, "install the binary's debug symbols, or add --debuginfod")
        })?;
        Body::in_elf(&self.binary.elf, addresses, distance)
    }

    fn callee_in_slot(&self, address: u64) -> Option<String> {
        self.plt.callee(address, &self.binary.elf, &self.list)
    }

    fn pieces(&self) -> Vec<Piece> {
        elf_pieces::of_binary(&self.finder, &self.binary)
    }
}

/// Adds the functions, variables and labels of one of a file's symbol tables. Those of a kernel
/// module get their distance from the module's start as their address.
pub(super) fn add_symbols(list: &mut SymbolList, elf: &Elf, table: elf::SectionType) {
    let found = match elf.parse() {
        Some(object::File::Elf32(file)) => read_table(elf, &file, table),
        Some(object::File::Elf64(file)) => read_table(elf, &file, table),
        _ => None,
    };
    if let Some((symbols, strings)) = found {
        list.extend(symbols, strings);
    }
}

/// What a section means for the symbols in it.
#[derive(Clone, Copy, Default)]
struct SectionUse {
    base: u64,
    takes_labels: bool,
}

fn read_table<Header: FileHeader<Endian = Endianness>>(
    elf: &Elf,
    file: &ElfFile<Header>,
    table: elf::SectionType,
) -> Option<(Vec<Symbol>, Bytes)> {
    let (endian, sections) = (file.endian(), file.elf_section_table());
    if sections.is_empty() && table == elf::SHT_DYNSYM {
        let (entries, strings) = (elf.section(".dynsym")?, elf.section(".dynstr")?);
        let entries = pod::slice_from_all_bytes::<Header::Sym>(&entries).ok()?.iter();
        let defined = entries.filter(|it| !it.is_undefined(endian) && !it.is_absolute(endian));
        let symbols = defined.filter_map(|it| symbol(file, it, SectionUse::default(), &strings));
        return Some((symbols.collect(), strings));
    }
    let table = if table == elf::SHT_SYMTAB {
        file.elf_symbol_table()
    } else {
        file.elf_dynamic_symbol_table()
    };
    let strings = sections.section(table.string_section()).ok()?.data(endian, file.data()).ok()?;
    let uses = section_uses(file);
    let symbols = table.enumerate().filter_map(|(index, entry)| {
        let section = (*uses.get(table.symbol_section(endian, entry, index).ok()??.0)?)?;
        symbol(file, entry, section, strings)
    });
    Some((symbols.collect(), elf.bytes.share(strings)))
}

#[inline]
fn symbol<Header: FileHeader<Endian = Endianness>>(
    file: &ElfFile<Header>,
    entry: &Header::Sym,
    section: SectionUse,
    strings: &[u8],
) -> Option<Symbol> {
    let (endian, name) = (file.endian(), entry.st_name(file.endian()));
    let is_wanted = match entry.st_type() {
        elf::STT_FUNC | elf::STT_GNU_IFUNC | elf::STT_OBJECT => true,
        elf::STT_NOTYPE => {
            // Arm marks the starts of code and data with labels such as `$x`.
            section.takes_labels
                && !matches!(entry.st_visibility(), elf::STV_HIDDEN | elf::STV_INTERNAL)
                && strings.get(name as usize) != Some(&b'$')
        }
        _ => false,
    };
    let is_arm = file.elf_header().e_machine(endian) == elf::EM_ARM;
    let thumb_bit = u64::from(is_arm && entry.st_type() == elf::STT_FUNC);
    (is_wanted && name != 0).then(|| Symbol {
        start: section.base.wrapping_add(entry.st_value(endian).into() & !thumb_bit),
        size: u32::try_from(entry.st_size(endian).into()).unwrap_or(u32::MAX),
        name,
        strings: 0,
        binding: match entry.st_bind() {
            elf::STB_GLOBAL => Binding::Global,
            elf::STB_WEAK => Binding::Weak,
            _ => Binding::Local,
        },
    })
}

/// For each section, `None` if its symbols are of no use.
fn section_uses<Header: FileHeader<Endian = Endianness>>(
    file: &ElfFile<Header>,
) -> Vec<Option<SectionUse>> {
    let (endian, sections) = (file.endian(), file.elf_section_table());
    let is_module = file.elf_header().e_type(endian) == elf::ET_REL;
    let mut module_size = 0_u64;
    let use_of = |section: &Header::SectionHeader| {
        let (name, flags) =
            (sections.section_name(endian, section).ok()?, section.sh_flags(endian));
        let mut base = 0;
        if is_module {
            // The kernel lines up a module's code in the order of its sections.
            if !flags.contains(elf::SHF_EXECINSTR) || name.starts_with(b".init") {
                return None;
            }
            base =
                module_size.checked_next_multiple_of(section.sh_addralign(endian).into().max(1))?;
            module_size = base.checked_add(section.sh_size(endian).into())?;
        }
        let takes_labels = name.windows(4).any(|part| part == b"text" || part == b"data");
        flags.contains(elf::SHF_ALLOC).then_some(SectionUse { base, takes_labels })
    };
    sections.iter().map(use_of).collect()
}
