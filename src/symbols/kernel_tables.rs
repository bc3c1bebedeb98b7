//! The tables of the kernel and of a module, placed where the recording has them.

use std::sync::{Arc, OnceLock};

use object::elf::SHT_SYMTAB;
use prec_kernel_abi::side_band::FileId;

use super::body::{Body, no_code};
use super::demangle::Naming;
use super::dwarf::DebugInfo;
use super::elf::add_symbols;
use super::elf_pieces;
use super::kallsyms::{Kallsyms, KernelLines, ModuleSymbols};
use super::list::{PAGE_SIZE, SymbolList};
use super::pieces::Piece;
use super::table::{Frame, Function, SymbolLookup};
use crate::Result;
use crate::binary::elf::Elf;
use crate::binary::finder::{Binary, Finder};

/// The symbol and address that the recording gives for the text. A recorder that was not allowed
/// to see the address wrote zero.
pub(super) fn text(finder: &Finder) -> Option<&(String, u64)> {
    finder.origin.kernel_text.as_ref().filter(|(_, address)| *address != 0)
}

/// How far the recorded kernel was from where `names` has it: each boot picks another address.
pub(super) fn slide(finder: &Finder, names: &KernelNames) -> Option<u64> {
    match text(finder) {
        Some((symbol, address)) => Some(address.wrapping_sub(names.address_of(symbol)?)),
        None => Some(0),
    }
}

pub(super) fn symbols_of(elf: &Elf) -> SymbolList {
    let mut list = SymbolList::default();
    add_symbols(&mut list, elf, SHT_SYMTAB);
    list
}

/// The kernel's own symbols, from kallsyms or from vmlinux.
pub(super) enum KernelNames {
    Listed(KernelLines),
    Linked(SymbolList),
}

impl KernelNames {
    fn find(&self, address: u64) -> Option<Function<'_>> {
        match self {
            Self::Listed(lines) => lines.find(address),
            Self::Linked(list) => list.find(address),
        }
    }

    fn address_of(&self, name: &str) -> Option<u64> {
        match self {
            Self::Listed(lines) => lines.address_of(name),
            Self::Linked(list) => list.address_of(name),
        }
    }
}

pub(super) struct Image {
    pub names: KernelNames,
    pub slide: u64,
    pub finder: Arc<Finder>,
    /// With the slide from the addresses of vmlinux.
    pub debug: OnceLock<Option<(DebugInfo, u64)>>,
}

impl SymbolLookup for Image {
    fn function(&self, address: u64, _time: u64) -> Option<Function<'_>> {
        Some(self.names.find(address.wrapping_sub(self.slide))?.moved_by(self.slide))
    }

    fn frames(&self, address: u64, _time: u64) -> Vec<Frame> {
        let load = || {
            let vmlinux = self.finder.vmlinux(".debug_info")?;
            let slide = slide(&self.finder, &KernelNames::Linked(symbols_of(&vmlinux.elf)))?;
            Some((DebugInfo::load(&self.finder, &vmlinux)?, slide))
        };
        let debug = self.debug.get_or_init(load).as_ref();
        debug.map_or_else(Vec::new, |(debug, slide)| {
            debug.frames(address.wrapping_sub(*slide), Naming::default())
        })
    }

    fn body(&self, address: u64, _name: Option<&str>) -> Result<Body> {
        let found = self.finder.vmlinux(".symtab").and_then(|Binary { elf, .. }| {
            let names = KernelNames::Linked(symbols_of(&elf));
            let slide = slide(&self.finder, &names)?;
            let KernelNames::Linked(list) = names else { return None };
            Some((list.extent(address.wrapping_sub(slide))?, slide, elf))
        });
        let (addresses, slide, elf) = found.ok_or_else(|| {
            let cause =
                "the kernel's code is in its vmlinux, and none with this function was found";
            no_code(cause, "install the kernel's debug package, or add --debuginfod")
        })?;
        Body::in_elf(&elf, addresses, slide)
    }

    fn pieces(&self) -> Vec<Piece> {
        let (lines, vmlinux) = match &self.names {
            KernelNames::Listed(lines) => (Some(lines.moved_by(self.slide)), None),
            KernelNames::Linked(_) => (None, self.finder.vmlinux(".symtab")),
        };
        let vmlinux = self.finder.vmlinux(".debug_info").or(vmlinux);
        let files = vmlinux.iter().flat_map(|vmlinux| elf_pieces::of_binary(&self.finder, vmlinux));
        files.chain(lines.map(Piece::KernelLines)).collect()
    }
}

pub(super) struct Module {
    pub symbols: Arc<ModuleSymbols>,
    pub slide: u64,
    pub from: ReadFrom,
    /// How to find its file, if its names come from a list and no other kernel's can be mistaken
    /// for it.
    pub file: Option<(Arc<Finder>, Vec<u8>, FileId)>,
}

pub(super) enum ReadFrom {
    /// With the module's name in it.
    List(Kallsyms, String),
    File(Arc<Finder>, Box<Binary>),
}

impl SymbolLookup for Module {
    fn function(&self, address: u64, _time: u64) -> Option<Function<'_>> {
        Some(self.symbols.list.find(address.wrapping_sub(self.slide))?.moved_by(self.slide))
    }

    fn body(&self, address: u64, _name: Option<&str>) -> Result<Body> {
        let elf = match (&self.from, &self.file) {
            (ReadFrom::File(_, binary), _) => Some(binary.elf.clone()),
            (_, Some((finder, path, id))) => finder.binary(path, *id, &[]).ok().map(|it| it.elf),
            (_, None) => None,
        };
        let found = elf.zip(self.function(address, 0));
        found.and_then(|(elf, it)| Body::in_module(&elf, it.name, it.start)).ok_or_else(|| {
            let cause =
                "its module's file was not found, or has not just one function of that name";
            no_code(cause, "name a copy of the recorded machine's files with --symfs")
        })
    }

    fn pieces(&self) -> Vec<Piece> {
        match &self.from {
            ReadFrom::List(list, name) => {
                // By whole pages, since a reader places it by its first page.
                let lines = list.module_moved_by(name, self.slide & !(PAGE_SIZE - 1));
                vec![Piece::ModuleLines { name: name.clone(), lines }]
            }
            ReadFrom::File(finder, binary) => elf_pieces::of_binary(finder, binary),
        }
    }
}
