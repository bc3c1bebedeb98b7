//! From addresses to functions, inlined frames and lines.
//!
//! A [`Symbolizer`] gives a [`Table`] for each [`Mapped`] object. A table is asked about a
//! *position*: an offset in the file for [`Kind::File`] and [`Kind::Vdso`], and the sampled
//! address itself for the other kinds.

mod body;
mod concepts;
mod demangle;
mod dwarf;
mod elf;
mod elf_pieces;
mod go;
mod jit;
mod kallsyms;
mod kernel;
mod kernel_tables;
mod list;
mod pieces;
mod plt;
pub(crate) mod probes;
mod saved_kallsyms;
mod short;
mod source;
mod table;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock};

use prec_kernel_abi::side_band::FileId;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

pub(crate) use self::body::Body;
pub(crate) use self::demangle::Naming;
pub(crate) use self::pieces::{Member, MissingPart, Piece};
pub(crate) use self::short::{name_parts, short_name};
pub(crate) use self::source::SourceFile;
pub(crate) use self::table::{Frame, Function, SharedFrames, Table};
use self::table::{SymbolLookup, Unresolved};
use crate::binary::cache;
pub(crate) use crate::binary::debuginfod::Debuginfod;
use crate::binary::finder::Finder;
pub(crate) use crate::binary::kept::KeptFiles;
pub(crate) use crate::binary::origin::Origin;
pub(crate) use crate::binary::place::Place;
use crate::binary::place::is_32_bit;
use crate::escape::printable;
use crate::sys::poison::IgnorePoison;
use crate::{Error, Result};

/// Where to look for symbols, besides the paths that a recording names, and how to spell them.
#[derive(Clone, Debug, Default)]
pub(crate) struct Options {
    /// A directory that stands for the recorded machine's `/`.
    pub symfs: Option<PathBuf>,
    /// A cache in perf's layout, usually `~/.debug`.
    pub build_id_cache: Option<PathBuf>,
    /// A copy of the recorded kernel's /proc/kallsyms.
    pub kallsyms: Option<PathBuf>,
    /// The recorded kernel as an ELF file. It overrules all other sources of its symbols.
    pub vmlinux: Option<PathBuf>,
    /// The network is used only if this is set.
    pub debuginfod: Option<Debuginfod>,
    /// Where the running kernel's symbols are kept, since it is slow to list them.
    pub kernel_cache: Option<PathBuf>,
    /// The files that were held open while this process made the recording.
    pub kept: Option<Arc<KeptFiles>>,
    /// Stacks keep the native frames of interpreters.
    pub shows_interpreters: bool,
    pub naming: Naming,
}

impl Options {
    /// The user's caches, and nothing else.
    pub fn from_environment() -> Self {
        let build_id_cache = cache::path_variable("PERF_BUILDID_DIR")
            .or_else(|| Some(cache::path_variable("HOME")?.join(".debug")));
        let kernel_cache = cache::user_cache().map(|cache| cache.join("prec/kernels"));
        Self { build_id_cache, kernel_cache, ..Self::default() }
    }
}

/// The sort of a mapped object.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Kind {
    /// A program or library.
    File,
    Vdso,
    Kernel,
    /// A kernel module that was loaded at `start`. Its path is a file's, or `[name]`.
    Module {
        start: u64,
    },
    /// All the anonymous memory of a process, which a JIT may have described. `jitdump` is the
    /// path of the `jit-N.dump` that the process had mapped, if any.
    Anonymous {
        pid: u32,
        jitdump: Option<Vec<u8>>,
    },
}

/// Something that was mapped, as a recording describes it.
#[derive(Clone, Debug)]
pub(crate) struct Mapped<'a> {
    pub kind: Kind,
    pub path: &'a [u8],
    /// The build id if the mapping's record or the recording's header has one.
    pub file: FileId,
    /// Hints for reaching the file through processes that still run. They are no part of the
    /// object's identity: those of the first request count, so give the same ones each time.
    pub places: &'a [Place],
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct TableKey {
    kind: Kind,
    path: Vec<u8>,
    file: FileId,
    is_32_bit_vdso: bool,
}

type TableSlots = FxHashMap<TableKey, Arc<OnceLock<Arc<Table>>>>;

/// The symbols of one recording. Share it among threads.
pub(crate) struct Symbolizer {
    pub shows_interpreters: bool,
    finder: Arc<Finder>,
    kernel: kernel::Kernel,
    naming: Naming,
    tables: Mutex<TableSlots>,
}

