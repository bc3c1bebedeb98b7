//! The files that an archive must keep for a program, a library or a module.

use std::sync::Arc;

use prec_kernel_abi::side_band::FileId;

use super::dwarf;
use super::pieces::{Member, MissingPart, Piece};
use crate::binary::archive::{ObjectFolder, member};
use crate::binary::elf::Elf;
use crate::binary::finder::{Binary, Finder};
use crate::escape::printable_path;

/// A binary and its debug files.
pub(super) fn of_binary(finder: &Arc<Finder>, binary: &Binary) -> Vec<Piece> {
    let is_vdso = binary.path.as_os_str() == "[vdso]";
    let name = if is_vdso { member::VDSO } else { member::BINARY };
    let mut members = vec![Member::of(binary, name, &binary.elf)];
    let mut lacks = Vec::new();

    let dwarf = &finder.with_section(binary, ".debug_info");
    let symbols = &finder.with_section(binary, ".symtab");
    let frames = &finder.with_section(binary, ".debug_frame");
    let mut files: Vec<&Elf> = Vec::new();
    for elf in
        [dwarf, symbols, frames].into_iter().flatten().filter(|elf| elf.path != binary.elf.path)
    {
        if files.iter().all(|earlier| earlier.path != elf.path) {
            files.push(elf);
        }
    }
    members.extend(files.iter().zip(member::DEBUG).map(|(elf, it)| Member::of(binary, it, elf)));

    if let Some(dwarf) = dwarf {
        let supplement = finder.supplement(binary, dwarf);
        if let Some((elf, id)) = supplement.as_ref().and_then(|elf| Some((elf, elf.build_id?))) {
            // In a folder of its own, since many binaries share it.
            let folder = ObjectFolder::of(b"", FileId::BuildId(id));
            members.push(Member { folder, ..Member::of(binary, member::SUPPLEMENT, elf) });
        } else if dwarf.has_section(".gnu_debugaltlink") {
            lacks.push(MissingPart::Supplement);
        }
        for file in dwarf::split_files(finder, binary, dwarf) {
            match file {
                Some((name, elf)) => members.push(Member::of(binary, &name, &elf)),
                None => lacks.push(MissingPart::SplitUnits),
            }
        }
    } else if !is_vdso {
        let has_names = symbols.is_some() || binary.elf.has_section(".gnu_debugdata");
        lacks.push(if has_names { MissingPart::Lines } else { MissingPart::SymbolTable });
    }
    let missing = |what| Piece::Missing { object: printable_path(&binary.path).into(), what };
    members.into_iter().map(Piece::File).chain(lacks.into_iter().map(missing)).collect()
}

impl Member {
    fn of(binary: &Binary, name: &str, elf: &Elf) -> Self {
        Self {
            folder: binary.folder.clone(),
            name: name.to_owned(),
            bytes: elf.bytes.clone(),
            object: binary.path.clone(),
            build_id: elf.build_id,
            has_code: elf.has_section(".text"),
        }
    }
}
