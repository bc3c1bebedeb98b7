//! A binary's DWARF sections, from all the files that they are spread over.

use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex, OnceLock};

use addr2line::SplitDwarfLoad;
use gimli::{Dwarf, DwarfPackageSections, DwarfSections, DwoId, RangeLists, SectionId};
use rustc_hash::FxHashMap;

use super::load::sections_of;
use super::reader::{Reader, reader};
use super::split::{SplitUnit, find_dwo, find_package};
use crate::binary::archive::member;
use crate::binary::bytes::Bytes;
use crate::binary::elf::Elf;
use crate::binary::finder::{Binary, Finder};
use crate::escape::printable_path;
use crate::sys::poison::IgnorePoison;
use crate::{Error, ErrorKind};

/// The bytes that all contexts share.
pub(super) struct Sections {
    finder: Arc<Finder>,
    binary: Binary,
    debug: Elf,
    pub main: DwarfSections<Bytes>,
    pub supplement: Option<Box<DwarfSections<Bytes>>>,
    package: OnceLock<Option<Box<DwarfPackageSections<Bytes>>>>,
    /// A slot for each unit's `.dwo` file, handed out in the order of first use.
    split: Vec<OnceLock<Option<Box<DwarfSections<Bytes>>>>>,
    split_slots: Mutex<FxHashMap<DwoId, usize>>,
}

impl Sections {
    pub fn load(finder: &Arc<Finder>, binary: &Binary) -> Option<Self> {
        let debug = finder.with_section(binary, ".debug_info")?;
        let main = sections_of(finder, &debug, |id| Some(id.name()));
        let mut units = main.borrow(reader).units();
        let split = std::iter::from_fn(|| units.next().ok()?).map(|_| OnceLock::new()).collect();
        let supplement = finder.supplement(binary, &debug);
        Some(Self {
            finder: Arc::clone(finder),
            binary: binary.clone(),
            debug,
            main,
            supplement: supplement
                .map(|elf| sections_of(finder, &elf, |id| Some(id.name())).into()),
            package: OnceLock::new(),
            split,
            split_slots: Mutex::default(),
        })
    }

    /// The main file's DWARF, without the lines and address ranges of dropped code.
    pub fn live_code(&self) -> Dwarf<Reader<'_>> {
        static ALWAYS: AtomicBool = AtomicBool::new(true);
        let live = self.main.borrow(|bytes| reader(bytes).hiding_dropped_code(&ALWAYS));
        let mut dwarf = self.main.borrow(reader);
        dwarf.debug_line = live.debug_line;
        // Zeros end a list of the older sort, so linkers put other values there.
        dwarf.ranges = RangeLists::new(*dwarf.ranges.debug_ranges(), *live.ranges.debug_rnglists());
        dwarf
    }

    /// The part of a unit that `-gsplit-dwarf` left in a `.dwo` file, or that went into a `.dwp`.
    pub fn split_unit<'a>(
        &'a self,
        load: &SplitDwarfLoad<Reader<'a>>,
    ) -> Option<Dwarf<Reader<'a>>> {
        let loose = || {
            let slot = {
                let mut slots = self.split_slots.lock().ignore_poison();
                let next = slots.len();
                *slots.entry(load.dwo_id).or_insert(next)
            };
            let sections = self.split.get(slot)?.get_or_init(|| {
                let unit = SplitUnit { id: load.dwo_id, name: load.path, built_in: load.comp_dir };
                Some(Box::new(find_dwo(&self.finder, &self.binary, &unit)?.1))
            });
            let mut dwarf = sections.as_ref()?.borrow(reader);
            dwarf.make_dwo(&load.parent);
            Some(dwarf)
        };
        let unit = self.packaged_unit(load.dwo_id, &load.parent).or_else(loose);
        if unit.is_none() {
            let remedy = "put its .dwo files, or a .dwp file, beside the binary";
            self.note("split", "lacks .dwo files, so inlined frames are missing", Some(remedy));
        }
        unit
    }

    pub fn packaged_unit<'a>(
        &'a self,
        id: DwoId,
        parent: &Dwarf<Reader<'a>>,
    ) -> Option<Dwarf<Reader<'a>>> {
        let package = self.package.get_or_init(|| self.load_package().map(Box::new)).as_ref()?;
        let package = package.borrow(reader, Reader::new(&[])).ok()?;
        package.find_cu(id, parent).ok()?
    }

    fn load_package(&self) -> Option<DwarfPackageSections<Bytes>> {
        let elf = find_package(&self.finder, &self.binary, &self.debug)?;
        // The index must find even the sections that are never read.
        let section = |id: SectionId| {
            id.dwo_name().and_then(|name| self.finder.section(&elf, name)).unwrap_or_default()
        };
        DwarfPackageSections::load(|id| Ok::<_, gimli::Error>(section(id))).ok()
    }

    pub fn note(&self, topic: &str, fault: &str, remedy: Option<&str>) {
        let name = printable_path(&self.binary.path);
        let warning =
            Error::new(ErrorKind::InvalidData, format!("the debug information of {name} {fault}"));
        self.finder
            .notices
            .add(format!("{name} {topic}"), remedy.into_iter().fold(warning, Error::remedy));
    }
}

/// The files that hold a binary's split units, with their names in an archive; `None` for each
/// unit that is not found.
pub(in crate::symbols) fn split_files(
    finder: &Arc<Finder>,
    binary: &Binary,
    debug: &Elf,
) -> Vec<Option<(String, Elf)>> {
    // Every skeleton needs this section, and looking saves decompressing all the others.
    let sections = debug.has_section(".debug_addr").then(|| Sections::load(finder, binary));
    let Some(sections) = sections.flatten() else { return Vec::new() };
    let dwarf = sections.main.borrow_with_sup(sections.supplement.as_deref(), reader);
    let mut headers = dwarf.units();
    let units = std::iter::from_fn(|| headers.next().ok()?).filter_map(|it| dwarf.unit(it).ok());
    let loose = units.filter_map(|unit| {
        let id = unit.dwo_id.filter(|&id| sections.packaged_unit(id, &dwarf).is_none())?;
        let name = unit.dwo_name().ok().flatten().and_then(|it| dwarf.attr_string(&unit, it).ok());
        let found = find_dwo(finder, binary, &SplitUnit { id, name, built_in: unit.comp_dir });
        Some(found.map(|(elf, _)| (member::split_unit(id.0), elf)))
    });
    let package = find_package(finder, binary, debug);
    loose.chain(package.map(|elf| Some((member::PACKAGE.to_owned(), elf)))).collect()
}
