//! The search for the file that was mapped.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use prec_kernel_abi::side_band::{BuildId, FileId};

use super::archive::{ObjectFolder, member};
use super::debuginfod::{Client, Debuginfod};
use super::elf::Elf;
use super::identity::{FileCheck, ReachedBy};
use super::kept::KeptFiles;
use super::notices::Notices;
use super::origin::Origin;
use super::paths::{DEBUG_ROOT, as_path, build_id_path, undeleted, under};
use super::place::{Place, is_32_bit, mapped_file};
use super::search::{self, accepts, log_outcome, search};
use super::vdso;
use crate::escape::printable_path;
use crate::{Error, ErrorKind};

/// Each place costs system calls, and a library can be mapped by thousands of processes.
const MAX_LIVE_PLACES: usize = 16;

/// Why a file is not to be had.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Absence {
    NotFound,
    /// Another file is at its path. A notice says so.
    Replaced,
    Unreadable(String),
}

/// A file that was mapped.
#[derive(Clone)]
pub(crate) struct Binary {
    pub elf: Elf,
    /// Its path as its process saw it.
    pub path: PathBuf,
    /// The directories that may have been that process's `/`.
    pub roots: Vec<PathBuf>,
    /// Where an archive keeps it.
    pub folder: ObjectFolder,
}

impl Binary {
    /// Where a path that the process could open may be now.
    pub fn under_roots(&self, path: &Path) -> Vec<PathBuf> {
        self.roots.iter().map(|root| under(root, path)).collect()
    }
}

pub(crate) struct Finder {
    pub origin: Origin,
    pub notices: Notices,
    pub symfs: Option<PathBuf>,
    pub kept: Option<Arc<KeptFiles>>,
    /// The kernel that the user named.
    pub given_vmlinux: Option<Elf>,
    build_id_cache: Option<PathBuf>,
    debuginfod: Option<Client>,
}

impl Finder {
    pub fn new(
        origin: Origin,
        symfs: Option<PathBuf>,
        build_id_cache: Option<PathBuf>,
        debuginfod: Option<Debuginfod>,
    ) -> Self {
        let debuginfod = debuginfod.map(Client::new);
        Self {
            origin,
            notices: Notices::default(),
            symfs,
            kept: None,
            given_vmlinux: None,
            build_id_cache,
            debuginfod,
        }
    }

    /// One that looks in the same places on this machine, and has notices of its own.
    pub fn apart(&self) -> Self {
        let (symfs, cache) = (self.symfs.clone(), self.build_id_cache.clone());
        Self { kept: self.kept.clone(), ..Self::new(self.origin.clone(), symfs, cache, None) }
    }

    pub fn root(&self) -> &Path {
        self.symfs.as_deref().unwrap_or(Path::new("/"))
    }

    /// The directories under which the paths in a recording and its files may be opened. An
    /// archive's paths are another machine's, and are opened only where the user says.
    pub fn roots(&self) -> Vec<PathBuf> {
        let is_sealed = self.origin.archive.is_some() && self.symfs.is_none();
        if is_sealed { Vec::new() } else { vec![self.root().to_owned()] }
    }

    /// The file that the recording means, or else a debug file that stands in for it.
    pub fn binary(&self, path: &[u8], id: FileId, places: &[Place]) -> Result<Binary, Absence> {
        let is_alive = |place: &&Place| Path::new(&format!("/proc/{}/root/.", place.pid)).exists();
        let live = places.iter().filter(|_| self.origin.has_processes_here()).filter(is_alive);
        let live: Vec<_> = live.take(MAX_LIVE_PLACES).collect();
        let mut roots = self.roots();
        roots.extend(live.iter().map(|place| PathBuf::from(format!("/proc/{}/root", place.pid))));
        let folder = ObjectFolder::of(path, id);
        let archived = self.archived_elf(&folder, member::BINARY, id);
        let elf = archived.map_or_else(|| self.unarchived(path, id, &live, &roots), Ok);
        log_outcome(elf.as_ref().ok(), as_path(path).display());
        Ok(Binary { elf: elf?, path: as_path(undeleted(path)).to_owned(), roots, folder })
    }

    fn unarchived(
        &self,
        recorded: &[u8],
        id: FileId,
        live: &[&Place],
        roots: &[PathBuf],
    ) -> Result<Elf, Absence> {
        let path = as_path(undeleted(recorded));
        let by_path =
            if undeleted(recorded) == recorded { ReachedBy::Path } else { ReachedBy::StalePath };
        let check = &FileCheck { origin: &self.origin, has_symfs: self.symfs.is_some() };
        let difference = |reached_by| move |elf: &Elf| check.difference(elf, id, reached_by);

        let at_path = roots.first().ok_or(io::ErrorKind::NotFound.into());
        let at_path = match at_path.and_then(|root| search::open(&under(root, path))) {
            Ok(elf) if accepts(&elf, difference(by_path)(&elf)) => return Ok(elf),
            other => other,
        };
        let kept = || {
            let elf = self.kept.as_ref()?.get(recorded, id)?;
            accepts(&elf, difference(ReachedBy::Mapping)(&elf)).then_some(elf)
        };
        let in_processes = || {
            let mapped = live.iter().filter_map(|place| mapped_file(place, path));
            search(roots.iter().skip(1).map(|root| under(root, path)), difference(by_path))
                .or_else(|| search(mapped, difference(ReachedBy::Mapping)))
        };
        let flat = || search([self.symfs.as_ref()?.join(path.file_name()?)], difference(by_path));
        let found = kept().or_else(|| match id {
            FileId::BuildId(id) => {
                in_processes().or_else(flat).or_else(|| self.by_build_id(&id, roots))
            }
            FileId::Inode { .. } if check.is_local() => in_processes(),
            _ => flat(),
        });
        found.ok_or_else(|| match at_path {
            Ok(other) => {
                self.note_other_file(&other, &difference(by_path)(&other).unwrap_or_default());
                Absence::Replaced
            }
            Err(error) if error.kind() == io::ErrorKind::NotFound => Absence::NotFound,
            Err(error) => Absence::Unreadable(Error::io("read", error).cause().to_owned()),
        })
    }

