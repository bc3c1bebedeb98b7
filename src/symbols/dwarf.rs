//! Inlined calls, files and lines, from DWARF.

use std::convert::Infallible;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use addr2line::{LookupContinuation, LookupResult, SplitDwarfLoad};
use gimli::{Dwarf, DwarfPackageSections, DwarfSections, DwoId, LittleEndian, SectionId};
use rustc_hash::FxHashMap;

use super::demangle::demangle;
use super::table::Frame;
use crate::binary::elf::{Bytes, Elf};
use crate::binary::finder::{self, Binary, Finder, as_path};
use crate::binary::notices::printable;
use crate::{Error, ErrorKind};

/// A context parses what it is asked about and keeps that, so each one more costs memory.
const MAX_CONTEXTS: usize = 4;

type Reader<'a> = gimli::EndianSlice<'a, LittleEndian>;
type Parsed<'a> = addr2line::Context<Reader<'a>>;

self_cell::self_cell! {
    struct Context {
        owner: Arc<Sections>,
        #[not_covariant]
        dependent: Parsed,
    }
}

/// The DWARF of one binary.
pub(super) struct DebugInfo {
    sections: Arc<Sections>,
    /// A context serves one thread at a time. Later ones are made only under contention.
    contexts: [Mutex<Option<Context>>; MAX_CONTEXTS],
}

/// The bytes that all contexts share.
struct Sections {
    finder: Arc<Finder>,
    binary: Binary,
    debug_path: PathBuf,
    main: DwarfSections<Bytes>,
    supplement: Option<DwarfSections<Bytes>>,
    package: OnceLock<Option<DwarfPackageSections<Bytes>>>,
    /// A slot for each unit's `.dwo` file, handed out in the order of first use.
    split: Vec<OnceLock<Option<Box<DwarfSections<Bytes>>>>>,
    split_slots: Mutex<FxHashMap<DwoId, usize>>,
}

impl DebugInfo {
    pub fn load(finder: &Arc<Finder>, binary: &Binary) -> Option<Self> {
        let debug = finder.with_section(binary, ".debug_info")?;
        let main = sections_of(&debug, |id| Some(id.name()));
        let unit_count = {
            let mut units = main.borrow(reader).units();
            std::iter::from_fn(|| units.next().ok()?).count()
        };
        let supplement = finder.supplement(binary, &debug);
        let sections = Arc::new(Sections {
            finder: Arc::clone(finder),
            binary: binary.clone(),
            debug_path: debug.path,
            main,
            supplement: supplement.map(|elf| sections_of(&elf, |id| Some(id.name()))),
            package: OnceLock::new(),
            split: (0..unit_count).map(|_| OnceLock::new()).collect(),
            split_slots: Mutex::default(),
        });
        let first = context(&sections)
            .map_err(|error| sections.note("damaged", &format!("is damaged ({error})"), None));
        let mut contexts: [Mutex<_>; MAX_CONTEXTS] = Default::default();
        contexts[0] = Mutex::new(Some(first.ok()?));
        Some(Self { sections, contexts })
    }

    /// Innermost first.
    pub fn frames(&self, address: u64) -> Vec<Frame> {
        let free = self.contexts.iter().find_map(|slot| slot.try_lock().ok());
        let mut slot = free.unwrap_or_else(|| {
            let any = rayon::current_thread_index().unwrap_or(0) % MAX_CONTEXTS;
            self.contexts[any].lock().unwrap_or_else(PoisonError::into_inner)
        });
        if slot.is_none() {
            *slot = context(&self.sections).ok();
        }
        let frames = slot.as_ref().and_then(|context| {
            context.with_dependent(|sections, parsed| find_frames(sections, parsed, address).ok())
        });
        frames.unwrap_or_default()
    }
}

fn context(sections: &Arc<Sections>) -> gimli::Result<Context> {
    Context::try_new(Arc::clone(sections), |sections| {
        let mut dwarf = sections.main.borrow_with_sup(sections.supplement.as_ref(), reader);
        dwarf.populate_abbreviations_cache(gimli::AbbreviationsCacheStrategy::Duplicates);
        Parsed::from_dwarf(dwarf)
    })
}

fn find_frames<'a>(
    sections: &'a Sections,
    parsed: &Parsed<'a>,
    address: u64,
) -> gimli::Result<Vec<Frame>> {
    let mut lookup = parsed.find_frames(address);
    let mut found = loop {
        match lookup {
            LookupResult::Output(found) => break found?,
            LookupResult::Load { load, continuation } => {
                lookup = continuation.resume(sections.split_unit(&load).map(Arc::new));
            }
        }
    };
    let mut frames = Vec::new();
    while let Some(addr2line::Frame { function, location, .. }) = found.next()? {
        frames.push(Frame {
            name: function.map(|function| demangle(function.name.slice()).into_owned()),
            file: location.as_ref().and_then(|location| location.file).map(str::to_owned),
            line: location.and_then(|location| location.line),
        });
    }
    Ok(frames)
}