impl Symbolizer {
    /// Checks the options, and loads nothing yet.
    pub fn new(options: Options, origin: Origin) -> Result<Self> {
        if let Some(symfs) = &options.symfs {
            std::fs::metadata(symfs.join("."))
                .map_err(|error| Error::file("use the symfs directory", symfs, error))?;
        }
        let mut finder =
            Finder::new(origin, options.symfs, options.build_id_cache, options.debuginfod);
        finder.kept = options.kept;
        options.vmlinux.map_or(Ok(()), |path| finder.use_vmlinux(&path))?;
        let finder = Arc::new(finder);
        let kernel = kernel::Kernel::new(&finder, options.kallsyms, options.kernel_cache)?;
        Ok(Self {
            shows_interpreters: options.shows_interpreters,
            finder,
            kernel,
            naming: options.naming,
            tables: Mutex::default(),
        })
    }

    /// Loads an object's table, or waits for the thread that is loading it. Different objects
    /// load in parallel, so ask for the slowest, the kernel, first; but only if it was hit.
    pub fn table(&self, mapped: &Mapped) -> Arc<Table> {
        let (path, file) = match mapped.kind {
            Kind::Anonymous { .. } => (Vec::new(), FileId::None),
            _ => (mapped.path.to_vec(), mapped.file),
        };
        let is_32_bit_vdso = mapped.kind == Kind::Vdso && is_32_bit(mapped.places);
        let key = TableKey { kind: mapped.kind.clone(), path, file, is_32_bit_vdso };
        let slot = Arc::clone(self.tables().entry(key).or_default());
        Arc::clone(slot.get_or_init(|| Arc::new(Table::new(self.load(mapped)))))
    }

    pub fn finder(&self) -> &Finder {
        &self.finder
    }

    /// What the user should know about the tables loaded so far, in an order that does not
    /// depend on threads. The text is safe for a terminal.
    pub fn warnings(&self) -> Vec<Error> {
        let mut unresolved: BTreeMap<Unresolved, BTreeSet<String>> = BTreeMap::new();
        for (key, slot) in self.tables().iter() {
            if let Some(reason) = slot.get().and_then(|table| table.unresolved()) {
                let name = match key.kind {
                    Kind::Kernel => "the kernel".to_owned(),
                    _ => printable(&key.path).into_owned(),
                };
                unresolved.entry(reason.clone()).or_default().insert(name);
            }
        }
        let mut warnings = self.finder.notices.sorted();
        warnings.extend(unresolved.iter().filter_map(|(reason, names)| reason.warning(names)));
        warnings
    }

    /// All that another machine needs to load the same tables as have been loaded here, with
    /// their debug information. The order means nothing.
    pub fn pieces(&self) -> Vec<Piece> {
        let loaded: Vec<(TableKey, Arc<Table>)> = (self.tables().iter())
            .filter_map(|(key, slot)| Some((key.clone(), Arc::clone(slot.get()?))))
            .collect();
        let of_table = |(key, table): &(TableKey, Arc<Table>)| {
            let Some(reason) = table.unresolved() else { return table.pieces() };
            let (object, what) = match (&key.kind, reason) {
                (Kind::Anonymous { pid, .. }, _) => (format!("process {pid}"), MissingPart::JitMap),
                (_, Unresolved::NoFile) => return Vec::new(),
                (Kind::Kernel, _) => ("the kernel".to_owned(), MissingPart::Symbols(reason.text())),
                _ => (printable(&key.path).into_owned(), MissingPart::Symbols(reason.text())),
            };
            vec![Piece::Missing { object, what }]
        };
        loaded.par_iter().with_max_len(1).flat_map_iter(of_table).collect()
    }

    /// Frees the tables that nobody else holds, and the warnings that came from loading.
    pub fn forget_unused(&self) {
        self.tables().retain(|_, slot| slot.get().is_none_or(|it| Arc::strong_count(it) > 1));
        self.finder.notices.clear();
    }

    fn tables(&self) -> MutexGuard<'_, TableSlots> {
        self.tables.lock().ignore_poison()
    }

    fn load(&self, mapped: &Mapped) -> Result<Box<dyn SymbolLookup>, Unresolved> {
        let finder = &self.finder;
        let binary = match &mapped.kind {
            // Such as `[heap]` and `[vsyscall]`.
            Kind::File if !mapped.path.starts_with(b"/") => return Err(Unresolved::NoFile),
            // .NET maps its precompiled assemblies, which are no ELF files.
            Kind::File if mapped.path.ends_with(b".dll") => {
                let binary = finder.binary(mapped.path, mapped.file, mapped.places);
                binary.map_err(|_| Unresolved::NoFile)?
            }
            Kind::File => finder.binary(mapped.path, mapped.file, mapped.places)?,
            Kind::Vdso => finder.vdso(mapped.file, mapped.places).ok_or(Unresolved::OtherVdso)?,
            Kind::Kernel => return self.kernel.image(),
            Kind::Module { start } => return self.kernel.module(mapped.path, mapped.file, *start),
            Kind::Anonymous { pid, jitdump } => {
                return Ok(Box::new(jit::Jit::load(
                    finder,
                    *pid,
                    jitdump.as_deref(),
                    self.naming,
                )?));
            }
        };
        Ok(Box::new(elf::ElfSymbols::load(finder, binary, self.naming)))
    }
}