    /// The vdso of a process that had it at one of `places`.
    pub fn vdso(&self, id: FileId, places: &[Place]) -> Option<Binary> {
        let name = if is_32_bit(places) { "vdso32" } else { "vdso" };
        let (roots, folder) = (self.roots(), ObjectFolder::of(name.as_bytes(), id));
        let elf = self.archived_elf(&folder, member::VDSO, id).or_else(|| match id {
            FileId::BuildId(id) => vdso::own()
                .filter(|own| own.has_build_id(&id))
                .or_else(|| self.by_build_id(&id, &roots)),
            // A 32-bit process has another vdso than this one.
            _ if is_32_bit(places) || !self.origin.is_this_kernel() => None,
            _ => vdso::own(),
        });
        log_outcome(elf.as_ref(), "the vdso");
        Some(Binary { elf: elf?, path: "[vdso]".into(), roots, folder })
    }

    /// Where perf's cache would have the file `name` for a build id.
    pub fn cached(&self, id: &BuildId, name: &str) -> Vec<PathBuf> {
        let caches =
            self.symfs.iter().map(|symfs| symfs.join(".debug")).chain(self.build_id_cache.clone());
        caches.map(|cache| build_id_path(&cache, id).join(name)).collect()
    }

    fn by_build_id(&self, id: &BuildId, roots: &[PathBuf]) -> Option<Elf> {
        let mut paths = [self.cached(id, "elf"), self.cached(id, "vdso")].concat();
        // In old caches, and in some distributions' trees, the entry is the file itself.
        let trees = self.debug_trees(roots).into_iter();
        paths.extend(trees.chain(self.build_id_cache.clone()).map(|tree| build_id_path(&tree, id)));
        search(paths, |elf| elf.lacks_build_id(id))
            .or_else(|| self.download(id, "executable"))
            .or_else(|| search(self.debug_paths(id, roots), |elf| elf.lacks_build_id(id)))
            .or_else(|| self.download(id, "debuginfo"))
    }

    pub(super) fn debug_paths(&self, id: &BuildId, roots: &[PathBuf]) -> Vec<PathBuf> {
        let in_tree = |tree: PathBuf| build_id_path(&tree, id).with_added_extension("debug");
        let in_trees = self.debug_trees(roots).into_iter().map(in_tree);
        self.cached(id, "debug").into_iter().chain(in_trees).collect()
    }

    /// A build id can name nothing but its entry, so this machine's tree serves archives too.
    fn debug_trees(&self, roots: &[PathBuf]) -> Vec<PathBuf> {
        let roots = std::iter::once(self.root()).chain(roots.iter().skip(1).map(PathBuf::as_path));
        roots.map(|root| under(root, DEBUG_ROOT.as_ref())).collect()
    }

    /// Loads a file of the recording's archive. One that is there but of no use gets a notice.
    pub fn archived<T>(
        &self,
        member: &Path,
        load: impl FnOnce(&Path, File) -> io::Result<T>,
    ) -> Option<T> {
        let archive = self.origin.archive.as_ref()?;
        let path = archive.path.join(member);
        let note = |error: io::Error| {
            search::log_failure(&path, &error);
            if error.kind() != io::ErrorKind::NotFound {
                let name = printable_path(&path).into_owned();
                let warning = Error::io(format_args!("use {name}"), error);
                self.notices.add(name, warning.remedy("copy the archive again, links as links"));
            }
        };
        archive.directory.read(member).and_then(|file| load(&path, file)).map_err(note).ok()
    }

    /// If `id` is a build id, the file must have it.
    pub fn archived_elf(&self, folder: &ObjectFolder, name: &str, id: FileId) -> Option<Elf> {
        self.archived(&folder.path().join(name), |path, file| {
            let elf = Elf { is_archived: true, ..Elf::of_file(path, &file)? };
            match id {
                FileId::BuildId(id) if !elf.has_build_id(&id) => {
                    Err(io::Error::other(format!("it lacks the build id {id}")))
                }
                _ => Ok(elf),
            }
        })
    }

    pub(super) fn download(&self, id: &BuildId, artifact: &str) -> Option<Elf> {
        self.debuginfod.as_ref()?.fetch(id, artifact, &self.notices)
    }

    fn note_other_file(&self, other: &Elf, difference: &str) {
        let name = printable_path(&other.path).into_owned();
        let cause = format!(
            "{name} is not the file that was recorded: {difference}; the recorded one was not \
             found, so it has no symbols"
        );
        let remedy = "put the recorded file under a directory, and name that with --symfs";
        self.notices.add(name, Error::new(ErrorKind::InvalidData, cause).remedy(remedy));
    }
}
