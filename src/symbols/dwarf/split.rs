//! The search for what `-gsplit-dwarf` left outside a binary.

use std::path::Path;

use gimli::{DwarfSections, DwoId, SectionId};
use prec_kernel_abi::side_band::FileId;

use super::load::sections_of;
use super::reader::{Reader, reader};
use crate::binary::archive::member;
use crate::binary::bytes::Bytes;
use crate::binary::elf::Elf;
use crate::binary::finder::{Binary, Finder};
use crate::binary::paths::as_path;
use crate::binary::search::{self, accepts, search};

/// A unit whose bulk is in another file, as its skeleton describes it.
pub(super) struct SplitUnit<'a> {
    pub id: DwoId,
    pub name: Option<Reader<'a>>,
    pub built_in: Option<Reader<'a>>,
}

/// The `.dwp` file. `debug` holds the skeletons.
pub(super) fn find_package(finder: &Finder, binary: &Binary, debug: &Elf) -> Option<Elf> {
    let objection = |elf: &Elf| elf.lacks_section(".debug_cu_index");
    let mut paths = binary.under_roots(&binary.path);
    paths.extend([&binary.elf, debug].iter().filter_map(|elf| Some(elf.place()?.to_owned())));
    let paths = paths.iter().map(|path| path.with_added_extension("dwp"));
    let archived = finder.archived_elf(&binary.folder, member::PACKAGE, FileId::None);
    archived.filter(|elf| objection(elf).is_none()).or_else(|| search(paths, objection))
}

/// A unit's `.dwo` file, and its sections.
pub(super) fn find_dwo(
    finder: &Finder,
    binary: &Binary,
    unit: &SplitUnit,
) -> Option<(Elf, DwarfSections<Bytes>)> {
    let name = as_path(unit.name?.slice());
    let built_in = as_path(unit.built_in.map_or(&[], |directory| directory.slice()));
    let mut paths = binary.under_roots(&built_in.join(name));
    let names = [name, Path::new(name.file_name()?)];
    paths.extend(names.iter().filter_map(|name| Some(binary.elf.place()?.with_file_name(name))));
    let is_right = |(elf, sections): &(Elf, DwarfSections<Bytes>)| {
        let dwarf = sections.borrow(reader);
        let mut headers = dwarf.units();
        let has_unit = std::iter::from_fn(|| headers.next().ok()?)
            .any(|header| dwarf.unit(header).is_ok_and(|it| it.dwo_id == Some(unit.id)));
        accepts(elf, (!has_unit).then(|| "it belongs to another build".to_owned()))
    };
    let archived =
        finder.archived_elf(&binary.folder, &member::split_unit(unit.id.0), FileId::None);
    let files = archived.into_iter().chain(paths.iter().filter_map(|path| search::open(path).ok()));
    files.map(|elf| (elf.clone(), sections_of(finder, &elf, SectionId::dwo_name))).find(is_right)
}