impl Sections {
    /// The part of a unit that `-gsplit-dwarf` left in a `.dwo` file, or that went into a `.dwp`.
    fn split_unit<'a>(&'a self, load: &SplitDwarfLoad<Reader<'a>>) -> Option<Dwarf<Reader<'a>>> {
        let packaged = || {
            let package = self.package.get_or_init(|| self.find_package()).as_ref()?;
            let package = package.borrow(reader, Reader::new(&[], LittleEndian)).ok()?;
            package.find_cu(load.dwo_id, &load.parent).ok()?
        };
        let loose = || {
            let slot = {
                let mut slots = self.split_slots.lock().unwrap_or_else(PoisonError::into_inner);
                let next = slots.len();
                *slots.entry(load.dwo_id).or_insert(next)
            };
            let sections = self.split.get(slot)?.get_or_init(|| self.find_dwo(load).map(Box::new));
            let mut dwarf = sections.as_ref()?.borrow(reader);
            dwarf.make_dwo(&load.parent);
            Some(dwarf)
        };
        let unit = packaged().or_else(loose);
        if unit.is_none() {
            let remedy = "put its .dwo files, or a .dwp file, beside the binary";
            self.note("split", "lacks .dwo files, so inlined frames are missing", Some(remedy));
        }
        unit
    }

    fn find_package(&self) -> Option<DwarfPackageSections<Bytes>> {
        let mut paths = self.binary.under_roots(&self.binary.path);
        paths.extend([self.binary.elf.path.clone(), self.debug_path.clone()]);
        let paths = paths.iter().map(|path| path.with_added_extension("dwp"));
        let elf = finder::first(paths, |elf| elf.has_section(".debug_cu_index"))?;
        // The index must find even the sections that are never read.
        let section =
            |id: SectionId| id.dwo_name().and_then(|name| elf.section(name)).unwrap_or_default();
        DwarfPackageSections::load(|id| Ok::<_, gimli::Error>(section(id))).ok()
    }

    fn find_dwo(&self, load: &SplitDwarfLoad<Reader>) -> Option<DwarfSections<Bytes>> {
        let name = as_path(load.path?.slice());
        let built_in = as_path(load.comp_dir.map_or(b"", |directory| directory.slice()));
        let mut paths = self.binary.under_roots(&built_in.join(name));
        paths.push(self.binary.elf.path.with_file_name(name));
        paths.push(self.binary.elf.path.with_file_name(name.file_name()?));
        let is_right = |sections: &DwarfSections<Bytes>| {
            let dwarf = sections.borrow(reader);
            let mut headers = dwarf.units();
            std::iter::from_fn(|| headers.next().ok()?)
                .any(|header| dwarf.unit(header).is_ok_and(|unit| unit.dwo_id == Some(load.dwo_id)))
        };
        let files = paths.iter().filter_map(|path| Elf::open(path).ok());
        files.map(|elf| sections_of(&elf, SectionId::dwo_name)).find(is_right)
    }

    fn note(&self, topic: &str, fault: &str, remedy: Option<&str>) {
        let name = printable(&self.binary.path);
        let warning =
            Error::new(ErrorKind::InvalidData, format!("the debug information of {name} {fault}"));
        self.finder
            .notices
            .add(format!("{name} {topic}"), remedy.into_iter().fold(warning, Error::remedy));
    }
}

fn reader(bytes: &Bytes) -> Reader<'_> {
    Reader::new(bytes, LittleEndian)
}

fn sections_of(
    elf: &Elf,
    name: impl Fn(SectionId) -> Option<&'static str>,
) -> DwarfSections<Bytes> {
    let Ok(sections) = DwarfSections::load(|id| Ok::<_, Infallible>(section(elf, id, name(id))));
    sections
}

/// Leaves out the sections that say nothing of code, since they may take long to decompress.
fn section(elf: &Elf, id: SectionId, name: Option<&str>) -> Bytes {
    use SectionId::{DebugLoc, DebugLocLists, DebugMacinfo, DebugMacro, DebugNames, DebugTypes};
    let is_needed = !matches!(
        id,
        DebugLoc | DebugLocLists | DebugMacinfo | DebugMacro | DebugNames | DebugTypes
    );
    name.filter(|_| is_needed).and_then(|name| elf.section(name)).unwrap_or_default()
}
