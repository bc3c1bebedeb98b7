//! The search for the files that hold a binary's symbols and DWARF.

use std::cell::RefCell;
use std::io;
use std::path::{Path, PathBuf};

use object::Object;
use prec_kernel_abi::side_band::{BuildId, FileId};
use rustc_hash::FxHashSet;

use super::archive::{ObjectFolder, member};
use super::bytes::Bytes;
use super::elf::Elf;
use super::finder::{Binary, Finder};
use super::paths::{DEBUG_ROOT, as_path, under};
use super::search::{log_outcome, search};
use super::unpack;
use crate::escape::printable_path;
use crate::{Error, ErrorKind};

impl Finder {
    /// Refuses a file that has no symbols, or is known to be another kernel.
    pub fn use_vmlinux(&mut self, path: &Path) -> Result<(), Error> {
        let elf = Elf::open(path).map_err(|error| Error::file("read", path, error))?;
        let mismatch = self.origin.kernel_build_id.and_then(|id| elf.lacks_build_id(&id));
        if let Some(reason) = mismatch.or_else(|| elf.lacks_section(".symtab")) {
            let cause = format!("cannot use {} as the kernel: {reason}", printable_path(path));
            return Err(Error::new(ErrorKind::InvalidData, cause)
                .remedy("name the unstripped vmlinux of the kernel that was recorded"));
        }
        self.given_vmlinux = Some(elf);
        Ok(())
    }

    /// The recording's kernel as an ELF file that has `section`.
    pub fn vmlinux(&self, section: &str) -> Option<Binary> {
        if let Some(elf) = self.given_vmlinux.clone().filter(|elf| elf.has_section(section)) {
            let id = self.origin.kernel_build_id.map_or(FileId::None, FileId::BuildId);
            let (roots, folder) = (self.roots(), ObjectFolder::of(b"", id));
            return Some(Binary { path: "/vmlinux".into(), elf, roots, folder });
        }
        let id = self.origin.kernel_build_id?;
        let release = self.origin.kernel_release.as_deref().filter(|it| !it.contains('/'));
        let release = release.unwrap_or_default();
        let paths = [
            format!("{DEBUG_ROOT}/boot/vmlinux-{release}"),
            format!("{DEBUG_ROOT}/lib/modules/{release}/vmlinux"),
            format!("/lib/modules/{release}/build/vmlinux"),
            format!("/boot/vmlinux-{release}"),
            "/boot/vmlinux".to_owned(),
            "/vmlinux".to_owned(),
        ];
        let (roots, folder) = (self.roots(), ObjectFolder::of(b"", FileId::BuildId(id)));
        let paths = paths.iter().map(|path| under(self.root(), path.as_ref()));
        let paths = paths.chain(self.cached(&id, "elf")).chain(self.debug_paths(&id, &roots));
        let objection = |elf: &Elf| elf.lacks_build_id(&id).or_else(|| elf.lacks_section(section));
        let archived = self.archived_elf(&folder, member::BINARY, FileId::BuildId(id));
        let elf = (archived.filter(|elf| objection(elf).is_none()))
            .or_else(|| search(paths, objection))
            .or_else(|| self.download(&id, "debuginfo"));
        log_outcome(elf.as_ref(), format_args!("the {section} of the kernel"));
        let elf = elf?;
        Some(Binary { path: "/vmlinux".into(), elf, roots, folder })
    }

    /// The binary itself if it has `section`, or else a debug file of it that does.
    pub fn with_section(&self, binary: &Binary, section: &str) -> Option<Elf> {
        if binary.elf.has_section(section) {
            return Some(binary.elf.clone());
        }
        let found = self.debug_file(binary, section);
        log_outcome(found.as_ref(), format_args!("the {section} of {}", binary.path.display()));
        found
    }

    /// The symbols that some distributions keep, compressed, in a stripped file.
    pub fn mini_debug_info(&self, elf: &Elf) -> Option<Elf> {
        const NAME: &str = ".gnu_debugdata";
        let inner = |packed| Elf::new(&elf.path, unpack::file(packed)?);
        self.or_notice(elf, NAME, elf.try_section(NAME)?.and_then(inner))
    }

    /// A section's contents. One that is there but cannot be read gets a notice.
    pub fn section(&self, elf: &Elf, name: &str) -> Option<Bytes> {
        self.or_notice(elf, name, elf.try_section(name)?)
    }

