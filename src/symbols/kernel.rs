//! The symbols of the kernel and its modules.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use prec_kernel_abi::side_band::FileId;
use rustc_hash::FxHashMap;

use super::kallsyms::{Kallsyms, ModuleSymbols};
use super::kernel_tables::{Image, KernelNames, Module, ReadFrom, slide, symbols_of, text};
use super::list::PAGE_SIZE;
use super::table::{SymbolLookup, Unresolved};
use crate::binary::archive::KALLSYMS;
use crate::binary::build_id;
use crate::binary::finder::{Absence, Finder};
use crate::binary::paths::as_path;
use crate::binary::search::log_passed_over;
use crate::escape::printable_path;
use crate::sys::kernel_image;
use crate::sys::mapped_file::open_regular;
use crate::{Error, ErrorKind};

type Modules = FxHashMap<Vec<u8>, Arc<ModuleSymbols>>;

/// What the kernel and its modules share.
pub(super) struct Kernel {
    finder: Arc<Finder>,
    given: Option<GivenList>,
    cache: Option<PathBuf>,
    kallsyms: OnceLock<Result<FoundList, Unresolved>>,
    modules: OnceLock<Modules>,
}

/// A list that the user named, or that the recording holds. It overrules all others.
struct GivenList {
    path: PathBuf,
    file: File,
    is_users: bool,
}

struct FoundList {
    kallsyms: Kallsyms,
    is_live: bool,
}

impl Kernel {
    pub fn new(
        finder: &Arc<Finder>,
        named: Option<PathBuf>,
        cache: Option<PathBuf>,
    ) -> Result<Self, Error> {
        let open = |path: PathBuf| match open_regular(&path) {
            Ok(file) => Ok(GivenList { path, file, is_users: true }),
            Err(error) => Err(Error::file("read", &path, error)),
        };
        let given = named.map(open).transpose()?.or_else(|| {
            let path = finder.origin.directory.clone().unwrap_or_default().join(KALLSYMS);
            let file = match finder.origin.archive {
                Some(_) => finder.archived(KALLSYMS.as_ref(), |_, file| Ok(file)),
                None => finder.origin.directory.as_ref().and_then(|_| open_regular(&path).ok()),
            };
            Some(GivenList { path, file: file?, is_users: false })
        });
        let cache =
            cache.zip(finder.origin.kernel_build_id).map(|(cache, id)| cache.join(id.to_string()));
        Ok(Self {
            finder: Arc::clone(finder),
            given,
            cache,
            kallsyms: OnceLock::new(),
            modules: OnceLock::new(),
        })
    }

    pub fn image(&self) -> Result<Box<dyn SymbolLookup>, Unresolved> {
        if let Some(elf) = &self.finder.given_vmlinux {
            return Ok(Box::new(self.place(KernelNames::Linked(symbols_of(elf)))?));
        }
        // Without the recorded address of the text, the cache's list cannot be placed.
        let cache =
            self.cache.as_deref().filter(|_| self.given.is_none() && text(&self.finder).is_some());
        let cached = cache.and_then(|cache| {
            self.place(KernelNames::Listed(Kallsyms::read(cache)?.kernel())).ok()
        });
        if let (Some(path), Some(_)) = (cache, &cached) {
            log::info!("using {} for the kernel", path.display());
        }
        let listed = cached.map(Ok).unwrap_or_else(|| {
            let found = self.kallsyms().as_ref().map_err(Clone::clone)?;
            let lines = found.kallsyms.kernel();
            if let Some(cache) = cache.filter(|_| found.is_live) {
                // The cache only saves time, so a read-only home is no cause for a warning.
                let _ = lines.save(cache);
            }
            self.place(KernelNames::Listed(lines))
        });
        let image = listed.or_else(|reason| {
            let vmlinux = self.given.is_none().then(|| self.finder.vmlinux(".symtab")).flatten();
            self.place(KernelNames::Linked(symbols_of(&vmlinux.ok_or(reason)?.elf)))
        });
        Ok(Box::new(image?))
    }

