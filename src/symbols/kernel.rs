//! The symbols of the kernel and its modules.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use prec_kernel_abi::side_band::FileId;
use rustc_hash::FxHashMap;

use super::kallsyms::{Kallsyms, ModuleSymbols};
use super::kernel_tables::{Image, Module, ModuleSource, Names, slide, symbols_of, text};
use super::list::PAGE_SIZE;
use super::table::{SymbolLookup, Unresolved};
use crate::binary::archive::KALLSYMS;
use crate::binary::build_id;
use crate::binary::finder::{Absence, Finder};
use crate::binary::paths::as_path;
use crate::sys::kernel_image;
use crate::sys::mapped_file::open_regular;

type Modules = FxHashMap<Vec<u8>, Arc<ModuleSymbols>>;

/// What the kernel and its modules share.
pub(super) struct Kernel {
    finder: Arc<Finder>,
    /// A list that the user named, or that the recording holds. It overrules all others.
    given: Option<File>,
    cache: Option<PathBuf>,
    kallsyms: OnceLock<Result<Found, Unresolved>>,
    modules: OnceLock<Modules>,
}

struct Found {
    kallsyms: Kallsyms,
    is_live: bool,
}

impl Kernel {
    pub fn new(finder: &Arc<Finder>, given: Option<File>, cache: Option<PathBuf>) -> Self {
        let given = given.or_else(|| match finder.origin.archive {
            Some(_) => finder.archived(KALLSYMS.as_ref(), |_, file| Ok(file)),
            None => open_regular(&finder.origin.directory.as_ref()?.join(KALLSYMS)).ok(),
        });
        let cache =
            cache.zip(finder.origin.kernel_build_id).map(|(cache, id)| cache.join(id.to_string()));
        Self {
            finder: Arc::clone(finder),
            given,
            cache,
            kallsyms: OnceLock::new(),
            modules: OnceLock::new(),
        }
    }

    pub fn image(&self) -> Result<Box<dyn SymbolLookup>, Unresolved> {
        // Without the recorded address of the text, the cache's list cannot be placed.
        let cache =
            self.cache.as_deref().filter(|_| self.given.is_none() && text(&self.finder).is_some());
        let cached =
            cache.and_then(|cache| self.place(Names::Listed(Kallsyms::read(cache)?.kernel())).ok());
        let listed = cached.map(Ok).unwrap_or_else(|| {
            let found = self.kallsyms().as_ref().map_err(Clone::clone)?;
            let lines = found.kallsyms.kernel();
            if self.given.is_some() && !lines.is_sorted() {
                return Err(Unresolved::UnusableKallsyms(
                    "the kallsyms file is not sorted by address".into(),
                ));
            }
            if let Some(cache) = cache.filter(|_| found.is_live) {
                // The cache only saves time, so a read-only home is no cause for a warning.
                let _ = lines.save(cache);
            }
            self.place(Names::Listed(lines))
        });
        let image = listed.or_else(|reason| {
            let vmlinux = self.given.is_none().then(|| self.finder.vmlinux(".symtab")).flatten();
            self.place(Names::Linked(symbols_of(&vmlinux.ok_or(reason)?.elf)))
        });
        Ok(Box::new(image?))
    }

    pub fn module(
        &self,
        path: &[u8],
        id: FileId,
        start: u64,
    ) -> Result<Box<dyn SymbolLookup>, Unresolved> {
        let name = module_name(path);
        if let Some((symbols, list)) = self.listed_module(&name, id) {
            // A module starts on a page, with its code. It may have been loaded elsewhere since.
            let slide = start.wrapping_sub(symbols.first_code & !(PAGE_SIZE - 1));
            return Ok(Box::new(Module { symbols, slide, from: ModuleSource::List(list, name) }));
        }
        let finder = &self.finder;
        // Nothing but a build id shows that a file belongs to another kernel.
        if !matches!(id, FileId::BuildId(_))
            && finder.symfs.is_none()
            && finder.origin.archive.is_none()
            && !finder.origin.is_this_kernel()
        {
            return Err(Unresolved::OtherKernel);
        }
        let binary = finder.binary(path, id, &[])?;
        let list = symbols_of(&finder.with_section(&binary, ".symtab").ok_or(Absence::NotFound)?);
        Ok(Box::new(Module {
            symbols: Arc::new(ModuleSymbols { list, first_code: 0 }),
            slide: start,
            from: ModuleSource::File(Arc::clone(finder), Box::new(binary)),
        }))
    }

    fn listed_module(&self, name: &str, id: FileId) -> Option<(Arc<ModuleSymbols>, Kallsyms)> {
        let found = self.kallsyms().as_ref().ok()?;
        let shared = || {
            found
                .kallsyms
                .modules()
                .into_iter()
                .map(|(name, module)| (name, Arc::new(module)))
                .collect()
        };
        let symbols = self.modules.get_or_init(shared).get(name.as_bytes())?;
        if let (true, FileId::BuildId(id)) = (found.is_live, id) {
            let loaded =
                kernel_image::Module { name: name.to_owned(), address: 0, size: 0, path: None };
            build_id::in_notes(&loaded.notes()).filter(|loaded| loaded.matches(&id))?;
        }
        Some((Arc::clone(symbols), found.kallsyms.clone()))
    }

    fn kallsyms(&self) -> &Result<Found, Unresolved> {
        let usable = |list: Option<Kallsyms>, is_live| {
            Some(Found { kallsyms: list.filter(|list| !list.is_blank())?, is_live })
        };
        let read = |path: &Path, is_live| usable(Kallsyms::read(path), is_live);
        self.kallsyms.get_or_init(|| {
            if let Some(given) = &self.given {
                let blank =
                    || Unresolved::UnusableKallsyms("the kallsyms file has no addresses".into());
                return usable(Kallsyms::of_file(given), false).ok_or_else(blank);
            }
            let origin = &self.finder.origin;
            let is_running = origin.is_this_kernel();
            let live = is_running.then(|| read(Path::new("/proc/kallsyms"), true)).flatten();
            let mut saved =
                origin.kernel_build_id.iter().flat_map(|id| self.finder.cached(id, "kallsyms"));
            let reason =
                if is_running { Unresolved::HiddenKernel } else { Unresolved::OtherKernel };
            live.or_else(|| saved.find_map(|path| read(&path, false))).ok_or(reason)
        })
    }

    fn place(&self, names: Names) -> Result<Image, Unresolved> {
        let slide = slide(&self.finder, &names).ok_or_else(|| {
            Unresolved::UnusableKallsyms("the list of symbols lacks the start of the text".into())
        })?;
        Ok(Image { names, slide, finder: Arc::clone(&self.finder), debug: OnceLock::new() })
    }
}

/// The name under which the kernel knows `[name]` or `/path/name.ko.xz`.
fn module_name(path: &[u8]) -> String {
    let file = as_path(path).file_name().unwrap_or_default().to_string_lossy();
    let name = file.split(".ko").next().unwrap_or_default();
    name.trim_matches(['[', ']']).replace('-', "_")
}
