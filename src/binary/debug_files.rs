//! The search for the files that hold a binary's symbols and DWARF.

use std::path::{Path, PathBuf};

use object::Object;
use prec_kernel_abi::side_band::{BuildId, FileId};

use super::archive::{ObjectFolder, member};
use super::elf::Elf;
use super::finder::{Binary, Finder, first};
use super::notices::printable;
use super::paths::{DEBUG_ROOT, as_path, under};
use crate::{Error, ErrorKind};

impl Finder {
    /// The recording's kernel as an ELF file that has `section`.
    pub fn vmlinux(&self, section: &str) -> Option<Binary> {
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
        let (roots, shelf) = (self.roots(), ObjectFolder::of(b"", FileId::BuildId(id)));
        let paths = paths.iter().map(|path| under(self.root(), path.as_ref()));
        let paths = paths.chain(self.cached(&id, "elf")).chain(self.debug_paths(&id, &roots));
        let is_wanted = |elf: &Elf| elf.has_build_id(&id) && elf.has_section(section);
        let archived = self.archived_elf(&shelf, member::BINARY, FileId::BuildId(id));
        let elf = archived.filter(is_wanted).or_else(|| first(paths, is_wanted));
        let elf = elf.or_else(|| self.download(&id, "debuginfo"))?;
        Some(Binary { path: "/vmlinux".into(), elf, roots, shelf })
    }

    /// The binary itself if it has `section`, or else a debug file of it that does.
    pub fn with_section(&self, binary: &Binary, section: &str) -> Option<Elf> {
        if binary.elf.has_section(section) {
            return Some(binary.elf.clone());
        }
        let id = binary.elf.build_id;
        let archived = |name| self.archived_elf(&binary.shelf, name, FileId::None);
        let fits = |elf: &Elf| elf.build_id.zip(id).is_none_or(|(found, id)| found == id);
        let mut archived = member::DEBUG.into_iter().map_while(archived);
        if let Some(elf) = archived.find(|elf| fits(elf) && elf.has_section(section)) {
            return Some(elf);
        }
        let file = binary.elf.parse()?;
        let link = file.gnu_debuglink().ok().flatten();
        let mut paths = id.map(|id| self.debug_paths(&id, &binary.roots)).unwrap_or_default();
        paths.extend(id.iter().flat_map(|id| self.cached(id, "elf")));
        let by_id = first(paths, |elf| elf.build_id == id && elf.has_section(section));
        let by_name = || {
            first(linked_paths(binary, link.map(|link| as_path(link.0))), |elf| {
                elf.has_section(section) && {
                    let is_right = match id {
                        Some(_) if elf.build_id.is_some() => elf.build_id == id,
                        _ => link
                            .is_some_and(|(_, checksum)| crc32fast::hash(&elf.bytes) == checksum),
                    };
                    if !is_right && !elf.path.starts_with("/proc") {
                        let (name, of) = (printable(&elf.path), printable(&binary.path));
                        let cause =
                            format!("{name} belongs to another build of {of}, and is not used");
                        self.notices.add(name, Error::new(ErrorKind::InvalidData, cause));
                    }
                    is_right
                }
            })
        };
        by_id
            .or_else(by_name)
            .or_else(|| self.download(&id?, "debuginfo").filter(|elf| elf.has_section(section)))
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
            .or_else(|| first(paths, |elf| elf.has_build_id(&id)))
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
    paths.flat_map(|path| binary.under_roots(&path)).chain(beside_copy).collect()
}