    pub fn module(
        &self,
        path: &[u8],
        id: FileId,
        start: u64,
    ) -> Result<Box<dyn SymbolLookup>, Unresolved> {
        let (name, finder) = (module_name(path), &self.finder);
        // Nothing but a build id shows that a file belongs to another kernel.
        let trusts_file = matches!(id, FileId::BuildId(_))
            || finder.symfs.is_some()
            || finder.origin.archive.is_some()
            || finder.origin.is_this_kernel();
        if let Some((symbols, list)) = self.listed_module(&name, id) {
            // A module starts on a page, with its code. It may have been loaded elsewhere since.
            let slide = start.wrapping_sub(symbols.first_code & !(PAGE_SIZE - 1));
            let file = trusts_file.then(|| (Arc::clone(finder), path.to_vec(), id));
            return Ok(Box::new(Module { symbols, slide, from: ReadFrom::List(list, name), file }));
        }
        if !trusts_file {
            return Err(Unresolved::OtherKernel);
        }
        let binary = finder.binary(path, id, &[])?;
        let list = symbols_of(&finder.with_section(&binary, ".symtab").ok_or(Absence::NotFound)?);
        Ok(Box::new(Module {
            symbols: Arc::new(ModuleSymbols { list, first_code: 0 }),
            slide: start,
            from: ReadFrom::File(Arc::clone(finder), Box::new(binary)),
            file: None,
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

    fn kallsyms(&self) -> &Result<FoundList, Unresolved> {
        let read = |path: &Path, is_live| {
            let kallsyms = Kallsyms::read(path)?;
            if kallsyms.is_blank() {
                log_passed_over(path, "it has no addresses");
                return None;
            }
            log::info!("using {} for the kernel and its modules", path.display());
            Some(FoundList { kallsyms, is_live })
        };
        self.kallsyms.get_or_init(|| {
            if let Some(given) = &self.given {
                let kallsyms = self.read_given(given).map_err(Unresolved::UnusableKallsyms)?;
                log::info!("using {} for the kernel and its modules", given.path.display());
                return Ok(FoundList { kallsyms, is_live: false });
            }
            let origin = &self.finder.origin;
            let is_running = origin.is_this_kernel();
            if !is_running {
                log_passed_over("/proc/kallsyms".as_ref(), "the recording is from another kernel");
            }
            let live = is_running.then(|| read(Path::new("/proc/kallsyms"), true)).flatten();
            let mut saved =
                origin.kernel_build_id.iter().flat_map(|id| self.finder.cached(id, "kallsyms"));
            let reason =
                if is_running { Unresolved::HiddenKernel } else { Unresolved::OtherKernel };
            live.or_else(|| saved.find_map(|path| read(&path, false))).ok_or(reason)
        })
    }

    /// The error is the reason why the list is of no use.
    fn read_given(&self, given: &GivenList) -> Result<Kallsyms, String> {
        let name = printable_path(&given.path);
        let unreadable = |error| Error::io(format_args!("read {name}"), error).cause().to_owned();
        let list = Kallsyms::of_file(&given.file).map_err(unreadable)?;
        let is_tidy = !given.is_users && list.kernel().is_sorted();
        let (list, skipped) =
            if is_tidy { (list, Vec::new()) } else { list.tidied().map_err(unreadable)? };
        const FORM: &str = "of the form `ADDRESS TYPE NAME`";
        match skipped.first() {
            None if list.is_empty() => return Err(format!("{name} is empty")),
            Some(_) if list.is_empty() => return Err(format!("no line of {name} is {FORM}")),
            _ if list.is_blank() => {
                return Err(format!("{name} has no addresses but zero, as if not copied by root"));
            }
            None => {}
            Some(first) => {
                let cause = format!(
                    "lines of {name} that are not {FORM} are skipped: {}, from line {first}",
                    skipped.len()
                );
                self.finder.notices.add(name.into(), Error::new(ErrorKind::InvalidData, cause));
            }
        }
        Ok(list)
    }

    fn place(&self, names: KernelNames) -> Result<Image, Unresolved> {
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