    fn or_notice<T>(&self, elf: &Elf, section: &str, read: io::Result<T>) -> Option<T> {
        let note = |error| {
            let name = printable_path(&elf.path);
            let warning = Error::io(format_args!("read {section} of {name}"), error);
            self.notices.add(format!("{name} sections"), warning);
        };
        read.map_err(note).ok()
    }

    fn debug_file(&self, binary: &Binary, section: &str) -> Option<Elf> {
        let id = binary.elf.build_id;
        let archived = |name| self.archived_elf(&binary.folder, name, FileId::None);
        let fits = |elf: &Elf| elf.build_id.zip(id).is_none_or(|(found, id)| found == id);
        let mut archived = member::DEBUG.into_iter().map_while(archived);
        if let Some(elf) = archived.find(|elf| fits(elf) && elf.has_section(section)) {
            return Some(elf);
        }
        let file = binary.elf.parse()?;
        let link = file.gnu_debuglink().ok().flatten();
        let mut paths = id.map(|id| self.debug_paths(&id, &binary.roots)).unwrap_or_default();
        paths.extend(id.iter().flat_map(|id| self.cached(id, "elf")));
        let by_id =
            search(paths, |elf| elf.lacks_build_id(&id?).or_else(|| elf.lacks_section(section)));
        let stale = RefCell::new(None);
        let other_build = |elf: &Elf| {
            let is_right = match id {
                Some(_) if elf.build_id.is_some() => elf.build_id == id,
                _ => link.is_some_and(|(_, checksum)| crc32fast::hash(&elf.bytes) == checksum),
            };
            if !is_right && !elf.path.starts_with("/proc") {
                stale.borrow_mut().get_or_insert_with(|| printable_path(&elf.path).into_owned());
            }
            (!is_right).then(|| "it belongs to another build".to_owned())
        };
        let by_name = || {
            let paths = linked_paths(binary, link.map(|link| as_path(link.0)));
            search(paths, |elf| elf.lacks_section(section).or_else(|| other_build(elf)))
        };
        let found = by_id
            .or_else(by_name)
            .or_else(|| self.download(&id?, "debuginfo").filter(|elf| elf.has_section(section)));
        // The host's debug file is not expected to fit a binary that was found in a container.
        if let Some(name) =
            stale.take().filter(|_| found.is_none() && !binary.elf.path.starts_with("/proc"))
        {
            let of = printable_path(&binary.path);
            let cause = format!("{name} belongs to another build of {of}, and is not used");
            self.notices.add(name, Error::new(ErrorKind::InvalidData, cause));
        }
        found
    }

    /// The DWARF that `dwz` moved out of `debug` to share it among files.
    pub fn supplement(&self, binary: &Binary, debug: &Elf) -> Option<Elf> {
        let file = debug.parse()?;
        let (path, id) = file.gnu_debugaltlink().ok()??;
        let (path, id) = (as_path(path), BuildId::new(id)?);
        let mut paths = binary.under_roots(path);
        let real = debug.place().and_then(|debug| debug.canonicalize().ok());
        paths.extend(real.map(|debug| debug.with_file_name(path)));
        paths.extend(self.debug_paths(&id, &binary.roots));
        let file = FileId::BuildId(id);
        self.archived_elf(&ObjectFolder::of(b"", file), member::SUPPLEMENT, file)
            .or_else(|| search(paths, |elf| elf.lacks_build_id(&id)))
            .or_else(|| self.download(&id, "debuginfo"))
    }
}

/// Where a debug file may be by name: by the debuglink's, or by the binary's own.
fn linked_paths(binary: &Binary, link: Option<&Path>) -> Vec<PathBuf> {
    let directory = binary.path.parent().unwrap_or(Path::new("/"));
    let mirrored = under(DEBUG_ROOT.as_ref(), &binary.path);
    let directories =
        [directory.to_owned(), directory.join(".debug"), under(DEBUG_ROOT.as_ref(), directory)];
    let linked =
        link.iter().flat_map(|link| directories.iter().map(move |directory| directory.join(link)));
    let paths = linked.chain([mirrored.with_added_extension("debug"), mirrored.clone()]);
    let beside_copy = link.zip(binary.elf.place()).map(|(link, copy)| copy.with_file_name(link));
    let paths = paths.flat_map(|path| binary.under_roots(&path)).chain(beside_copy);
    // A file is tried once, since its checksum takes long.
    let mut seen = FxHashSet::default();
    paths.filter(|path| seen.insert(path.clone())).collect()
}
