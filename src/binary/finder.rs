//! The search for the file that was mapped.

use std::ffi::OsStr;
use std::io;
use std::ops::Range;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use prec_kernel_abi::side_band::{BuildId, FileId};

use super::debuginfod::{Client, Debuginfod};
use super::elf::Elf;
use super::notices::{Notices, printable};
use super::origin::Origin;
use super::vdso;
use crate::sys::procfs::Maps;
use crate::{Error, ErrorKind};

pub(super) const DEBUG_ROOT: &str = "/usr/lib/debug";
/// Each place costs system calls, and a library can be mapped by thousands of processes.
const MAX_LIVE_PLACES: usize = 16;

/// A process that had an object mapped, and where.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Place {
    pub pid: u32,
    pub range: Range<u64>,
}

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
        Self { origin, notices: Notices::default(), symfs, build_id_cache, debuginfod }
    }

    pub fn root(&self) -> &Path {
        self.symfs.as_deref().unwrap_or(Path::new("/"))
    }

    /// The file that the recording means, or else a debug file that stands in for it.
    pub fn binary(&self, path: &[u8], id: FileId, places: &[Place]) -> Result<Binary, Absence> {
        let undeleted = path.strip_suffix(b" (deleted)");
        let path = as_path(undeleted.unwrap_or(path));
        let is_local = self.symfs.is_none() && self.origin.is_this_host();
        let is_wanted = |elf: &Elf| match id {
            FileId::BuildId(id) => elf.has_build_id(&id),
            // Overlay file systems put their own bits above the inode number.
            FileId::Inode { inode, .. } if is_local && inode != 0 => {
                elf.inode as u32 == inode as u32
            }
            _ => undeleted.is_none() || self.symfs.is_some(),
        };
        let is_alive = |place: &&Place| Path::new(&format!("/proc/{}/root/.", place.pid)).exists();
        let live = places.iter().filter(|_| self.origin.is_this_host()).filter(is_alive);
        let live: Vec<_> = live.take(MAX_LIVE_PLACES).collect();
        let mut roots = vec![self.root().to_owned()];
        roots.extend(live.iter().map(|place| PathBuf::from(format!("/proc/{}/root", place.pid))));
        let binary = |elf| Binary { elf, path: path.to_owned(), roots: roots.clone() };

        let at_path = match Elf::open(&under(self.root(), path)) {
            Ok(elf) if is_wanted(&elf) => return Ok(binary(elf)),
            other => other,
        };
        let in_processes = roots[1..].iter().map(|root| under(root, path));
        let in_processes =
            in_processes.chain(live.iter().filter_map(|place| mapped_file(place, path)));
        let is_identified = matches!(id, FileId::BuildId(_)) || (is_local && id != FileId::None);
        let found = first(in_processes.filter(|_| is_identified), is_wanted).or_else(|| match id {
            FileId::BuildId(id) => {
                let flat =
                    self.symfs.iter().filter_map(|symfs| Some(symfs.join(path.file_name()?)));
                first(flat, is_wanted).or_else(|| self.by_build_id(&id, &roots))
            }
            _ => None,
        });
        match at_path {
            Ok(other) => {
                self.note_other_file(&other, id, found.as_ref());
                found.ok_or(Absence::Replaced)
            }
            Err(error) if error.kind() == io::ErrorKind::NotFound => found.ok_or(Absence::NotFound),
            Err(error) => {
                found.ok_or_else(|| Absence::Unreadable(Error::io("read", error).to_string()))
            }
        }
        .map(binary)
    }

    /// The vdso of a process that had it at one of `places`.
    pub fn vdso(&self, id: FileId, places: &[Place]) -> Option<Binary> {
        let roots = vec![self.root().to_owned()];
        let elf = match id {
            FileId::BuildId(id) => vdso::own()
                .filter(|own| own.has_build_id(&id))
                .or_else(|| self.by_build_id(&id, &roots)),
            // A 32-bit process has another vdso than this one.
            _ if is_32_bit(places) || !self.origin.is_this_kernel() => None,
            _ => vdso::own(),
        };
        Some(Binary { elf: elf?, path: "[vdso]".into(), roots })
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
        let trees = roots.iter().map(|root| under(root, DEBUG_ROOT.as_ref()));
        paths.extend(trees.chain(self.build_id_cache.clone()).map(|tree| build_id_path(&tree, id)));
        first(paths, |elf| elf.has_build_id(id))
            .or_else(|| self.download(id, "executable"))
            .or_else(|| first(self.debug_paths(id, roots), |elf| elf.has_build_id(id)))
            .or_else(|| self.download(id, "debuginfo"))
    }

    pub(super) fn debug_paths(&self, id: &BuildId, roots: &[PathBuf]) -> Vec<PathBuf> {
        let in_tree = build_id_path(DEBUG_ROOT.as_ref(), id).with_added_extension("debug");
        let in_roots = roots.iter().map(|root| under(root, &in_tree));
        self.cached(id, "debug").into_iter().chain(in_roots).collect()
    }

    pub(super) fn download(&self, id: &BuildId, artifact: &str) -> Option<Elf> {
        self.debuginfod.as_ref()?.fetch(id, artifact, &self.notices)
    }

    fn note_other_file(&self, other: &Elf, wanted: FileId, used: Option<&Elf>) {
        let name = printable(&other.path);
        let difference = match (wanted, other.build_id) {
            (FileId::BuildId(wanted), Some(found)) => {
                format!("its build id is {found}, not {wanted}")
            }
            (FileId::BuildId(wanted), None) => format!("it lacks the build id {wanted}"),
            _ => "it has another inode".to_owned(),
        };
        let cause = format!("{name} is not the file that was recorded: {difference}");
        let warning = match used {
            Some(_) => Error::new(
                ErrorKind::InvalidData,
                format!("{cause}; the right one was found elsewhere"),
            ),
            None => {
                Error::new(ErrorKind::InvalidData, format!("{cause}; its symbols are not used"))
                    .remedy("put the recorded file under a directory, and name that with --symfs")
            }
        };
        self.notices.add(name, warning);
    }
}

/// The link to what a process has mapped at a place. The range may have been split or merged
/// since it was recorded.
fn mapped_file(place: &Place, path: &Path) -> Option<PathBuf> {
    let maps = Maps::read(place.pid);
    let overlaps = |start, end| start < place.range.end && place.range.start < end;
    let mapping =
        maps.iter().find(|mapping| mapping.inode != 0 && overlaps(mapping.start, mapping.end))?;
    let link = format!("/proc/{}/map_files/{:x}-{:x}", place.pid, mapping.start, mapping.end);
    // Following that link takes a capability. The program itself can be had without one.
    let is_program = || mapping.path.starts_with(path.as_os_str().as_bytes());
    if Path::new(&link).exists() {
        Some(link.into())
    } else {
        is_program().then(|| format!("/proc/{}/exe", place.pid).into())
    }
}

pub(crate) fn is_32_bit(places: &[Place]) -> bool {
    !places.is_empty() && places.iter().all(|place| place.range.end <= 1 << 32)
}

/// The first of `paths` that is an ELF file and is wanted.
pub(crate) fn first(
    paths: impl IntoIterator<Item = PathBuf>,
    is_wanted: impl Fn(&Elf) -> bool,
) -> Option<Elf> {
    paths.into_iter().filter_map(|path| Elf::open(&path).ok()).find(is_wanted)
}

fn build_id_path(tree: &Path, id: &BuildId) -> PathBuf {
    let digits = id.to_string();
    tree.join(".build-id").join(&digits[..2]).join(&digits[2..])
}

pub(crate) fn under(root: &Path, path: &Path) -> PathBuf {
    root.join(path.strip_prefix("/").unwrap_or(path))
}

pub(crate) fn as_path(bytes: &[u8]) -> &Path {
    OsStr::from_bytes(bytes).as_ref()
}
